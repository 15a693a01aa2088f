"""Stopping when batches no longer yield enough."""

import dataclasses

import numpy as np

from ...replay.facts import Facts
from ...replay.parameters import Count, Share
from ...replay.rule import ARRAYS, Judgement, StoppingRule
from ...replay.schedules import grid
from ...replay.views import Pool, Seen
from ...stats.arrays import Floats, Ints
from ...stats.exact import floor
from ..sources import YANG_LEWIS_FRIEDER


class BatchPrecision(StoppingRule):
    """Waits for ``patience`` poor batches in a row. The seed and a short last batch are never judged.

    With ``sliding``, the batches are counted back from every document instead of lying on the grid.
    """

    precision_cutoff: Share = 5 / 200
    patience: Count = 1
    batch_size: Count = 200
    initial_documents: Count = 1
    _: dataclasses.KW_ONLY
    sliding: bool = False

    block = ARRAYS
    facts = Facts(
        'trajectory',
        'heuristic',
        'enough batches in a row had precision at or below the cutoff',
        '(r_n - r_(n-b)) / b <= precision_cutoff for patience batches in a row',
        statistic=('batch_precision', 'precision_cutoff'),
        **YANG_LEWIS_FRIEDER,
    )

    def checkpoints(self, pool: Pool) -> Ints:
        return grid(pool.length, self.initial_documents + self.batch_size, 1 if self.sliding else self.batch_size)

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        size, allowed = self.batch_size, floor(self.precision_cutoff * self.batch_size)
        start = seen.n - size
        relevant = seen.found - seen.found_at(start)
        poor = relevant <= allowed
        streak = poor.astype(np.int64)
        for back in range(1, self.patience):
            end = seen.n - back * size
            poor &= (end - size >= self.initial_documents) & (seen.found_at(end) - seen.found_at(end - size) <= allowed)
            if not poor.any():
                break
            streak += poor
        return {
            'batch_start': start + 1,
            'batch_size': size,
            'relevant_in_batch': relevant,
            'batch_precision': relevant / size,
            'precision_cutoff': self.precision_cutoff,
            'low_precision_streak': streak,
            'patience': self.patience,
            'fired': poor,
        }
