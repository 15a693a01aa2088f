"""Calibrating a stop on finished reviews: when a score is asked for, its threshold, and a default score."""

import numpy as np
from scipy.special import betainc

from .arrays import Bools, Floats, Ints
from .exact import NOISE, at_least, ceil
from .urns import cmh_pvalues


def even_depths(size: int, looks: int) -> Ints:
    """The depths that cut a pool into ``looks`` even shares."""
    looks = min(looks, size)
    return -(-size * np.arange(1, looks + 1, dtype=np.int64) // looks)


def below_target(hits: Ints, n: Ints, target: float | Floats) -> Bools:
    """Whether a finished review, with its relevant documents at ``hits``, was short of ``target`` at each depth."""
    return hits.searchsorted(n, 'right') < ceil(target * len(hits))


def conformal_threshold(scores: Floats, weights: Floats, confidence: float) -> float:
    """The lowest score that a new review's will not exceed, with this ``confidence``; infinite if there are too few.

    Each past review has one unit of weight, which its several orders share. With one order each, the threshold is the
    ``ceil((T + 1) * confidence)``-th smallest of ``T`` scores.
    """
    order = np.argsort(scores)
    covered = at_least(weights[order].cumsum(), (weights.sum() + 1) * confidence)
    return float(scores[order][covered].min(initial=np.inf))


def passes(scores: Floats, threshold: float | Floats) -> Bools:
    """Whether each score is above the threshold. A tie is not, even through float noise, and nor is NaN."""
    return (scores > threshold) & ~np.isclose(scores, threshold, NOISE, 0)


def shortfall_risk(count: int, confidence: float) -> float:
    """At most the chance that one set of ``count`` topics gives a threshold with coverage below ``confidence``."""
    rank = max(ceil((count + 1) * confidence), 1)
    return float(betainc(rank, count + 1 - rank, confidence))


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
