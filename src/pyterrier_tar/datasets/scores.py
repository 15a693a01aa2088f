"""Scores that agree with a ranking's order, since ``pt.Experiment`` sorts by score and ignores rank."""

import numpy as np

from ..stats.arrays import Floats

LARGEST = 1e30
"""Far inside single precision, which is what trec_eval compares."""


def falling_scores(given: Floats, size: int) -> tuple[Floats, int]:
    """Strictly falling scores for ``size`` documents, and how many at the top kept the ranker's.

    ``given`` holds the ranker's scores for the first documents. They are kept if they explain the order: all present,
    none above the one before, and not all equal. The other documents get placeholders.
    """
    steps = given[1:] - given[:-1] if (np.abs(given) < LARGEST).all() else None
    if steps is None or (steps > 0).any() or (len(given) > 1 and not steps.any()):
        return np.arange(size, 0, -1, dtype=float), 0
    head = given if steps.all() else _untie(given)
    step = max(1.0, abs(head[-1]) / 1e4)
    return np.concatenate((head, head[-1] - step * np.arange(1, size - len(head) + 1))), len(head)


def _untie(scores: Floats) -> Floats:
    """Lower each tied score by the least that single precision can tell apart."""
    magnitudes = np.abs(scores).astype(np.float32).view(np.int32).astype(np.int64)
    levels = np.where(scores < 0, -magnitudes, magnitudes)  # neighbouring floats are neighbouring integers
    offsets = np.arange(len(scores))
    lowered = np.minimum.accumulate(levels + offsets) - offsets
    return np.where(lowered == levels, scores, np.sign(lowered) * np.abs(lowered).astype(np.int32).view(np.float32))
