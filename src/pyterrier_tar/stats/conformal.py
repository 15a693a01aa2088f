"""The default score of a calibrated stop, and the order statistic that calibrates any score."""

import numpy as np
from scipy.special import betainc

from .arrays import Floats, Ints
from .exact import ceil
from .urns import cmh_pvalues


def yield_score(hits: Ints, n: Ints, size: int, target: float) -> Floats:
    """How safe it looks to stop at each depth ``n``: the count found over the recent yield, with CMH's evidence.

    The yield counts each relevant document at its position over ``n``, so that early ones fade.
    """
    found = hits.searchsorted(n, 'right')
    recent = np.concatenate(([0], hits.cumsum()))[found] / n
    p = cmh_pvalues(hits, n, found, size, np.array([[target]]), 1.0, 1.0)[0]
    depth = n / size
    with np.errstate(divide='ignore'):
        return (found + 0.5) / (recent + 0.5) * depth**0.25 * np.sqrt(np.abs(np.log(p)) / (1 - depth))


def threshold_rank(count: int, confidence: float) -> int:
    """Which of ``count`` calibration scores, from the smallest up, is the threshold. Above ``count``, none is."""
    return max(int(ceil((count + 1) * confidence)), 1)


def shortfall_risk(count: int, confidence: float) -> float:
    """At most the chance that one set of ``count`` topics gives a threshold with coverage below ``confidence``."""
    rank = threshold_rank(count, confidence)
    return float(betainc(rank, count + 1 - rank, confidence))
