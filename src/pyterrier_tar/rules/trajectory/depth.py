"""Rules that stop at a depth or a count, whatever the shape of the gain curve."""

import dataclasses
from typing import Annotated

import numpy as np

from ...replay.facts import Facts
from ...replay.parameters import COUNT, TARGET, Count, Natural, NonNegative, OrNone, Size
from ...replay.rule import ARRAYS, Judgement, StoppingRule
from ...replay.schedules import closed_grid
from ...replay.views import Pool, Seen
from ...stats.arrays import Floats, Ints
from ...stats.exact import at_least, ceil
from ..sources import ASREVIEW, CORMACK_GROSSMAN_SCAL, YANG_LEWIS_FRIEDER


class Rule2399(StoppingRule):
    """Reviews ``base`` documents, and ``slope`` more for each relevant one found."""

    batch_size: Count = 200
    initial_documents: Count = 1
    _: dataclasses.KW_ONLY
    base: Natural = 2399
    slope: NonNegative = 1.2

    block = ARRAYS
    facts = Facts(
        'trajectory',
        'heuristic',
        'the depth has reached a base plus a multiple of the relevant documents found',
        'n >= 2399 + 1.2 r_n',
        statistic=('index', 'required_review_depth'),
        **CORMACK_GROSSMAN_SCAL,
    )

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        required = self.base + self.slope * seen.found
        return {'required_review_depth': required, 'fired': at_least(seen.n, required)}


class ReviewHalf(StoppingRule):
    """Reviews whole batches until half of the collection is covered."""

    collection_size: Size = None
    batch_size: Count = 200
    initial_documents: Count = 1

    block = ARRAYS
    facts = Facts(
        'trajectory',
        'heuristic',
        'half of the collection is reviewed',
        'n >= floor(N / 2)',
        'Wallace et al. (2010)',
        'https://doi.org/10.1186/1471-2105-11-55',
        statistic=('index', 'required_review_depth'),
    )

    def checkpoints(self, pool: Pool) -> Ints:
        return closed_grid(pool, super().checkpoints(pool))

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        size = seen.pool.size
        return {'collection_size': size, 'required_review_depth': size // 2, 'fired': seen.n >= size // 2}


class FixedRound(StoppingRule):
    """Reviews the seed documents and then ``max_round`` batches."""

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
    """Reviews ``depth`` documents, or ``fraction`` of the collection rounded up. Give one of the two."""

    depth: Annotated[int | None, OrNone(COUNT)] = None
    _: dataclasses.KW_ONLY
    fraction: Annotated[float | None, OrNone(TARGET)] = None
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
    """Reviews until ``relevant`` relevant documents and ``irrelevant`` others have been seen."""

    relevant: Natural
    irrelevant: Natural = 0

    block = ARRAYS
    facts = Facts(
        'trajectory',
        'heuristic',
        'the set numbers of relevant and irrelevant documents are found',
        'r_n >= relevant and n - r_n >= irrelevant',
        statistic=('relevant_seen', 'required_relevant'),
        **ASREVIEW,
    )

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        fired = (seen.found >= self.relevant) & (seen.n - seen.found >= self.irrelevant)
        return {'required_relevant': self.relevant, 'irrelevant_seen': seen.n - seen.found, 'fired': fired}
