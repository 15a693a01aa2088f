"""Scores that agree with a ranking's order, since ``pt.Experiment`` sorts by score and ignores rank."""

import numpy as np

from ..stats.arrays import Floats

MAX_SCORE = 1e30
"""Far inside single precision, which is what trec_eval compares."""
MAX_TIE_SHIFT = 0.01
"""The most that separating ties may move a score, as a share of the range of the topic's scores."""


def falling_scores(given: Floats, size: int) -> tuple[Floats, int]:
    """Strictly falling scores for ``size`` documents, and how many at the top kept the ranker's.

    ``given`` holds the ranker's scores for the first documents. The other documents get placeholders, and so do all
    if ``given`` does not explain the order: a score is missing or above the one before, or all are the same.
    """
    head = _strictly_falling(given)
    if head is None:
        return np.arange(size, 0, -1, dtype=float), 0
    step = max(1.0, abs(head[-1]) / 1e4)
    return np.concatenate((head, head[-1] - step * np.arange(1, size - len(head) + 1))), len(head)


def _strictly_falling(given: Floats) -> Floats | None:
    """The scores with their ties separated, or ``None`` if they do not explain the order."""
    steps = np.diff(given)
    if not (np.abs(given) < MAX_SCORE).all() or (steps > 0).any():
        return None
    if (steps < 0).all():
        return given
    untied = _untie(given)
    return untied if (given - untied).max() <= MAX_TIE_SHIFT * (given[0] - given[-1]) else None


def _untie(scores: Floats) -> Floats:
    """Lower each tied score by the least that single precision can tell apart."""
    magnitudes = np.abs(scores).astype(np.float32).view(np.int32).astype(np.int64)
    levels = np.where(scores < 0, -magnitudes, magnitudes)  # Neighbouring floats are neighbouring integers.
    offsets = np.arange(len(scores))
    lowered = np.minimum.accumulate(levels + offsets) - offsets
    return np.where(lowered == levels, scores, np.sign(lowered) * np.abs(lowered).astype(np.int32).view(np.float32))
