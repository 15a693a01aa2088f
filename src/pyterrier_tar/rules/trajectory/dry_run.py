"""Rules that wait for a run of irrelevant documents."""

import dataclasses
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd

from ...pools.columns import group_rows, text_ids
from ...replay import ARRAY_BLOCK, Array, Facts, Floats, Ints, Judgement, Pool, Seen, StoppingRule, grid
from ...replay.parameters import COUNT, Count, CountByTopic, Fraction, Frame, Number, PerTopic, Share, Size, for_topic
from ...stats.exact import ceil


class ConsecutiveIrrelevant(StoppingRule):
    """Stops after a run of irrelevant documents, whether or not anything relevant has been found.

    Parameters
    ----------
    count : int
        The length of the run.
    initial_documents : int
        The number of documents reviewed before the first checkpoint. They count in the run.
    fraction : float, optional
        The length of the run as a share of the collection, rounded up, in place of ``count``.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.ConsecutiveIrrelevant(50).stop_report(reviews)['stop'].tolist()
    [752, 289, 12, 50]
    """

    count: Count = 100
    initial_documents: Count = 1
    _: dataclasses.KW_ONLY
    fraction: Fraction | None = None
    collection_size: Size = None

    block = ARRAY_BLOCK
    facts = Facts(
        'trajectory',
        'heuristic',
        'the run of irrelevant documents is long enough',
        'r_n = r_(n - window_size)',
        source='Common practice; Oliveira et al. (2026)',
        url='https://doi.org/10.1016/j.ijmedinf.2026.106516',
        statistic=('dry_run', 'window_size'),
    )

    def __post_init__(self) -> None:
        if self.fraction is not None and self.count != ConsecutiveIrrelevant.count:
            raise ValueError('ConsecutiveIrrelevant takes a count or a fraction, not both.')

    def checkpoints(self, pool: Pool) -> Ints:
        return grid(pool.length, max(self._window(pool), self.initial_documents))

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        return _dry_run_columns(seen, self._window(seen.pool))

    def _window(self, pool: Pool) -> int:
        return self.count if self.fraction is None else max(int(ceil(self.fraction * pool.size)), 1)


class SAFE(StoppingRule):
    """The stopping test of the SAFE procedure's second phase: key papers, a minimum depth and a run of irrelevant ones.

    The trajectory is that phase alone, so the first phase's sample is not charged. The minimum depth is twice the
    estimated number of relevant documents, rounded up, or ``min_fraction`` of the collection if that is more.

    Parameters
    ----------
    initial_relevant : int or mapping, optional
        The relevant documents in the first phase's random sample, as one number or one for each qid.
    key_papers : DataFrame, optional
        The ``qid`` and ``docno`` of the papers that must be found; an unranked or irrelevant one blocks the stop. Every
        topic needs a row. Leave ``docno`` empty for a topic that has no key paper.
    min_fraction : float
        The least share of the collection to review.
    consecutive : int
        The length of the run of irrelevant documents.
    initial_reviewed : int or mapping, optional
        The size of the first phase's sample.
    estimated_relevant : float or mapping, optional
        The estimated number of relevant documents, in place of ``initial_relevant`` and ``initial_reviewed``.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.SAFE(estimated_relevant=100).stop_report(reviews)['stop'].tolist()
    [752, 289, 12, 200]
    """

    initial_relevant: CountByTopic | None = None
    key_papers: Annotated[pd.DataFrame, Frame('qid', 'docno')] | None = None
    min_fraction: Share = 0.1
    consecutive: Count = 50
    collection_size: Size = None
    _: dataclasses.KW_ONLY
    initial_reviewed: Annotated[int | dict, PerTopic(COUNT)] | None = None
    estimated_relevant: Annotated[float | dict, PerTopic(Number(0))] | None = None

    block = ARRAY_BLOCK
    facts = Facts(
        'trajectory',
        'heuristic',
        'the key papers are found, the minimum depth is reviewed, and the latest documents are all irrelevant',
        'n >= max(2 R_estimate, min_fraction N) and r_n = r_(n - consecutive) and every key paper is found',
        source='Boetje and van de Schoot (2024)',
        url='https://doi.org/10.1186/s13643-024-02502-7',
        statistic=('dry_run', 'window_size'),
    )

    def __post_init__(self) -> None:
        given = [value is not None for value in (self.initial_relevant, self.initial_reviewed, self.estimated_relevant)]
        if given not in ([True, True, False], [False, False, True]):
            raise ValueError(
                'SAFE takes either estimated_relevant, or both initial_relevant and initial_reviewed (the size of the '
                'sample in which they were found).'
            )

    def checkpoints(self, pool: Pool) -> Ints:
        return grid(pool.length, self._minimum_depth(pool))

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        keys = seen.pool.once('key positions', lambda: self._key_positions(seen.pool))
        found = np.intersect1d(keys, seen.hits).searchsorted(seen.n, 'right') if len(keys) else 0
        dry_run = _dry_run_columns(seen, self.consecutive)
        return {
            'minimum_review_depth': seen.schedule[0],
            'key_papers_required': len(keys),
            'key_papers_seen': found,
            'all_key_papers_seen': found == len(keys),
            **dry_run,
            'fired': dry_run['fired'] & (found == len(keys)),
        }

    def _minimum_depth(self, pool: Pool) -> int:
        total = for_topic(self.estimated_relevant, pool.qid, 'estimated_relevant')
        if total is None:
            relevant = for_topic(self.initial_relevant, pool.qid, 'initial_relevant')
            reviewed = for_topic(self.initial_reviewed, pool.qid, 'initial_reviewed')
            if relevant > reviewed:
                raise ValueError(f'initial_relevant ({relevant}) cannot exceed initial_reviewed ({reviewed}).')
            total = pool.size * relevant / reviewed
        return int(ceil(max(2 * total, self.min_fraction * pool.size, self.consecutive)))

    def _key_positions(self, pool: Pool) -> Ints:
        """Where the key papers are ranked, but for those that were known before the review."""
        docnos = for_topic(self._key_docnos, pool.qid, 'key_papers')
        return pool.positions(np.setdiff1d(docnos, pool.prior_docnos)) if len(docnos) else np.arange(0)

    @cached_property
    def _key_docnos(self) -> dict[str, Array] | tuple[()]:
        """The key papers of each topic; or, without ``key_papers``, none for any topic."""
        if self.key_papers is None:
            return ()
        docnos, topics = self.key_papers['docno'], group_rows(self.key_papers['qid'])
        return {qid: pd.unique(text_ids(docnos.iloc[rows].dropna(), 'docno')) for qid, rows in topics.items()}


def _dry_run_columns(seen: Seen, window: int) -> Judgement:
    run = seen.dry_run
    inside = seen.found - seen.found_at(seen.n - window) if seen.explaining else None
    return {'window_size': window, 'relevant_in_window': inside, 'dry_run': run, 'fired': run >= window}
