"""Rankings extended to the whole pool of each topic."""

import dataclasses
import warnings
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
import pyterrier as pt

from ..stats.arrays import Array, Floats, Ints
from ..stats.seeds import keyed_rng
from .columns import quote_some, require_columns, text_ids
from .judgements import Coverage, Judgements, Lookup, Match
from .rankings import RANKING, join_arrays, ranked_columns, ranked_rows
from .scores import falling_scores

Tail = Literal['random', 'docno']
Unjudged = Literal['auto', 'irrelevant', 'drop']

MAX_STRAYS, MAX_STRAY_SHARE = 10, 0.05
"""A run that leaves its qrels by more than this number and this share of documents suggests pooled qrels."""


class Completed(NamedTuple):
    """One topic: the frame's ``rows`` that are kept, in order, and the ``docnos`` of those and of the tail."""

    qid: str
    rows: Ints
    docnos: Array
    dropped: int

    @property
    def appended(self) -> int:
        """The length of the tail."""
        return len(self.docnos) - len(self.rows)


@dataclasses.dataclass(frozen=True)
class Completion:
    """How to extend rankings to their pools. ``tar.Complete`` documents the settings."""

    tail: Tail = 'random'
    seed: int = 0
    unjudged: Unjudged = 'auto'

    def __post_init__(self) -> None:
        for name, choices in ('tail', get_args(Tail)), ('unjudged', get_args(Unjudged)):
            if getattr(self, name) not in choices:
                raise ValueError(f'{name} must be one of {quote_some(choices)}, not {getattr(self, name)!r}.')

    def topics(self, ranking: pd.DataFrame, pools: Lookup) -> list[Completed]:
        """What is kept, dropped and appended in each ranked topic."""
        require_columns(ranking, RANKING, 'Completing a ranking')
        docnos, row_numbers = text_ids(ranking['docno'], 'docno'), np.arange(len(ranking))
        topics = []
        for qid, rows in ranked_rows(ranking):
            match = self._match(pools(qid), docnos[rows])
            kept = row_numbers[rows][match.places >= 0]
            topics.append(Completed(qid, kept, np.concatenate((docnos[kept], self._tail(match))), match.unjudged))
        return topics

    def frame(self, ranking: pd.DataFrame, pools: Lookup) -> pd.DataFrame:
        """The completed ranking, with its other columns, falling scores, ``collection_size`` and ``appended``."""
        topics = self.topics(ranking, pools)
        if self.unjudged == 'auto':
            _check_dropped(topics, pools)
        sizes = np.array([len(topic.docnos) for topic in topics], dtype=np.int64)
        columns = ranked_columns([topic.qid for topic in topics], [topic.docnos for topic in topics])
        # Each output row's place in ``ranking``, or -1 for one that is appended.
        rows = join_arrays((np.append(topic.rows, np.full(topic.appended, -1)) for topic in topics), np.int64)
        columns['collection_size'] = np.repeat(sizes, sizes)
        columns['appended'] = (rows < 0) | _marked_before(ranking, 'appended', rows)
        columns |= _score_columns(ranking, topics, rows, columns['rank'])
        # An appended row takes its query columns from its topic's first row, and has nothing in the other columns.
        query_columns, first_rows = pt.model.query_columns(ranking), np.repeat(rows[columns['rank'] == 0], sizes)
        for name in ranking.columns:
            if name not in columns:
                columns[name] = ranking[name].array.take(first_rows if name in query_columns else rows, allow_fill=True)
        return pd.DataFrame(columns)

    def _match(self, judgements: Judgements, docnos: Array) -> Match:
        match = judgements.match(docnos)
        if self.unjudged == 'irrelevant':
            return pool_of_run(match).match(docnos)
        if judgements.coverage is Coverage.RELEVANT_ONLY:
            raise ValueError(
                f'The qrels of topic {judgements.qid!r} list only relevant documents, so they do not say what its '
                'pool is. Complete with a dataset, or with a frame of the qid and docno of every candidate; or pass '
                "unjudged='irrelevant' if the run ranks the whole collection."
            )
        return match

    def _tail(self, match: Match) -> Array:
        unranked = np.ones(len(match.judgements), dtype=bool)
        unranked[match.places[match.places >= 0]] = False
        tail = np.array(sorted(match.judgements.docnos[unranked]), dtype=object)
        return tail if self.tail == 'docno' else keyed_rng('tail', match.judgements.qid, self.seed).permutation(tail)


def pool_of_run(match: Match) -> Judgements:
    """The pool in which the unjudged documents of a run count as irrelevant."""
    judgements = match.judgements
    if judgements.coverage is Coverage.RELEVANT_ONLY and match.missed:
        raise ValueError(
            f'The qrels of topic {judgements.qid!r} list only relevant documents, and some are in no run, so its '
            'pool is unknown. Give qrels that list the irrelevant documents too, or a run of the whole collection.'
        )
    return judgements.widened(match.docnos)


def _check_dropped(topics: list[Completed], pools: Lookup) -> None:
    """Warn of documents outside the pools, and refuse so many that the pools are probably not the collection."""
    qids = [topic.qid for topic in topics if topic.dropped]
    dropped, kept = sum(topic.dropped for topic in topics), sum(len(topic.rows) for topic in topics)
    looks_pooled = any(
        topic.dropped > max(MAX_STRAYS, MAX_STRAY_SHARE * len(topic.rows))
        and pools(topic.qid).coverage is Coverage.PRESUMED
        for topic in topics
    )
    if looks_pooled or dropped > kept:
        raise ValueError(
            f'{dropped:,} of the {dropped + kept:,} ranked documents are not in the qrels or pools of '
            f'{quote_some(qids)}, and dropping so many would misstate the collection. If the qrels judge only part of '
            "it, as at TREC, pass unjudged='irrelevant' (--unjudged irrelevant in the command). To drop them all the "
            "same, pass unjudged='drop'."
        )
    if dropped:
        warnings.warn(
            f'Dropped {dropped:,} ranked documents that are outside the pools of {quote_some(qids)}. '
            'tar.Complete(dataset).report(ranking) counts them by topic.',
            stacklevel=4,
        )


def _score_columns(ranking: pd.DataFrame, topics: list[Completed], rows: Ints, ranks: Ints) -> dict[str, Array]:
    given = _numbers(ranking, 'score')
    scored = [falling_scores(given[topic.rows], len(topic.docnos)) for topic in topics]
    imputed = ranks >= np.repeat([genuine for _, genuine in scored], [len(scores) for scores, _ in scored])
    columns = {
        'score': join_arrays((scores for scores, _ in scored), float),
        'score_imputed': imputed | _marked_before(ranking, 'score_imputed', rows),
    }
    if 'original_score' not in ranking.columns:
        columns['original_score'] = np.where(rows < 0, np.nan, given[rows])
    return columns


def _marked_before(ranking: pd.DataFrame, name: str, rows: Ints) -> Array:
    """The marks that an earlier completion left, since completing again must not make padding look genuine."""
    return _numbers(ranking, name)[rows] > 0


def _numbers(frame: pd.DataFrame, name: str) -> Floats:
    if name not in frame.columns:
        return np.full(len(frame), np.nan)
    try:
        return frame[name].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f'{name} must be a number or missing in every row: {error}.') from None
