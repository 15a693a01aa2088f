"""Small tanh networks as plain arrays: their outputs, and the gradient of PPO's loss."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, log_expit

from .arrays import Floats

Network = Sequence[tuple[Floats, Floats]]
"""Each layer's weights, with one row an output, and its biases."""


def activations(network: Network, inputs: Floats) -> list[Floats]:
    """What goes into each layer, and then what comes out of the last, which has no tanh."""
    values = [inputs]
    for weights, biases in network[:-1]:
        values.append(np.tanh(values[-1] @ weights.T + biases))
    weights, biases = network[-1]
    return [*values, values[-1] @ weights.T + biases]


def gradient(network: Network, values: list[Floats], slopes: Floats) -> Floats:
    """The gradient for each layer's weights and biases, end to end, given a loss's ``slopes`` at the outputs."""
    parts: list[Floats] = []
    for depth in reversed(range(len(network))):
        parts[:0] = (slopes.T @ values[depth]).ravel(), slopes.sum(axis=0)
        if depth:
            slopes = (slopes @ network[depth][0]) * (1 - values[depth] ** 2)
    return np.concatenate(parts)


def actor_slopes(
    logits: Floats, actions: Floats, old_log_chances: Floats, advantages: Floats, clip: float, entropy_weight: float
) -> Floats:
    """The slopes of the mean clipped surrogate loss, less the entropy bonus, at the logits of actions 0 and 1."""
    if len(advantages) > 1:
        advantages = (advantages - advantages.mean()) / (advantages.std(ddof=1) + 1e-8)
    odds = logits[:, 1] - logits[:, 0]
    chance, ratio = expit(odds), np.exp(log_expit((2 * actions - 1) * odds) - old_log_chances)
    unclipped = np.where(advantages > 0, ratio <= 1 + clip, ratio >= 1 - clip)
    slope = advantages * ratio * unclipped * (chance - actions) + entropy_weight * odds * chance * (1 - chance)
    return np.stack((-slope, slope), axis=1) / len(slope)
