"""Cormack and Grossman's knee and budget methods."""

import dataclasses
import functools
from typing import Literal

import numpy as np

from ...replay.facts import Facts
from ...replay.parameters import Count, Size
from ...replay.rule import ARRAYS, Judgement, StoppingRule
from ...replay.schedules import closed_grid, growing_batches
from ...replay.views import Pool, Seen
from ...stats.arrays import Array, Floats, Ints
from ...stats.exact import at_least
from ...stats.knees import knees, slopes
from ..sources import CORMACK_GROSSMAN

Distance = Literal['absolute', 'signed']
RATIO = 'k = argmax_i |n r_i - i r_n|; ratio = (r_k / k) / ((r_n - r_k + 1) / (n - k))'


class Kneedle(StoppingRule):
    """Compares the gain curve's slope before and after its knee.

    ``schedule='mapped'`` moves the ends of growing batches up to the batch grid: 1201, 1401, and so on. ``'source'``,
    the default when ``batch_size`` is 1, uses Sneyd and Stevenson's checkpoints and, if none fires, stops at the last.
    ``knee_distance='signed'`` looks for the knee above the chord only.
    """

    min_documents: Count = 1000
    batch_size: Count = 200
    initial_documents: Count = 1
    knee_distance: Distance = 'absolute'
    _: dataclasses.KW_ONLY
    schedule: Literal[None, 'mapped', 'source'] = None

    block = ARRAYS
    facts = Facts(
        'trajectory',
        'heuristic',
        'the slope ratio at the knee has reached its threshold',
        f'{RATIO}; ratio >= 156 - min(r_k, 150)',
        statistic=('knee_slope_ratio', 'knee_threshold'),
        **CORMACK_GROSSMAN,
    )

    def checkpoints(self, pool: Pool) -> Ints:
        if self._source:
            sizes = growing_batches(pool.length)[:-1]
            return sizes[sizes >= self.min_documents]
        depths = _mapped(self.min_documents, self.initial_documents, self.batch_size)
        return depths[: depths.searchsorted(pool.length, 'right')]

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        knee = knee_columns(seen, self.knee_distance)
        threshold = knee_threshold(knee['relevant_at_knee'])
        return {**knee, 'knee_threshold': threshold, 'fired': at_least(knee['knee_slope_ratio'], threshold)}

    def unfired_stop(self, pool: Pool, schedule: Ints) -> int:
        return int(schedule[-1]) if self._source and len(schedule) else pool.length

    @property
    def _source(self) -> bool:
        return self.schedule == 'source' or (self.schedule is None and self.batch_size == 1)


class Budget(StoppingRule):
    """Takes a clear knee once the review is deep enough for the number found, and never reads on past 75%."""

    collection_size: Size = None
    batch_size: Count = 200
    initial_documents: Count = 1
    knee_distance: Distance = 'absolute'

    block = ARRAYS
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
        ratio = knee_columns(seen, self.knee_distance)['knee_slope_ratio']
        return budget_columns(seen, seen.n, seen.found, ratio)


def knee_columns(seen: Seen, distance: str) -> dict[str, Array]:
    """The knee and the slopes on each side of it."""
    knee = knees(seen.hits, seen.n, seen.found, signed=distance == 'signed')
    found = seen.found_at(knee)
    before, after, ratio = slopes(seen.n, seen.found, knee, found)
    return {
        'knee_index': knee,
        'relevant_at_knee': found,
        'pre_knee_rate': before,
        'post_knee_rate': after,
        'knee_slope_ratio': ratio,
    }


def knee_threshold(found: Ints) -> Ints:
    """The slope ratio required, which falls to 6 as relevant documents are found."""
    return 156 - np.minimum(found, 150)


def budget_columns(seen: Seen, depth: Ints, found: Ints, ratio: Floats) -> Judgement:
    """The budget method's two ways to stop. ``depth`` and ``found`` are those that its adaptive test counts."""
    size = seen.pool.size
    spent = 4 * seen.n >= 3 * size
    adaptive = (depth * found >= 10 * size) & at_least(ratio, 6)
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
def _mapped(least: int, first: int, step: int) -> Ints:
    ends = growing_batches(10**12).cumsum()
    return np.unique(first + np.maximum(-((first - ends[ends >= least]) // step), 0) * step)
