"""Knees of the gain curve, found from the positions of the relevant documents alone."""

import numpy as np

from .arrays import Floats, Ints

CELLS = 1 << 15
"""Above this many checkpoint and corner pairs, corners that cannot win are dropped first."""


def knees(hits: Ints, n: Ints, found: Ints, signed: bool) -> Ints:
    """For each depth ``n``, the first position farthest from the chord (above it, if ``signed``).

    The distance peaks only at a corner of the curve: at a relevant document, or, below the chord, just before one.
    """
    x, y = hits, np.arange(1, len(hits) + 1)
    if not len(hits):
        return n
    if not signed:
        x, y = x.repeat(2), y.repeat(2)
        x[::2] -= 1
        y[::2] -= 1
        x, y = x[int(x[0] == 0) :], y[int(x[0] == 0) :]
    return _farthest(x, y, n, found, signed)


def slopes(n: Ints, found: Ints, knee: Ints, found_at_knee: Ints) -> tuple[Floats, Floats, Floats]:
    """The slope before the knee, the slope after it with one relevant document added, and their ratio."""
    before = found_at_knee / knee
    after = (found - found_at_knee + 1) / (n - knee)
    return before, after, before / after


def round_slope_ratios(gains: Ints, rounds: Ints) -> Floats:
    """TARexp's ratio at the end of each of ``rounds``: the largest over splits of the rounds before it.

    ``gains[i]`` counts the relevant documents through round ``i``. Only a round that gained can be the best split.
    """
    splits = (gains > np.concatenate(([0], gains[:-1]))).nonzero()[0]
    t = rounds[:, None]
    ratios = gains[splits] * (t - splits) / ((splits + 1) * (1 + gains[t - 1] - gains[splits]))
    return ratios.max(axis=1, where=splits < t, initial=0.0)


def _farthest(x: Ints, y: Ints, n: Ints, found: Ints, signed: bool) -> Ints:
    if len(n) > 1 and len(n) * len(x) > CELLS:
        keep = _contenders(x, y, n, found, signed)
        x, y = x[keep], y[keep]
        if len(n) * len(x) > CELLS:
            halves = slice(len(n) // 2), slice(len(n) // 2, None)
            return np.concatenate([_farthest(x, y, n[half], found[half], signed) for half in halves])
    if not len(x):
        return n
    height = n[:, None] * y - found[:, None] * x
    if not signed:
        height = np.abs(height)
    height[x > n[:, None]] = -1
    return np.where((height.max(axis=1) < 0) | (found == 0), n, x[height.argmax(axis=1)])


def _contenders(x: Ints, y: Ints, n: Ints, found: Ints, signed: bool) -> np.ndarray:
    """Height is linear in the chord's slope, so a corner that trails another at both extreme slopes never wins."""
    reached = x <= n[-1]
    shared = x.searchsorted(n[0], 'right')
    if not shared:
        return reached
    chords = found / n
    heights = y - np.array([[chords.min()], [chords.max()]]) * x
    keep = np.zeros(len(x), dtype=bool)
    for side in (heights,) if signed else (heights, -heights):
        leader = side[:, :shared].sum(axis=0).argmax()
        keep |= (side >= side[:, [leader]] - 1e-6).any(axis=0)
    return keep & reached
