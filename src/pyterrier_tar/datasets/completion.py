"""Rankings extended to the whole pool of each topic."""

import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyterrier as pt

from ..pools.columns import few, require_columns, text_ids
from ..replay.topic import TRAJECTORY, ranked_rows
from ..stats.arrays import Array, Floats, Ints
from .judgements import Lookup
from .scores import falling_scores

RANKING = {'qid': TRAJECTORY['qid'], 'docno': '', 'rank': TRAJECTORY['rank']}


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


def complete_topics(ranking: pd.DataFrame, pools: Lookup) -> list[Completed]:
    """Drop what is outside each ranked topic's pool, and append the rest of the pool in ``docno`` order."""
    require_columns(ranking, RANKING, 'Completing a ranking')
    docnos, row_numbers = text_ids(ranking['docno'], 'docno'), np.arange(len(ranking))
    topics = []
    for qid, rows in ranked_rows(ranking):
        pool = pools(qid)
        if not pool.whole:
            raise ValueError(
                f'The qrels of topic {qid!r} list only relevant documents, so they do not say what its pool is. '
                'Complete with a dataset, or with a frame of the qid and docno of every candidate.'
            )
        places = pool.places(docnos[rows])
        inside = places >= 0
        unranked = np.ones(len(pool), dtype=bool)
        unranked[places[inside]] = False
        tail = np.array(sorted(pool.docnos[unranked].tolist()), dtype=object)
        kept = row_numbers[rows][inside]
        topics.append(Completed(qid, kept, np.concatenate((docnos[kept], tail)), len(places) - len(kept)))
    return topics


def complete(ranking: pd.DataFrame, pools: Lookup) -> pd.DataFrame:
    """The completed ranking, with its other columns, falling scores and ``collection_size``."""
    topics = complete_topics(ranking, pools)
    if strays := [topic.qid for topic in topics if topic.dropped]:
        warnings.warn(
            f'Dropped {sum(topic.dropped for topic in topics):,} ranked documents that are outside the pools of '
            f'{few(strays)}. tar.Complete(dataset).report(ranking) counts them by topic.',
            stacklevel=3,
        )
    sizes = np.array([len(topic.docnos) for topic in topics], dtype=np.int64)
    columns = ranked_columns([topic.qid for topic in topics], [topic.docnos for topic in topics])
    rows = _join((np.concatenate((topic.rows, np.full(topic.appended, -1))) for topic in topics), np.int64)
    first_rows = rows[np.arange(len(rows)) - columns['rank']]
    columns |= {'collection_size': np.repeat(sizes, sizes)} | _score_columns(ranking, topics, rows, columns['rank'])
    per_topic = pt.model.query_columns(ranking)
    for name in ranking.columns:
        if name not in columns:
            columns[name] = ranking[name].array.take(first_rows if name in per_topic else rows, allow_fill=True)
    return pd.DataFrame(columns)


def ranked_columns(qids: list[str], rankings: list[Array]) -> dict[str, Array]:
    """``qid``, ``docno`` and ``rank`` for each topic's documents in order."""
    sizes = [len(docnos) for docnos in rankings]
    return {
        'qid': np.repeat(np.array(qids, dtype=object), sizes),
        'docno': _join(rankings, object),
        'rank': _join(map(np.arange, sizes), np.int64),
    }


def _score_columns(ranking: pd.DataFrame, topics: list[Completed], rows: Ints, ranks: Ints) -> dict[str, Array]:
    given = _numbers(ranking, 'score')
    scored = [falling_scores(given[topic.rows], len(topic.docnos)) for topic in topics]
    imputed = ranks >= np.repeat([kept for _, kept in scored], [len(scores) for scores, _ in scored])
    if 'score_imputed' in ranking.columns:  # completed before: placeholders do not become genuine
        imputed |= _numbers(ranking, 'score_imputed')[rows] != 0
    columns = {'score': _join((scores for scores, _ in scored), float), 'score_imputed': imputed}
    if 'original_score' not in ranking.columns:
        columns['original_score'] = np.where(rows < 0, np.nan, given[rows])
    return columns


def _numbers(frame: pd.DataFrame, name: str) -> Floats:
    if name not in frame.columns:
        return np.full(len(frame), np.nan)
    try:
        return frame[name].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f'{name} must be a number or missing in every row: {error}.') from None


def _join(parts: Iterable[Array], dtype: Any) -> Array:
    return np.concatenate([np.empty(0, dtype), *parts])
