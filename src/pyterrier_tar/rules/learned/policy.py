"""A trained policy as plain arrays, and its folder on disk. Neither needs PyTorch or a pickle."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from ...formats.saving import AnyPath, Kind, save_folder, saved_file
from ...stats.arrays import Floats
from .saved import read_limited, read_settings

FORMAT = {'format': 'pyterrier_tar.policy', 'version': 1}
POLICY = Kind('policy', rb'\s*\{\s*"format": "pyterrier_tar\.policy"')
SETTINGS, WEIGHTS = 'policy.json', 'weights.f32'


@dataclasses.dataclass(frozen=True, eq=False)
class Policy:
    """A tanh network from a state to the logits of reading on and of stopping, trained for ``timesteps``.

    Each layer has a row for each of its units: the unit's weights, and then its bias.
    """

    layers: list[Floats]
    targets: list[float]
    timesteps: int = 0

    def stop_probability(self, states: Floats) -> Floats:
        """The chance of stopping in each state, along the last axis."""
        inputs = states.astype(float)
        for layer in self.layers:
            outputs = inputs @ layer[:, :-1].T + layer[:, -1]
            inputs = np.tanh(outputs)
        return expit(outputs[..., 1] - outputs[..., 0])


def write_policy(folder: AnyPath, policy: Policy, rule: str, parameters: dict[str, Any]) -> None:
    """Save the layers as little-endian 32-bit floats, and all else as JSON with a digest of both."""
    weights = b''.join(layer.astype('<f4').tobytes() for layer in policy.layers)
    settings = FORMAT | {'rule': rule, 'parameters': parameters, 'targets': policy.targets}
    settings |= {'timesteps': policy.timesteps, 'shapes': [layer.shape for layer in policy.layers]}
    text = json.dumps(settings | {'sha256': _digest(settings, weights)}, indent=1) + '\n'
    save_folder(folder, {SETTINGS: text, WEIGHTS: weights}, POLICY)


def read_policy(folder: AnyPath) -> tuple[Policy, str, dict[str, Any]]:
    """What ``write_policy`` was given: the policy, the name of its rule, and the rule's parameters."""
    settings_file, weights_file = (saved_file(Path(folder).expanduser(), name) for name in (SETTINGS, WEIGHTS))
    if not (settings_file.is_file() and weights_file.is_file()):
        raise ValueError(
            f'{folder} lacks {SETTINGS} or {WEIGHTS}. Give the folder that save wrote; a Stable-Baselines3 archive '
            'holds pickles and is never opened.'
        )
    settings, weights = read_settings(settings_file, FORMAT), read_limited(weights_file)
    if settings.pop('sha256', None) != _digest(settings, weights):
        raise ValueError(f'The policy in {folder} is damaged: its files do not match their digest. Save it again.')
    shapes = settings['shapes']
    parts = np.split(np.frombuffer(weights, '<f4'), np.prod(shapes, axis=1).cumsum()[:-1])
    policy = Policy(list(map(np.reshape, parts, shapes)), settings['targets'], settings['timesteps'])
    return policy, settings['rule'], settings['parameters']


def _digest(settings: dict[str, Any], weights: bytes) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode() + weights).hexdigest()
