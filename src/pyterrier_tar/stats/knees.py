"""Knees of the gain curve, found from the positions of the relevant documents alone."""

import numpy as np

from .arrays import Bools, Floats, Ints

MAX_PAIRS = 1 << 15
"""Above this many pairs of a depth and a corner, the corners that cannot be a knee are dropped first. With a look
after every document, that saves a second on 100,000 documents, and more on larger pools."""


def knees(hits: Ints, n: Ints, found: Ints, signed: bool) -> Ints:
    """For each depth ``n``, the first position at which the gain curve is farthest from its chord.

    Only a corner of the curve can be farthest: a relevant document, above the chord, or the position just before one,
    below it. If ``signed``, only distances above the chord count. With nothing found, the knee is ``n``.
    """
    if not len(hits):
        return n
    x, y = hits, np.arange(1, len(hits) + 1)
    if not signed:
        x, y = hits.repeat(2), np.arange(1, 2 * len(hits) + 1) // 2
        x[::2] -= 1
        if hits[0] == 1:  # The origin lies on every chord, and is no knee.
            x, y = x[1:], y[1:]
    if len(n) * len(x) > MAX_PAIRS and x[0] <= n[0]:
        possible = _possible_knees(x, y, n, found)
        x, y = x[possible], y[possible]
    height = n[:, None] * y - found[:, None] * x
    distance = np.where(x <= n[:, None], height if signed else np.abs(height), -1)
    return np.where((distance.max(axis=1) < 0) | (found == 0), n, x[distance.argmax(axis=1)])


def round_slope_ratios(gains: Ints, rounds: Ints) -> Floats:
    """TARexp's ratio at the end of each of ``rounds``: the largest over splits of the rounds before it.

    ``gains[i]`` counts the relevant documents through round ``i``. Only a round that gained can be the best split.
    """
    splits = np.diff(gains, prepend=0).nonzero()[0]
    t = rounds[:, None]
    ratios = gains[splits] * (t - splits) / ((splits + 1) * (1 + gains[t - 1] - gains[splits]))
    return ratios.max(axis=1, where=splits < t, initial=0.0)


def _possible_knees(x: Ints, y: Ints, n: Ints, found: Ints) -> Bools:
    """Which corners can be the farthest above or below any of the chords.

    A corner's height is linear in the chord's slope. So a corner that is lower than another for both the flattest and
    the steepest chord is lower for all of them. The rivals are the highest and lowest corners that every depth holds.
    """
    slopes = found / n
    heights = y - np.array([[slopes.min()], [slopes.max()]]) * x
    shared = heights[:, x <= n[0]].sum(axis=0)
    highest, lowest = heights[:, [shared.argmax()]], heights[:, [shared.argmin()]]
    return ((heights >= highest - 1e-6) | (heights <= lowest + 1e-6)).any(axis=0)
