"""Stopping when batches no longer yield enough."""

import dataclasses

import numpy as np

from ...replay import ARRAY_BLOCK, Count, Facts, Floats, Ints, Judgement, Pool, Seen, Share, StoppingRule, grid
from ...stats.exact import floor
from ..sources import YANG_LEWIS_FRIEDER


class BatchPrecision(StoppingRule):
    """Stops after ``patience`` batches in a row that hold few relevant documents.

    The seed documents and a short last batch are never judged.

    Parameters
    ----------
    precision_cutoff : float
        A batch is poor if at most this share of it is relevant.
    patience : int
        The number of poor batches in a row that stops the review.
    batch_size : int
        The number of documents in a batch.
    initial_documents : int
        The number of seed documents, which come before the first batch.
    sliding : bool
        Whether to check after every document, counting the batches back from it.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.BatchPrecision(0.05, patience=2, batch_size=50).stop_report(reviews)['stop'].tolist()
    [601, 351, 12, 101]
    """

    precision_cutoff: Share = 5 / 200
    patience: Count = 1
    batch_size: Count = 200
    initial_documents: Count = 1
    _: dataclasses.KW_ONLY
    sliding: bool = False

    block = ARRAY_BLOCK
    facts = Facts(
        'trajectory',
        'heuristic',
        'enough batches in a row had precision at or below the cutoff',
        '(r_n - r_(n - batch_size)) / batch_size <= precision_cutoff for patience batches in a row',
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
