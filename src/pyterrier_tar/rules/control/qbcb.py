"""A control set read as a confidence bound on recall, or as a point estimate of it."""

from dataclasses import KW_ONLY

import numpy as np
import pandas as pd

from ...replay import Count, Facts, Floats, Ints, Judgement, Natural, Pool, Probability, Sample, Seen, Target, Topic
from ...replay.parameters import NATURAL, PROBABILITY
from ...stats.controls import certifying_rank, fewest_positives
from ...stats.exact import ceil
from ..sources import Source
from .base import ControlRule
from .controls import random_order, sample_until_found
from .countdown import UNIFORM_SAMPLE, batch_ends, countdown, positive_positions

LEWIS_YANG_FRIEDER = Source(source='Lewis, Yang and Frieder (2021)', url='https://doi.org/10.1145/3459637.3482415')
STATISTIC = ('positive_controls_reviewed', 'required_control_rank')


class QBCB(ControlRule):
    """Certifies the recall of the prefix by a binomial lower confidence bound from the positive controls.

    If it draws its own sample, it screens documents in a random order until it has the fewest positives that can
    certify the target. A sample of your own needs a target above 0.5 and a confidence of at least 0.5.

    Parameters
    ----------
    confidence : float
        The least share of all samples for which the prefix reaches the target.
    initial_documents : int
        The number of documents reviewed before the first checkpoint; 0 means one batch.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.QBCB(None, 0.8).stop_report(reviews)['stop'].tolist()
    [2319, 510, 12, 300]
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
        assumption=UNIFORM_SAMPLE,
        statistic=STATISTIC,
        **LEWIS_YANG_FRIEDER,
    )

    @staticmethod
    def required_control_rank(positive_control_count: int, target_recall: float, confidence: float = 0.95) -> int:
        """How many of the positive controls the prefix must hold.

        Parameters
        ----------
        positive_control_count : int
            The number of relevant documents in the sample.
        target_recall : float
            The recall to certify.
        confidence : float
            The confidence of the certificate.

        Returns
        -------
        int
            The number required, or one more than there are if no number will do.

        Examples
        --------
        >>> tar.QBCB.required_control_rank(50, 0.8)
        45
        """
        return certifying_rank(
            NATURAL.check('positive_control_count', positive_control_count),
            PROBABILITY.check('target_recall', target_recall),
            PROBABILITY.check('confidence', confidence),
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_target(self.target_recall)

    def sample(self, topic: Topic, target: float) -> Sample:
        self._check_target(target)
        return super().sample(topic, target)

    def _draw(self, topic: Topic, target: float) -> Sample:
        count = fewest_positives(target, self.confidence)
        return sample_until_found(topic, random_order(self, topic, target, self.seed), count)

    def checkpoints(self, pool: Pool) -> Ints:
        return batch_ends(pool, self.initial_documents, self.batch_size)

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        positions = positive_positions(seen.pool)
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

    def _check_target(self, target: float) -> None:
        """The smallest sample stops at its last positive, where the bound holds for any target below 1."""
        PROBABILITY.check('target_recall', target)
        if not self.draws and (target <= 0.5 or self.confidence < 0.5):
            raise ValueError(
                f'QBCB needs a target_recall above 0.5 and a confidence of at least 0.5, not {target:g} and '
                f'{self.confidence:g}: below them its bound can fail in a finite collection. Use TargetRecapture.'
            )


def sampled_qbcb(confidence: float = 0.95, *, target_recall: float = 0.95, seed: int = 0) -> 'QBCB':
    """A ``QBCB`` that draws the smallest sample that can certify its target.

    Parameters
    ----------
    confidence : float
        The confidence of the certificate.
    target_recall : float
        The recall to certify. An experiment replaces it with each of its targets.
    seed : int
        It fixes the sample. An experiment replaces it with each of its seeds.

    Returns
    -------
    QBCB
        The same rule as ``QBCB(None, target_recall, confidence, seed=seed)``.

    Examples
    --------
    >>> tar.sampled_qbcb(0.9).confidence
    0.9
    """
    return QBCB(None, target_recall, confidence, seed=seed)


class ControlSetRecall(ControlRule):
    """Takes the share of the positive controls in the prefix for its recall, so it often stops short of the target.

    If it draws its own sample, it draws the one that ``QBCB`` would at 95% confidence. Like ``QBCB``, it is also asked
    at the end of a short last batch, and never fires while a positive control is unranked.

    Parameters
    ----------
    initial_documents : int
        The number of documents reviewed before the first checkpoint; 0 means one batch.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.ControlSetRecall(None, 0.8).stop_report(reviews)['stop'].tolist()
    [475, 356, 7, 300]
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
        assumption=UNIFORM_SAMPLE,
        statistic=STATISTIC,
        **LEWIS_YANG_FRIEDER,
    )

    def _draw(self, topic: Topic, target: float) -> Sample:
        count = fewest_positives(target, QBCB.confidence) if target < 1 else len(topic)
        return sample_until_found(topic, random_order(self, topic, target, self.seed), count)

    def checkpoints(self, pool: Pool) -> Ints:
        return batch_ends(pool, self.initial_documents, self.batch_size)

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        positions = positive_positions(seen.pool)
        rank = max(int(ceil(target.item() * len(positions))), 1)
        reviewed, verdict = countdown(seen, positions, rank, self.facts.stops_when)
        return {
            'positive_controls': len(positions),
            'positive_controls_reviewed': reviewed,
            'required_control_rank': rank,
            'estimated_recall': reviewed / len(positions),
            **verdict,
        }
