"""Cormack and Grossman's knee and budget methods."""

import dataclasses
import functools
from typing import Literal

import numpy as np

from ...replay import Array, Bools, Count, Facts, Floats, Ints, Judgement, Pool, Seen, Size, StoppingRule, closed_grid
from ...replay.schedules import growing_batches
from ...stats.exact import at_least
from ...stats.knees import knees
from ..sources import CORMACK_GROSSMAN

Distance = Literal['absolute', 'signed']
RATIO = 'k = argmax_i |n r_i - i r_n|; ratio = (r_k / k) / ((r_n - r_k + 1) / (n - k))'


class Kneedle(StoppingRule):
    """Stops when the gain curve is much steeper before its knee than after it.

    The knee is the point of the curve that is farthest from the chord, the straight line from its start to its end.

    Parameters
    ----------
    min_documents : int
        No checkpoint comes before this depth.
    batch_size : int
        The spacing of the grid on which the checkpoints lie.
    initial_documents : int
        The depth at which that grid starts.
    knee_distance : {'absolute', 'signed'}
        Whether the knee may lie on either side of the chord, or only above it.
    schedule : {'mapped', 'source'}, optional
        ``'mapped'`` moves the ends of growing batches up to the grid: 1201, 1401, and so on, continuing the published
        list past 3001. ``'source'`` uses Sneyd and Stevenson's checkpoints and, if none fires, stops at the last. The
        default is ``'source'`` if ``batch_size`` is 1, and otherwise ``'mapped'``.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.Kneedle().stop_report(reviews)['stop'].tolist()
    [1201, 700, 12, 300]
    """

    min_documents: Count = 1000
    batch_size: Count = 200
    initial_documents: Count = 1
    knee_distance: Distance = 'absolute'
    _: dataclasses.KW_ONLY
    schedule: Literal[None, 'mapped', 'source'] = None

    block = 256
    facts = Facts(
        'trajectory',
        'heuristic',
        'the slope ratio at the knee has reached its threshold',
        f'{RATIO}; ratio >= 156 - min(r_k, 150)',
        statistic=('knee_slope_ratio', 'knee_threshold'),
        **CORMACK_GROSSMAN,
    )

    def checkpoints(self, pool: Pool) -> Ints:
        if self._follows_source:
            sizes = growing_batches(pool.length)[:-1]
            return sizes[sizes >= self.min_documents]
        depths = _mapped_checkpoints(self.min_documents, self.initial_documents, self.batch_size)
        return depths[: depths.searchsorted(pool.length, 'right')]

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        knee = knee_columns(seen, self.knee_distance)
        threshold = knee_threshold(knee['relevant_at_knee'])
        return {**knee, 'knee_threshold': threshold, 'fired': at_least(knee['knee_slope_ratio'], threshold)}

    def unfired_stop(self, pool: Pool, schedule: Ints) -> int:
        return int(schedule[-1]) if self._follows_source and len(schedule) else pool.length

    @property
    def _follows_source(self) -> bool:
        return self.schedule == 'source' or (self.schedule is None and self.batch_size == 1)


class Budget(StoppingRule):
    """Stops at a clear knee once the review is deep enough for the number found, and at 75% in any case.

    Parameters
    ----------
    knee_distance : {'absolute', 'signed'}
        Whether the knee may lie on either side of the chord, or only above it.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.Budget().stop_report(reviews)['stop'].tolist()
    [801, 601, 12, 300]
    """

    collection_size: Size = None
    batch_size: Count = 200
    initial_documents: Count = 1
    knee_distance: Distance = 'absolute'

    block = 256
    facts = Facts(
        'trajectory',
        'heuristic',
        'three quarters are reviewed, or the slope ratio is 6 at a depth of 10 N / found',
        f'{RATIO}; n >= 0.75 N or (n >= 10 N / r_n and ratio >= 6)',
        statistic=('knee_slope_ratio', 'knee_threshold'),
        **CORMACK_GROSSMAN,
    )

    def checkpoints(self, pool: Pool) -> Ints:
        return closed_grid(pool, super().checkpoints(pool))

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        spent, deep_enough = budget_gates(seen, seen.n, seen.found)
        if not (seen.explaining or np.count_nonzero(deep_enough & ~spent)):
            return {'fired': spent}  # The knee is the costly part, and could change no verdict here.
        ratio = knee_columns(seen, self.knee_distance)['knee_slope_ratio']
        return budget_columns(seen, seen.n, seen.found, ratio)


def knee_columns(seen: Seen, distance: Distance) -> dict[str, Array]:
    """The knee, and the slopes on each side of it. One relevant document is added after it, to avoid a slope of 0."""
    knee = knees(seen.hits, seen.n, seen.found, signed=distance == 'signed')
    found_at_knee = seen.found_at(knee)
    before, after = found_at_knee / knee, (seen.found - found_at_knee + 1) / (seen.n - knee)
    return {
        'knee_index': knee,
        'relevant_at_knee': found_at_knee,
        'pre_knee_rate': before,
        'post_knee_rate': after,
        'knee_slope_ratio': before / after,
    }


def knee_threshold(found: Ints) -> Ints:
    """The slope ratio required, which falls to 6 as relevant documents are found."""
    return 156 - np.minimum(found, 150)


def budget_gates(seen: Seen, depth: Ints, found: Ints) -> tuple[Bools, Bools]:
    """Whether three quarters are reviewed, and whether ``depth`` is enough for the number ``found``."""
    return seen.n >= 0.75 * seen.pool.size, depth * found >= 10 * seen.pool.size


def budget_columns(seen: Seen, depth: Ints, found: Ints, ratio: Floats) -> Judgement:
    """The budget method's two ways to stop. ``depth`` and ``found`` are those that its adaptive test counts."""
    size, (spent, deep_enough) = seen.pool.size, budget_gates(seen, depth, found)
    adaptive = deep_enough & at_least(ratio, 6)
    return {
        'budget_review_depth': 0.75 * size,
        'budget_gate': spent,
        'adaptive_review_depth': 10 * size / found,
        'knee_slope_ratio': ratio,
        'knee_threshold': 6,
        'adaptive_gate': adaptive,
        'fired': spent | adaptive,
    }


@functools.lru_cache(maxsize=64)
def _mapped_checkpoints(least: int, first: int, step: int) -> Ints:
    """The ends of growing batches from ``least`` on, each moved up to the grid ``first``, ``first + step``, ..."""
    ends = growing_batches(10**12).cumsum()
    steps = np.ceil((ends[ends >= least] - first) / step).clip(min=0).astype(np.int64)
    return np.unique(first + steps * step)
