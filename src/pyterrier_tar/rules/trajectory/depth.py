"""Rules that stop at a depth or a count, whatever the shape of the gain curve."""

import dataclasses

import numpy as np

from ...replay import ARRAY_BLOCK, Facts, Floats, Ints, Judgement, Pool, Seen, StoppingRule, closed_grid
from ...replay.parameters import Count, Fraction, Natural, NonNegative, Size
from ...stats.exact import at_least, ceil
from ..sources import ASREVIEW, CORMACK_GROSSMAN_SCAL, YANG_LEWIS_FRIEDER


class Rule2399(StoppingRule):
    """Reviews ``base`` documents, and ``slope`` more for each relevant one found.

    Parameters
    ----------
    base : int
        The depth required when nothing relevant has been found.
    slope : float
        The further documents required for each relevant one.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.Rule2399(base=400).stop_report(reviews)['stop'].tolist()
    [601, 601, 12, 300]
    """

    batch_size: Count = 200
    initial_documents: Count = 1
    _: dataclasses.KW_ONLY
    base: Natural = 2399
    slope: NonNegative = 1.2

    block = ARRAY_BLOCK
    facts = Facts(
        'trajectory',
        'heuristic',
        'the depth has reached a base plus a multiple of the relevant documents found',
        'n >= base + slope * r_n',
        statistic=('index', 'required_review_depth'),
        **CORMACK_GROSSMAN_SCAL,
    )

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        required = self.base + self.slope * (seen.found + seen.pool.prior_hits)
        return {'required_review_depth': required, 'fired': at_least(seen.n, required)}


class ReviewHalf(StoppingRule):
    """Reviews whole batches until half of the collection is covered.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.ReviewHalf(batch_size=50).stop_report(reviews)['stop'].tolist()
    [1401, 351, 12, 151]
    """

    collection_size: Size = None
    batch_size: Count = 200
    initial_documents: Count = 1

    block = ARRAY_BLOCK
    facts = Facts(
        'trajectory',
        'heuristic',
        'half of the collection is reviewed',
        'n >= floor(N / 2)',
        source='Wallace et al. (2010)',
        url='https://doi.org/10.1186/1471-2105-11-55',
        statistic=('index', 'required_review_depth'),
    )

    def checkpoints(self, pool: Pool) -> Ints:
        return closed_grid(pool, super().checkpoints(pool))

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        size = seen.pool.size
        return {'collection_size': size, 'required_review_depth': size // 2, 'fired': seen.n >= size // 2}


class FixedRound(StoppingRule):
    """Reviews the seed documents and then a set number of batches.

    Parameters
    ----------
    max_round : int
        The number of batches to review.
    batch_size : int
        The number of documents in a batch.
    initial_documents : int
        The number of seed documents, which come before the first batch.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.FixedRound(2, batch_size=100).stop_report(reviews)['stop'].tolist()
    [201, 201, 12, 201]
    """

    max_round: Natural
    batch_size: Count = 200
    initial_documents: Count = 1

    facts = Facts(
        'trajectory',
        'heuristic',
        'the set number of rounds is reviewed',
        'n = initial_documents + max_round * batch_size',
        statistic=('index', 'configured_stop'),
        **YANG_LEWIS_FRIEDER,
    )

    def checkpoints(self, pool: Pool) -> Ints:
        return np.array([self.initial_documents + self.max_round * self.batch_size])

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        return {'configured_stop': seen.n, 'max_round': self.max_round, 'batch_size': self.batch_size, 'fired': True}


class FixedDepth(StoppingRule):
    """Reviews a set number of documents, or a set share of the collection.

    Parameters
    ----------
    depth : int, optional
        The number of documents to review. Give either this or ``fraction``.
    fraction : float, optional
        The share of the collection to review, rounded up to a whole document.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.FixedDepth(fraction=0.25).stop_report(reviews)['stop'].tolist()
    [700, 175, 3, 75]
    """

    depth: Count | None = None
    _: dataclasses.KW_ONLY
    fraction: Fraction | None = None
    collection_size: Size = None

    facts = Facts(
        'trajectory',
        'heuristic',
        'the set depth is reviewed',
        'n = depth, or n = ceil(fraction * N)',
        statistic=('index', 'configured_stop'),
        **ASREVIEW,
    )

    def __post_init__(self) -> None:
        if (self.depth is None) == (self.fraction is None):
            raise ValueError(
                'FixedDepth takes a depth or a fraction, as in FixedDepth(500) or FixedDepth(fraction=.3).'
            )

    def checkpoints(self, pool: Pool) -> Ints:
        return np.array([self.depth if self.fraction is None else max(ceil(self.fraction * pool.size), 1)])

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        return {'configured_stop': seen.n, 'fired': True}


class FixedFound(StoppingRule):
    """Reviews until set numbers of relevant and irrelevant documents have been seen.

    Parameters
    ----------
    relevant : int
        The number of relevant documents to find.
    irrelevant : int
        The number of irrelevant documents to see as well.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.FixedFound(20).stop_report(reviews)['stop'].tolist()
    [24, 101, 12, 300]
    """

    relevant: Natural
    irrelevant: Natural = 0

    block = ARRAY_BLOCK
    facts = Facts(
        'trajectory',
        'heuristic',
        'the set numbers of relevant and irrelevant documents are found',
        'r_n >= relevant and n - r_n >= irrelevant',
        statistic=('relevant_seen', 'required_relevant'),
        **ASREVIEW,
    )

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        fired = (seen.credited >= self.relevant) & (seen.n - seen.found >= self.irrelevant)
        return {'required_relevant': self.relevant, 'irrelevant_seen': seen.n - seen.found, 'fired': fired}
