"""The target method: sample some relevant documents, then review until all of them turn up again."""

import dataclasses

import numpy as np
import pandas as pd

from ...replay import Facts, Floats, Ints, Judgement, Natural, Pool, Probability, Sample, Seen, Topic, ending_at
from ...replay.parameters import PROBABILITY
from ...stats.controls import target_set_size
from ..sources import CORMACK_GROSSMAN, STEVENSON_BIN_HEZAM
from .base import ControlRule
from .controls import random_order, sample_of, sample_until_found
from .countdown import UNIFORM_SAMPLE, countdown, positive_positions

MAX_SORTED_BY_CHANCE = 9
"""More positive controls than this are drawn in rank order less than once in three million samples."""


class TargetRecapture(ControlRule):
    """Certifies recall by reviewing until the first ``target_size`` positive controls drawn have all turned up again.

    The order drawn is the ``sample_order`` column of ``control``, or else its row order. If the rule draws its own
    sample, it screens documents in a random order until it has that many positives.

    Parameters
    ----------
    confidence : float
        The least share of all samples for which the prefix reaches the target.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.TargetRecapture(None, 0.8).stop_report(reviews)['stop'].tolist()
    [2319, 510, 12, 300]
    """

    control: pd.DataFrame | None
    target_recall: Probability
    confidence: Probability = 0.95
    _: dataclasses.KW_ONLY
    seed: Natural = 0

    facts = Facts(
        'control',
        'certificate',
        'every sampled target has been reviewed',
        'k = ceil(-ln(1 - confidence) / (1 - target)); the first k positive controls drawn are all in the prefix',
        assumption=UNIFORM_SAMPLE,
        statistic=('targets_reviewed', 'targets_required'),
        **CORMACK_GROSSMAN,
    )

    @property
    def target_size(self) -> int:
        """How many positive controls the rule's own target needs."""
        return self._size(self.target_recall)

    def sample(self, topic: Topic, target: float) -> Sample:
        sample, size = super().sample(topic, target), self._size(target)
        if self.control is not None and 'sample_order' not in self.control:
            found = sample.positions[sample.labels]
            if len(found) > max(size, MAX_SORTED_BY_CHANCE) and (found[1:] > found[:-1]).all():
                raise ValueError(
                    f'The controls of topic {topic.qid!r} are listed in rank order, which would make the easiest of '
                    'them the targets. Keep the sample_order column from tar.sample_control, or shuffle the rows.'
                )
        return dataclasses.replace(sample, notes={'targets': size})

    def _draw(self, topic: Topic, target: float) -> Sample:
        return sample_until_found(topic, random_order(self, topic, target, self.seed), self._size(target))

    def checkpoints(self, pool: Pool) -> Ints:
        positions = positive_positions(pool, sample_of(pool).notes['targets'])
        return ending_at(positions[positions > 0], pool.length)

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        size = self._size(target.item())
        positions = positive_positions(seen.pool, size)
        reviewed, verdict = countdown(seen, positions, size, self.facts.stops_when)
        return {
            'target_positive_count': size,
            'target_control_positions': np.fromiter([tuple(positions.tolist())], dtype=object),
            'targets_reviewed': reviewed,
            'targets_required': size,
            **verdict,
        }

    def _size(self, target: float) -> int:
        return target_set_size(PROBABILITY.check('target_recall', target), self.confidence)


class TMAdapted(TargetRecapture):
    """``TargetRecapture``, under the name that the point-process literature gives it.

    Examples
    --------
    >>> tar.TMAdapted(None, 0.9).target_size
    30
    """

    facts = dataclasses.replace(TargetRecapture.facts, **STEVENSON_BIN_HEZAM)
