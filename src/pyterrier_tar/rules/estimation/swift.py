"""The recall estimate of SWIFT-Active Screener."""

from typing import Literal

import numpy as np

from ...replay import ARRAY_BLOCK, Count, Facts, Floats, Ints, Judgement, Pool, Seen, Size, StoppingRule, Target
from ...stats.exact import at_least


class SWIFTRecall(StoppingRule):
    """Estimates recall by extending the latest yield of relevant documents over the rest of the collection.

    SWIFT-Active Screener's code is not public, so the rate's estimator, ``lookback / span``, is this package's reading.

    Parameters
    ----------
    lookback : int
        The span reaches back to this many relevant documents before the current document.
    check : {'relevant', 'every'}
        Whether to estimate only when a relevant document turns up, or after every document.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.SWIFTRecall(0.8).stop_report(reviews)['stop'].tolist()
    [778, 475, 12, 300]
    """

    target_recall: Target
    collection_size: Size = None
    lookback: Count = 2
    check: Literal['relevant', 'every'] = 'relevant'

    block = ARRAY_BLOCK
    facts = Facts(
        'estimation',
        'estimator',
        'recall, estimated from the latest gaps between relevant documents, has reached the target',
        'rate = lookback / span; r_n / (r_n + rate (N - n)) >= target',
        source='Howard et al. (2020)',
        url='https://doi.org/10.1016/j.envint.2020.105623',
        assumption='Unreviewed documents are no richer than the latest span.',
        statistic=('estimated_recall', 'target_recall'),
    )

    def checkpoints(self, pool: Pool) -> Ints:
        return np.arange(1, min(pool.length + 1, pool.size))  # The end of the collection is no checkpoint.

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        earlier = seen.found_at(seen.n - 1)
        due = (earlier >= self.lookback) & ((earlier < seen.found) | (self.check == 'every'))
        span = np.where(due, seen.n - seen.hit(earlier - self.lookback + 1), np.nan)
        recall = seen.found / (seen.found + self.lookback / span * (seen.pool.size - seen.n))
        return {'span': span, 'estimated_recall': recall, 'target_recall': target, 'fired': at_least(recall, target)}
