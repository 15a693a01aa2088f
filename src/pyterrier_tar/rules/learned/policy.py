"""A trained policy as plain arrays, and its folder on disk. Neither needs PyTorch or a pickle."""

import dataclasses
import hashlib
import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from ...stats.arrays import Floats
from ...stats.networks import Network, activations

FORMAT, VERSION = 'pyterrier_tar.policy', 1
SETTINGS, WEIGHTS = 'policy.json', 'weights.f32'
LARGEST = 1 << 24
"""The most bytes that either file may hold; the published networks take 43,000."""


@dataclasses.dataclass(frozen=True, eq=False)
class Policy:
    """A network from a state to the logits of reading on and of stopping, trained for ``timesteps``."""

    network: Network
    targets: list[float]
    timesteps: int = 0

    def stop_probability(self, states: Floats) -> Floats:
        """The chance of stopping in each state, along the last axis."""
        logits = activations(self.network, states.astype(float))[-1]
        return expit(logits[..., 1] - logits[..., 0])


def write_policy(folder: Path, policy: Policy, rule: str, parameters: dict[str, Any]) -> None:
    """Save each unit's weights and bias as little-endian 32-bit floats, and all else as JSON with a digest of both."""
    layers = [np.column_stack(layer).astype('<f4') for layer in policy.network]
    weights = b''.join(layer.tobytes() for layer in layers)
    settings = {
        'format': FORMAT,
        'version': VERSION,
        'rule': rule,
        'parameters': parameters,
        'targets': policy.targets,
        'timesteps': policy.timesteps,
        'shapes': [layer.shape for layer in layers],
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS).write_bytes(weights)
    (folder / SETTINGS).write_text(json.dumps({**settings, 'sha256': _digest(settings, weights)}, indent=1) + '\n')


def read_policy(folder: Path) -> tuple[Policy, str, dict[str, Any]]:
    """What ``write_policy`` was given: the policy, the name of its rule, and the rule's parameters."""
    settings, weights = _settings(folder), _read(folder / WEIGHTS)
    if settings.pop('sha256', None) != _digest(settings, weights):
        raise ValueError(f'The policy in {folder} is damaged: its files do not match their digest. Save it again.')
    values, shapes = np.frombuffer(weights, '<f4'), settings['shapes']
    parts = np.split(values, list(itertools.accumulate(rows * columns for rows, columns in shapes[:-1])))
    network = [(layer[:, :-1].copy(), layer[:, -1].copy()) for layer in map(np.reshape, parts, shapes)]
    return Policy(network, settings['targets'], settings['timesteps']), settings['rule'], settings['parameters']


def _settings(folder: Path) -> dict[str, Any]:
    try:
        settings = json.loads(_read(folder / SETTINGS))
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f'The policy in {folder} is damaged: {SETTINGS} is not JSON. Save it again.') from error
    if not isinstance(settings, dict) or settings.get('format') != FORMAT:
        raise ValueError(f'{folder / SETTINGS} does not describe a policy saved by this package; train it again.')
    if settings.get('version') != VERSION:
        raise ValueError(
            f'The policy in {folder} has format version {settings.get("version")}, and this release reads version '
            f'{VERSION}. Upgrade pyterrier_tar, or train it again.'
        )
    return settings


def _read(path: Path) -> bytes:
    if not path.is_file():
        raise ValueError(
            f'{path.parent} has no {path.name}. Give the folder that save wrote; a Stable-Baselines3 archive holds '
            'pickles and is never opened.'
        )
    if path.stat().st_size > LARGEST:
        raise ValueError(f'{path} is larger than the {LARGEST >> 20} MiB that a policy may take.')
    return path.read_bytes()


def _digest(settings: dict[str, Any], weights: bytes) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode() + weights).hexdigest()
