"""Rules that estimate recall from a model's probabilities: Quant, QuantCI and SALτ."""

import dataclasses

import numpy as np

from ...replay import ARRAY_BLOCK, Facts, Floats, Input, Ints, Judgement, Pool, Seen
from ...replay.parameters import Column, Count, NonNegative, Share, Target
from ...stats.exact import at_least
from ...stats.quantification import quant_recall, sal_tau
from ..records import ROUND, ROUND_SCORES, as_probabilities
from ..snapshots import CheckpointFrame, RecordRule, SnapshotFrame, Snapshots, require_whole_pool
from ..sources import YANG_LEWIS_FRIEDER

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


class QuantCI(RecordRule):
    """``Quant`` less ``nstd`` standard deviations.

    The variance is TARexp's, which never falls to zero. On a pool of a few thousand the rule often never fires.

    Parameters
    ----------
    nstd : float
        The number of standard deviations to subtract from the estimated recall.
    min_documents : int
        No checkpoint comes before this depth.
    probability_column : str
        The column with the probabilities of one fixed model, which must predate the first checkpoint. A
        ``round_scores`` column is preferred to ``score``, but not to a column that you name.
    review_checkpoints : DataFrame, optional
        The ``qid`` and ``index`` (depth) of each checkpoint. By default a changing model is checked at each snapshot,
        and a fixed one after every batch.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.QuantCI(0.8).stop_report(reviews)['stop'].tolist()
    [700, 550, 12, 300]
    """

    target_recall: Target
    nstd: NonNegative = 2.0
    min_documents: Count = 50
    batch_size: Count = 50
    initial_documents: Count = 50
    probability_column: Column = 'score'
    score_snapshots: SnapshotFrame | None = None
    review_checkpoints: CheckpointFrame | None = None

    block = ARRAY_BLOCK
    inputs = (
        Input('probability', ADVICE, 'probability_column', ahead=True),
        Input('round_scores', ROUND_SCORES.advice, ahead=True, optional=True),
        ROUND,
    )
    facts = Facts(
        'estimation',
        'estimator',
        'the estimated recall, less nstd standard deviations, reaches the target',
        f'{RECALL}; v_n = sum(p_i (1 - p_i), i <= n); recall - nstd sqrt(recall^2 v_N + v_n) / sum(p_i) >= target',
        assumption=ASSUMPTION,
        statistic=STATISTIC,
        **YANG_LEWIS_FRIEDER,
    )

    def checkpoints(self, pool: Pool) -> Ints:
        models = self._snapshots(pool) if self._model_changes(pool) else self._fixed_model(pool)
        require_whole_pool(pool, len(models.scores), self)
        depths = self._given_checkpoints(pool)
        if depths is None:
            depths = models.indices if self._model_changes(pool) else super().checkpoints(pool)
        return depths[(depths >= self.min_documents) & (models.latest(depths) >= 0)]

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        models = self._snapshots(seen) if self._model_changes(seen.pool) else self._fixed_model(seen.pool)
        latest = models.latest(seen.n)
        recall, deviation = np.empty((2, len(latest)))
        for model in set(latest.tolist()):
            uses_model = latest == model
            recall[uses_model], deviation[uses_model] = quant_recall(models.scores[:, model], seen.n[uses_model])
        columns = recall_columns(recall, deviation, self.nstd, target)
        return {'score_snapshot': models.indices[latest], **columns}

    def _model_changes(self, pool: Pool) -> bool:
        return self.score_snapshots is not None or (self.probability_column == 'score' and pool.has('round_scores'))

    def _fixed_model(self, pool: Pool) -> Snapshots:
        """The probability column, as one model that existed from the start."""
        name = f'{self.probability_column} of topic {pool.qid!r}'
        scores = pool.once('probabilities', lambda: as_probabilities(pool.column('probability'), name, ADVICE))
        return Snapshots(np.zeros(1, dtype=np.int64), scores[:, None])


class Quant(QuantCI):
    """Takes recall to be the reviewed share of the probability of relevance that a model gives the whole pool.

    It reads no labels. Each checkpoint uses the newest model that existed then.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.Quant(0.9).stop_report(reviews)['stop'].tolist()
    [550, 350, 12, 150]
    """

    nstd: NonNegative = dataclasses.field(default=0.0, init=False)

    facts = Facts(
        'estimation',
        'estimator',
        'the recall estimated from the probabilities reaches the target',
        f'{RECALL}; recall >= target',
        assumption=ASSUMPTION,
        statistic=('estimated_recall', 'target_recall'),
        **YANG_LEWIS_FRIEDER,
    )


class SALTau(RecordRule):
    """``Quant`` after correcting the probabilities for the prevalence that active learning inflates.

    The correction is trusted as far as two consecutive models agree on the batch between them. Checks start at the
    third model, and none fires before a relevant document is found.

    Parameters
    ----------
    nstd : float
        The number of standard deviations to subtract from the estimated recall. The authors' CI variant is 2.
    margin : bool
        Whether to raise a target t to 2t - t², as the authors' margin variant does.
    alpha : float
        The correction is dropped if it misjudges the latest batch's prevalence by more than this.
    min_documents : int
        No checkpoint comes before this depth.

    Examples
    --------
    >>> demo = pt.get_dataset('tar:demo')
    >>> review = (tar.CAL(demo) >> tar.Label(demo))(demo.get_topics().head(1))
    >>> tar.SALTau(0.8).stop_report(review)['fired'].item()
    True
    """

    target_recall: Target
    nstd: NonNegative = 0.0
    margin: bool = False
    alpha: Share = 0.3
    min_documents: Count = 200
    score_snapshots: SnapshotFrame | None = None

    inputs = (ROUND_SCORES, ROUND)
    facts = Facts(
        'estimation',
        'estimator',
        'the recall estimated from prevalence-corrected probabilities reaches the target',
        f'p = SLD(previous scores, trust = cosine of two models on the batch); {RECALL}; '
        'recall - nstd * sd >= target, or target * (2 - target) with the margin',
        source='Molinari and Esuli (2024)',
        url='https://github.com/levnikmyskin/salt',
        assumption='The probabilities are calibrated but for a shift in prevalence.',
        statistic=STATISTIC,
    )

    def checkpoints(self, pool: Pool) -> Ints:
        models = self._snapshots(pool)
        require_whole_pool(pool, len(models.scores), self)
        return models.indices[2:][models.indices[2:] >= self.min_documents]

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        models = self._snapshots(seen)
        model = models.latest(seen.last)
        start = int(models.indices[model - 1])
        before, after = models.scores[:, model - 1], models.scores[:, model]
        scores, trust, error = sal_tau(before, after, start, seen.labels[start:], self.alpha)
        aim = target * (2 - target) if self.margin else target
        columns = recall_columns(*quant_recall(scores, seen.n), self.nstd, aim)
        fired = columns['fired'] & (seen.found > 0)  # with nothing found, the correction can take every score to 0
        return {'trust': trust, 'batch_error': error, 'corrected': error <= self.alpha, **columns, 'fired': fired}
