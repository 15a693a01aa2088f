"""Rules that wait for a run of irrelevant documents."""

import dataclasses
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd

from ...pools.columns import group_rows, require_columns, text_ids
from ...replay.facts import Facts
from ...replay.parameters import COUNT, NATURAL, TARGET, Count, Number, OrNone, PerTopic, Share, Size, for_topic
from ...replay.rule import ARRAYS, Judgement, StoppingRule
from ...replay.schedules import grid
from ...replay.views import Pool, Seen
from ...stats.arrays import Array, Floats, Ints
from ...stats.exact import ceil


class ConsecutiveIrrelevant(StoppingRule):
    """Waits for ``count`` irrelevant documents in a row, or for ``fraction`` of the collection (rounded up) if given.

    ``initial_documents`` delays the first check, but those documents count in the run. Nothing relevant need be found.
    """

    count: Count = 100
    initial_documents: Count = 1
    _: dataclasses.KW_ONLY
    fraction: Annotated[float | None, OrNone(TARGET)] = None
    collection_size: Size = None

    block = ARRAYS
    facts = Facts(
        'trajectory',
        'heuristic',
        'the run of irrelevant documents is long enough',
        'r_n = r_(n - window_size)',
        'Common practice; Oliveira et al. (2026)',
        'https://doi.org/10.1016/j.ijmedinf.2026.106516',
        statistic=('dry_run', 'window_size'),
    )

    def __post_init__(self) -> None:
        if self.fraction is not None and self.count != ConsecutiveIrrelevant.count:
            raise ValueError('ConsecutiveIrrelevant takes a count or a fraction, not both.')

    def checkpoints(self, pool: Pool) -> Ints:
        return grid(pool.length, max(self._window(pool), self.initial_documents))

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        return _window_columns(seen, self._window(seen.pool))

    def _window(self, pool: Pool) -> int:
        return self.count if self.fraction is None else max(int(ceil(self.fraction * pool.size)), 1)


class SAFE(StoppingRule):
    """Phase 2 of the SAFE procedure. The trajectory is that phase alone, so the first phase's sample is not charged.

    Give the relevant total as ``estimated_relevant``, or as ``initial_relevant`` among ``initial_reviewed`` sampled
    documents. ``key_papers`` is a frame of ``qid`` and ``docno``; one that is unranked or irrelevant blocks the stop.
    """

    initial_relevant: Annotated[int | dict | None, OrNone(PerTopic(NATURAL))] = None
    key_papers: pd.DataFrame | None = None
    min_fraction: Share = 0.1
    consecutive: Count = 50
    collection_size: Size = None
    _: dataclasses.KW_ONLY
    initial_reviewed: Annotated[int | dict | None, OrNone(PerTopic(COUNT))] = None
    estimated_relevant: Annotated[float | dict | None, OrNone(PerTopic(Number(0)))] = None

    block = ARRAYS
    facts = Facts(
        'trajectory',
        'heuristic',
        'the key papers are found, the minimum depth is reviewed, and the latest documents are all irrelevant',
        'n >= max(2 R_estimate, min_fraction N) and r_n = r_(n - consecutive) and every key paper is found',
        'Boetje and van de Schoot (2024)',
        'https://doi.org/10.1186/s13643-024-02502-7',
        statistic=('dry_run', 'window_size'),
    )

    def __post_init__(self) -> None:
        given = [value is not None for value in (self.initial_relevant, self.initial_reviewed, self.estimated_relevant)]
        if given not in ([True, True, False], [False, False, True]):
            raise ValueError(
                'SAFE takes either estimated_relevant, or both initial_relevant and initial_reviewed (the size of the '
                'sample in which they were found).'
            )
        if self.key_papers is not None:
            require_columns(self.key_papers, {'qid': '', 'docno': ''}, 'key_papers')

    def checkpoints(self, pool: Pool) -> Ints:
        return grid(pool.length, self._minimum(pool))

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        pool = seen.pool
        keys = pool.once('keys', lambda: pool.positions(self._keys[pool.qid]) if pool.qid in self._keys else seen.n[:0])
        found = np.intersect1d(keys, seen.hits).searchsorted(seen.n, 'right') if len(keys) else 0
        window = _window_columns(seen, self.consecutive)
        return {
            'minimum_review_depth': seen.schedule[0],
            'key_papers_required': len(keys),
            'key_papers_seen': found,
            'all_key_papers_seen': found == len(keys),
            **window,
            'fired': window['fired'] & (found == len(keys)),
        }

    def _minimum(self, pool: Pool) -> int:
        total = for_topic(self.estimated_relevant, pool.qid, 'estimated_relevant')
        if total is None:
            relevant = for_topic(self.initial_relevant, pool.qid, 'initial_relevant')
            reviewed = for_topic(self.initial_reviewed, pool.qid, 'initial_reviewed')
            if relevant > reviewed:
                raise ValueError(f'initial_relevant ({relevant}) cannot exceed initial_reviewed ({reviewed}).')
            total = pool.size * relevant / reviewed
        return int(ceil(max(2 * total, self.min_fraction * pool.size, self.consecutive)))

    @cached_property
    def _keys(self) -> dict[str, Array]:
        if self.key_papers is None:
            return {}
        docnos = text_ids(self.key_papers['docno'], 'docno')
        return {qid: pd.unique(docnos[rows]) for qid, rows in group_rows(self.key_papers['qid']).items()}


def _window_columns(seen: Seen, window: int) -> Judgement:
    run = seen.dry_run
    inside = seen.found - seen.found_at(seen.n - window) if seen.explaining else None
    return {'window_size': window, 'relevant_in_window': inside, 'dry_run': run, 'fired': run >= window}
