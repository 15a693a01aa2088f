"""Cormack and Grossman's S-CAL: a cutoff chosen from a stratified sample that is labelled first."""

import numpy as np
import pandas as pd

from ...pools.columns import as_labels, as_numbers, text_ids
from ...pools.rankings import require_whole
from ...replay import ARRAY_BLOCK, Facts, Input, Judgement, Pool, Sample, Seen, StoppingRule, Topic, round_ends
from ...replay.parameters import Column, Count, Positive, Target
from ...replay.rule import Trajectories
from ...stats.arrays import Floats, Ints
from ...stats.exact import at_least
from ..control.controls import sample_of
from ..records import ROUND
from ..sources import CORMACK_GROSSMAN_SCAL

ADVICE = "It is the sampled share of a document's stratum. The 'cal-scal' ranker, tar.StratifiedCAL, records it."


class SCAL(StoppingRule):
    """Labels a stratified sample first, and cuts the ranking where it estimates that the target is reached.

    The whole sample is charged. Rows come in stratum order, and are all in the sample unless an ``in_sample`` column
    says which are, as ``StratifiedCAL`` records it. The cutoff is a union of strata, not a threshold on a score.

    Parameters
    ----------
    probability_column : str
        The column with each document's chance of being in the sample.
    prevalence_factor : float
        The estimated total is multiplied by this. No target above its inverse can fire.
    stratum_column : str, optional
        The column that names each document's stratum; checks are then at the ends of strata. Without it they are at the
        ends of rounds if there is an ``in_sample`` column, and otherwise after every batch.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews().assign(inclusion_probability=0.5)
    >>> tar.SCAL(0.8).stop_report(reviews)['stop'].tolist()
    [500, 300, 12, 300]
    """

    target_recall: Target
    batch_size: Count = 100
    initial_documents: Count = 100
    probability_column: Column = 'inclusion_probability'
    prevalence_factor: Positive = 1.05
    stratum_column: Column | None = None

    block = ARRAY_BLOCK
    inputs = (
        Input('probability', ADVICE, 'probability_column', ahead=True),
        Input('stratum', "It names each document's stratum.", 'stratum_column', ahead=True),
        Input('in_sample', '', ahead=True, optional=True),
        ROUND,
    )
    facts = Facts(
        'estimation',
        'estimator',
        'the estimate above the cutoff reaches the target share of the estimated total',
        'R_n = sum(y_i / pi_i, sampled i <= n); R_N > 0 and R_n >= target prevalence_factor R_N',
        assumption='Each stratum was sampled at random with the recorded probability.',
        statistic=('estimated_relevant_to_cutoff', 'required_estimate'),
        **CORMACK_GROSSMAN_SCAL,
    )

    def control_documents(self, inp: Trajectories) -> pd.DataFrame:
        """The sample, which is screened wherever the cutoff falls.

        Parameters
        ----------
        inp : DataFrame
            The labelled rankings.

        Returns
        -------
        DataFrame
            The ``qid`` and ``docno`` of each sampled document.
        """
        replay = self.replay(inp)
        return replay.rows([self.sample(topic, 1).positions - 1 for topic in replay.topics])[['qid', 'docno']]

    def sample(self, topic: Topic, target: float) -> Sample:
        marks = topic.columns.get('in_sample')
        rows = np.arange(len(topic)) if marks is None else as_labels(marks, 'in_sample').nonzero()[0]
        return Sample(rows + 1, topic.labels[rows])

    def checkpoints(self, pool: Pool) -> Ints:
        pool.once('estimates', lambda: self._estimates(pool))  # A bad design is refused even if no check is reached.
        if self.stratum_column is not None:
            return self._stratum_ends(pool, self.stratum_column)
        return round_ends(pool) if pool.has('in_sample') else super().checkpoints(pool)

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        hits, running = seen.pool.once('estimates', lambda: self._estimates(seen.pool))
        estimate, total = running[hits.searchsorted(seen.n, 'right')], running[-1]
        required = target * self.prevalence_factor * total
        return {
            'estimated_relevant_to_cutoff': estimate,
            'estimated_total_relevant': total,
            'required_estimate': required,
            'label_scope': 'whole sample',
            'fired': (total > 0) & at_least(estimate, required),
        }

    def _estimates(self, pool: Pool) -> tuple[Ints, Floats]:
        """The positions of the sample's relevant documents, and the estimate before the first and after each."""
        name, sample = self.probability_column, sample_of(pool)
        inclusion = as_numbers(pool.column('probability')[sample.positions - 1], name)
        if not 0 < inclusion.min(initial=1) <= inclusion.max(initial=1) <= 1:
            raise ValueError(f'{name} must be above 0 and at most 1 in topic {pool.qid!r}. {ADVICE}')
        if pool.truncated and pool.has('in_sample'):
            require_whole(pool.qid, pool.length, pool.size, 'SCAL needs every stratum', 'Do not cut its ranking.')
        return sample.positions[sample.labels], np.concatenate(([0], (1 / inclusion[sample.labels]).cumsum()))

    @staticmethod
    def _stratum_ends(pool: Pool, name: str) -> Ints:
        strata = text_ids(pool.column('stratum'), name)
        ends = np.append((strata[1:] != strata[:-1]).nonzero()[0] + 1, pool.length)
        if len(set(strata[ends - 1])) < len(ends):
            raise ValueError(f'The rows of each {name} must be together in topic {pool.qid!r}, in the order selected.')
        return ends
