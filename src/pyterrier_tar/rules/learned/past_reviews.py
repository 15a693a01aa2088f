"""Finished reviews as ``Calibrated`` keeps them, and the scores that it takes of a review."""

import functools
import numbers
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...replay import Bools, Floats, Ints, Number
from ...stats.conformal import below_target, even_depths, yield_score

Score = Callable[[Bools, int, float], float]

SCORED_AT_ONCE = 50
"""How many checkpoints are scored in one call, which bounds the memory that the default score takes."""

MAX_SAVED_SIZE = 10**7
"""The largest pool that is loaded from a file, which keeps a damaged one from exhausting memory."""


class PastReview(NamedTuple):
    """All that calibration needs of a finished review: its size, and the positions of its relevant documents."""

    size: int
    hits: tuple[int, ...]


def checked_review(size: int, hits: list[int]) -> PastReview:
    """A review from a saved file, which is refused unless its positions lie within its pool."""
    size = Number(1, MAX_SAVED_SIZE, whole=True).check('size', size)
    positions = {Number(1, size, whole=True).check('a relevant position', hit) for hit in hits}
    return PastReview(size, tuple(sorted(positions)))


def scores_at(score: Score | None, hits: Ints, n: Ints, size: int, target: float) -> Floats:
    """The user's ``score``, or else the default one, at each depth ``n`` of a review."""
    if score is None:
        return yield_score(hits, n, size, target)
    labels = np.zeros(size, dtype=bool)
    labels[hits - 1] = True
    values = [score(labels[:depth].copy(), size, target) for depth in n.tolist()]
    for value in values:
        if not isinstance(value, numbers.Real):
            raise ValueError(f'score must return one number, not {type(value).__name__}.')
    return np.array(values, dtype=float)


def failing_scores(score: Score | None, reviews: list[PastReview], looks: int, target: float) -> Floats:
    """Each review's highest score at a checkpoint where recall was below target; minus infinity if there is none.

    Leaving one topic out asks for each figure once for every other topic, so those of the default score are cached.
    """
    highest = _cached_highest_failing if score is None else _highest_failing
    return np.array([highest(score, review, looks, target) for review in reviews])


def _highest_failing(score: Score | None, review: PastReview, looks: int, target: float) -> float:
    hits, n = np.array(review.hits, dtype=np.int64), even_depths(review.size, looks)
    failing = n[below_target(hits, n, target)]
    blocks = [failing[start : start + SCORED_AT_ONCE] for start in range(0, len(failing), SCORED_AT_ONCE)]
    scores = [scores_at(score, hits, block, review.size, target) for block in blocks]
    return float(np.fmax.reduce(np.concatenate([[-np.inf], *scores])))


_cached_highest_failing = functools.lru_cache(maxsize=1 << 14)(_highest_failing)
