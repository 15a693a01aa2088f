"""Beliefs about a hidden class, and the exact value of paying for more reports of it.

``likelihood[h, o]`` is the chance of report ``o`` under class ``h``; ``loss[d, h]`` is the loss of declaring ``d``.
"""

import functools

import numpy as np

from .arrays import Floats, Ints


def reading_risk(belief: Floats, likelihood: Floats, loss: Floats, cost: float, horizon: int) -> float:
    """The least expected loss plus cost if one report is bought now, and at most ``horizon`` in all.

    A belief depends only on how many reports of each kind were seen, so the search runs backwards over those counts.
    Every risk is weighted by the chance of its path, which spares all division and makes impossible reports harmless.
    """
    kinds = likelihood.shape[1]
    reading = np.array([np.inf])
    for reads in range(horizon, 0, -1):
        counts, children = _lattice(kinds, reads)
        joint = belief * (likelihood ** counts[:, None, :]).prod(axis=2)
        if reads < horizon:
            reading += cost * joint.sum(axis=1)
        reading = np.minimum((joint @ loss.T).min(axis=1), reading)[children].sum(axis=1)
    return float(cost + reading[0])


@functools.cache
def _lattice(kinds: int, reads: int) -> tuple[Ints, Ints]:
    """The counts that ``reads`` reports can give, and which of them follows each earlier count and report."""
    earlier = _lattice(kinds, reads - 1)[0] if reads > 1 else np.zeros((1, kinds), dtype=np.int64)
    extended = earlier[:, None, :] + np.eye(kinds, dtype=np.int64)
    counts, children = np.unique(extended.reshape(-1, kinds), axis=0, return_inverse=True)
    return counts, children.reshape(-1, kinds)
