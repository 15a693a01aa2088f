"""Rules that estimate recall from a model's probabilities: Quant, QuantCI and SALτ."""

import numpy as np

from ...replay.facts import Facts, Input
from ...replay.parameters import Count, NonNegative, Share, Target
from ...replay.rule import ARRAYS, Judgement, StoppingRule
from ...replay.views import Pool, Seen
from ...stats.arrays import Floats, Ints
from ...stats.exact import at_least
from ...stats.quantification import quant_recall, sal_tau
from ..records import (
    ROUND,
    ROUND_SCORES,
    CheckpointFrame,
    Column,
    RecordRule,
    SnapshotFrame,
    Snapshots,
    probabilities,
    require_whole_pool,
)
from ..sources import YANG_LEWIS_FRIEDER
from .fixed_scores import IMPUTED, fixed_scores

ADVICE = "Give calibrated probabilities as a column or as score_snapshots, or use the 'cal' ranker, tar.CAL."
RECALL = 'recall = sum(p_i, i <= n) / sum(p_i)'
ASSUMPTION = 'The probabilities are calibrated.'
STATISTIC = ('recall_lower_bound', 'target_recall')


def recall_columns(recall: Floats, deviation: Floats, nstd: float, target: Floats) -> Judgement:
    """The test that the three rules share."""
    bound = recall - nstd * deviation
    return {
        'estimated_recall': recall,
        'recall_std': deviation,
        'recall_lower_bound': bound,
        'target_recall': target,
        'fired': at_least(bound, target),
    }


class Quant(RecordRule):
    """Takes recall to be the reviewed share of the pool's probability. It reads no labels.

    The probabilities come from ``score_snapshots``; else, unless ``probability_column`` names another column, from
    recorded ``round_scores``; else from that column, whose model must predate the first checkpoint. Each checkpoint
    uses the newest model that existed then. Checks are at ``review_checkpoints``, else each new model, else the grid.
    """

    target_recall: Target
    min_documents: Count = 50
    batch_size: Count = 50
    initial_documents: Count = 50
    probability_column: Column = 'score'
    score_snapshots: SnapshotFrame = None
    review_checkpoints: CheckpointFrame = None

    block = ARRAYS
    inputs = (
        Input('probability', ADVICE, 'probability_column', ahead=True),
        IMPUTED,
        Input('round_scores', ROUND_SCORES.advice, ahead=True, optional=True),
        ROUND,
    )
    facts = Facts(
        'estimation',
        'estimator',
        'the recall estimated from the probabilities reaches the target',
        f'{RECALL}; recall >= target',
        assumption=ASSUMPTION,
        statistic=('estimated_recall', 'target_recall'),
        **YANG_LEWIS_FRIEDER,
    )

    def checkpoints(self, pool: Pool) -> Ints:
        models = self._models(pool)
        require_whole_pool(pool, len(models.scores), self)
        depths = self.given_checkpoints(pool)
        if depths is None:
            depths = models.indices if self._changing(pool) else super().checkpoints(pool)
        return depths[(depths >= self.min_documents) & (models.latest(depths) >= 0)]

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        models = self._models(seen.pool)
        latest = models.latest(seen.n)
        recall, deviation = np.empty((2, len(latest)))
        for model in set(latest.tolist()):
            own = latest == model
            recall[own], deviation[own] = quant_recall(models.scores[:, model], seen.n[own])
        columns = recall_columns(recall, deviation, getattr(self, 'nstd', 0), target)
        return {'score_snapshot': models.indices[latest], **columns}

    def _changing(self, pool: Pool) -> bool:
        return self.score_snapshots is not None or (self.probability_column == 'score' and pool.has('round_scores'))

    def _models(self, pool: Pool) -> Snapshots:
        return self.snapshots(pool) if self._changing(pool) else pool.once('fixed', lambda: self._fixed_model(pool))

    def _fixed_model(self, pool: Pool) -> Snapshots:
        name = self.probability_column
        scores = probabilities(fixed_scores(pool, 'probability', name), name, ADVICE)
        return Snapshots(np.zeros(1, dtype=np.int64), scores[:, None])


class Deviations(StoppingRule):
    """Puts ``nstd`` second among the arguments of ``QuantCI``."""

    target_recall: Target
    nstd: NonNegative = 2.0


class QuantCI(Quant, Deviations):
    """``Quant`` less ``nstd`` standard deviations. The variance never falls to zero, so it may never fire."""

    facts = Facts(
        'estimation',
        'estimator',
        'the estimated recall, less nstd standard deviations, reaches the target',
        f'{RECALL}; v_n = sum(p_i (1 - p_i), i <= n); recall - nstd sqrt(recall^2 v_N + v_n) / sum(p_i) >= target',
        assumption=ASSUMPTION,
        statistic=STATISTIC,
        **YANG_LEWIS_FRIEDER,
    )


class SALTau(RecordRule):
    """``Quant`` after correcting the probabilities for the prevalence that active learning inflates.

    The correction is trusted as far as two consecutive models agree on the batch between them, and is dropped if it
    misjudges that batch's prevalence by more than ``alpha``. Checks start at the third model, and none fires
    before a relevant document is found. The authors' CI variant is ``nstd=2``, and their margin variant,
    ``margin=True``, raises a target t to 2t - t².
    """

    target_recall: Target
    nstd: NonNegative = 0.0
    margin: bool = False
    alpha: Share = 0.3
    min_documents: Count = 200
    score_snapshots: SnapshotFrame = None

    inputs = (ROUND_SCORES, ROUND)
    facts = Facts(
        'estimation',
        'estimator',
        'the recall estimated from prevalence-corrected probabilities reaches the target',
        f'p = SLD(previous scores, trust = cosine of two models on the batch); {RECALL}; recall - nstd sd >= target',
        'Molinari and Esuli (2024)',
        'https://github.com/levnikmyskin/salt',
        'The probabilities are calibrated but for a shift in prevalence.',
        STATISTIC,
    )

    def checkpoints(self, pool: Pool) -> Ints:
        models = self.snapshots(pool)
        require_whole_pool(pool, len(models.scores), self)
        return models.indices[2:][models.indices[2:] >= self.min_documents]

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        models = self.snapshots(seen.pool)
        model = models.latest(seen.last)
        start = int(models.indices[model - 1])
        before, after = models.scores[:, model - 1], models.scores[:, model]
        scores, trust, error = sal_tau(before, after, start, seen.labels[start:], self.alpha)
        aim = target * (2 - target) if self.margin else target
        columns = recall_columns(*quant_recall(scores, seen.n), self.nstd, aim)
        fired = columns['fired'] & (seen.found > 0)  # with nothing found, the correction can take every score to 0
        return {'trust': trust, 'batch_error': error, 'corrected': error <= self.alpha, **columns, 'fired': fired}
