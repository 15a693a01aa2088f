"""The recall estimate of SWIFT-Active Screener."""

from typing import Literal

import numpy as np

from ...replay.facts import Facts
from ...replay.parameters import Count, Size, Target
from ...replay.rule import ARRAYS, Judgement, StoppingRule
from ...replay.schedules import grid
from ...replay.views import Pool, Seen
from ...stats.arrays import Floats, Ints
from ...stats.exact import at_least


class SWIFTRecall(StoppingRule):
    """Extends the yield since the ``lookback``-th latest relevant document over the rest of the collection.

    ``check='relevant'`` estimates only when a relevant document turns up; ``'every'`` does so after each document.
    """

    target_recall: Target
    collection_size: Size = None
    lookback: Count = 2
    check: Literal['relevant', 'every'] = 'relevant'

    block = ARRAYS
    facts = Facts(
        'estimation',
        'estimator',
        'recall, estimated from the latest gaps between relevant documents, has reached the target',
        'rate = lookback / span; r_n / (r_n + rate (N - n)) >= target',
        'Howard et al. (2020)',
        'https://doi.org/10.1016/j.envint.2020.105623',
        'Unreviewed documents are no richer than the latest span.',
        ('estimated_recall', 'target_recall'),
    )

    def checkpoints(self, pool: Pool) -> Ints:
        return grid(min(pool.length, pool.size - 1))[: pool.size - 1]

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        earlier = seen.found_at(seen.n - 1)
        due = (earlier >= self.lookback) & ((earlier < seen.found) | (self.check == 'every'))
        span = np.where(due, seen.n - seen.hit(earlier - self.lookback + 1), np.nan)
        recall = seen.found / (seen.found + self.lookback / span * (seen.pool.size - seen.n))
        return {'span': span, 'estimated_recall': recall, 'target_recall': target, 'fired': at_least(recall, target)}
