"""A control set read as a confidence bound on recall, or as a point estimate of it."""

from dataclasses import KW_ONLY

import numpy as np
import pandas as pd

from ...replay.facts import Facts
from ...replay.parameters import NATURAL, PROBABILITY, Count, Natural, Probability, Target
from ...replay.rule import Judgement
from ...replay.sample import Sample
from ...replay.topic import Topic
from ...replay.views import Pool, Seen
from ...stats.arrays import Floats, Ints
from ...stats.controls import certifying_rank, fewest_positives
from ...stats.exact import ceil
from ..sources import Source
from .base import ControlRule
from .controls import random_order, through_positive
from .countdown import UNIFORM, batch_ends, countdown, positives

LEWIS_YANG_FRIEDER = Source(source='Lewis, Yang and Frieder (2021)', url='https://doi.org/10.1145/3459637.3482415')
STATISTIC = ('positive_controls_reviewed', 'required_control_rank')


class QBCB(ControlRule):
    """Reads the positive controls as a binomial lower confidence bound on the recall of the prefix.

    ``control`` has ``qid``, ``docno`` and ``label``. With ``None``, the rule screens documents in a seeded random order
    until it has the fewest positives that can certify the target. Either way every control is charged.
    """

    control: pd.DataFrame | None
    target_recall: Probability
    confidence: Probability = 0.95
    batch_size: Count = 1
    initial_documents: Natural = 0
    _: KW_ONLY
    seed: Natural = 0

    facts = Facts(
        'control',
        'certificate',
        'the prefix holds enough of the positive controls to bound its recall',
        'J = min j with BinomCDF(j - 1; positives, target) >= confidence; positive controls in the prefix >= J',
        assumption=UNIFORM,
        statistic=STATISTIC,
        **LEWIS_YANG_FRIEDER,
    )

    @staticmethod
    def required_control_rank(positive_control_count: int, target_recall: float, confidence: float = 0.95) -> int:
        """How many of the positive controls the prefix must hold; one more than there are if none will do."""
        return certifying_rank(
            NATURAL.check('positive_control_count', positive_control_count),
            PROBABILITY.check('target_recall', target_recall),
            PROBABILITY.check('confidence', confidence),
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(self.target_recall)

    def sample(self, topic: Topic, target: float) -> Sample:
        self._check(target)
        return super().sample(topic, target)

    def draw(self, topic: Topic, target: float) -> Sample:
        return through_positive(topic, random_order(self, topic, target), fewest_positives(target, self.confidence))

    def checkpoints(self, pool: Pool) -> Ints:
        return batch_ends(pool, self.initial_documents, self.batch_size)

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        positions = positives(seen.pool)
        rank = certifying_rank(len(positions), target.item(), self.confidence)
        reviewed, verdict = countdown(seen, positions, rank, self.facts.stops_when)
        return {
            'positive_controls': len(positions),
            'positive_controls_reviewed': reviewed,
            'required_control_rank': rank,
            'certificate_position': positions[rank - 1] if rank <= len(positions) and positions[0] else np.nan,
            'checkpoint_size': self.batch_size,
            'initial_documents': self.initial_documents,
            **verdict,
        }

    def _check(self, target: float) -> None:
        """The smallest sample stops at its last positive, where the bound holds for any target below 1."""
        PROBABILITY.check('target_recall', target)
        if not self.draws and (target <= 0.5 or self.confidence < 0.5):
            raise ValueError(
                f'QBCB needs a target_recall above 0.5 and a confidence of at least 0.5, not {target:g} and '
                f'{self.confidence:g}: below them its bound can fail in a finite collection. Use TargetRecapture.'
            )


def sampled_qbcb(confidence: float = 0.95, *, target_recall: float = 0.95, seed: int = 0) -> QBCB:
    """QBCB drawing the smallest sample that can certify. An experiment replaces the target and the seed."""
    return QBCB(None, target_recall, confidence, seed=seed)


class ControlSetRecall(ControlRule):
    """Takes the share of the positive controls in the prefix for its recall, so it often stops short of the target.

    With ``control=None`` it draws the sample that ``QBCB`` would at 95% confidence, and is charged for it.
    """

    control: pd.DataFrame | None
    target_recall: Target
    batch_size: Count = 1
    initial_documents: Natural = 0
    _: KW_ONLY
    seed: Natural = 0

    facts = Facts(
        'control',
        'estimator',
        "the prefix holds the target's share of the positive controls",
        'positive controls in the prefix >= ceil(target * positives)',
        assumption=UNIFORM,
        statistic=STATISTIC,
        **LEWIS_YANG_FRIEDER,
    )

    def draw(self, topic: Topic, target: float) -> Sample:
        count = fewest_positives(target, QBCB.confidence) if target < 1 else len(topic)
        return through_positive(topic, random_order(self, topic, target), count)

    def checkpoints(self, pool: Pool) -> Ints:
        return batch_ends(pool, self.initial_documents, self.batch_size)

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        positions = positives(seen.pool)
        rank = max(int(ceil(target.item() * len(positions))), 1)
        reviewed, verdict = countdown(seen, positions, rank, self.facts.stops_when)
        return {
            'positive_controls': len(positions),
            'positive_controls_reviewed': reviewed,
            'required_control_rank': rank,
            'estimated_recall': reviewed / len(positions),
            **verdict,
        }
