"""A ranking's order, and how its length must relate to the size of its collection."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ..stats.arrays import Array, Ints
from .columns import Rows, as_numbers, as_whole_numbers, group_rows, require_columns, text_ids

IDS = {'qid': '', 'docno': ''}
RANKING = {
    'qid': 'It names the topic; a single review can use any constant.',
    'docno': '',
    'rank': 'It gives the review order; row order is never assumed to be it.',
}
"""The columns of a ranking, each with advice for a frame that lacks it."""


def ranked_rows(frame: pd.DataFrame) -> Iterator[tuple[str, Rows]]:
    """Each qid with its rows in rank order."""
    all_ranks = as_numbers(frame['rank'], 'rank')
    for qid, rows in group_rows(frame['qid']).items():
        ranks = all_ranks[rows]
        if not (ranks[1:] > ranks[:-1]).all():
            order = ranks.argsort()
            ranks = ranks[order]
            tied = ranks[1:][ranks[1:] == ranks[:-1]]
            if len(tied):
                raise ValueError(
                    f'Rank {tied[0]:g} appears more than once in topic {qid!r}, so the review order is unknown. '
                    'Drop repeated rows, and give each document its own rank.'
                )
            rows = order + rows.start if isinstance(rows, slice) else rows[order]
        yield qid, rows


def topic_docnos(frame: pd.DataFrame, name: str, ordered: bool = False) -> Iterator[tuple[str, Rows, Array]]:
    """Each qid with its rows and their ids. If ``ordered``, a ``rank`` column overrides the order of the rows."""
    require_columns(frame, IDS, name)
    docnos = text_ids(frame['docno'], 'docno')
    for qid, rows in ranked_rows(frame) if ordered and 'rank' in frame else group_rows(frame['qid']).items():
        yield qid, rows, docnos[rows]


def ranked_columns(qids: list[str], rankings: list[Array]) -> dict[str, Array]:
    """``qid``, ``docno`` and ``rank`` for each topic's documents in order."""
    lengths = [len(docnos) for docnos in rankings]
    return {
        'qid': np.repeat(np.array(qids, dtype=object), lengths),
        'docno': join_arrays(rankings, object),
        'rank': join_arrays(map(np.arange, lengths), np.int64),
    }


def join_arrays(parts: Iterable[Array], dtype: type) -> Array:
    """The parts end to end. There may be none."""
    return np.concatenate([np.empty(0, dtype), *parts])


def size_column(frame: pd.DataFrame) -> Ints | None:
    """The frame's ``collection_size`` column, if it has one."""
    return as_whole_numbers(frame['collection_size'], 'collection_size') if 'collection_size' in frame else None


def column_size(sizes: Ints, qid: str) -> int:
    """The one value in a topic's rows of the ``collection_size`` column."""
    if (sizes != sizes[0]).any():
        raise ValueError(f'The collection_size column holds more than one value for topic {qid!r}.')
    return check_size(int(sizes[0]), len(sizes), qid)


def check_size(size: int, length: int, qid: str) -> int:
    """Refuse a collection that is smaller than its ranking."""
    if size < length:
        raise ValueError(f'collection_size is {size} for topic {qid!r}, but its ranking holds {length} documents.')
    return size


def is_whole(length: int, size: int | None) -> bool:
    """Whether a ranking of this length holds its whole collection. One that states no size is its own collection."""
    return size is None or length >= size


def require_whole(
    qid: str, length: int, size: int | None, reason: str, advice: str = 'Put tar.Complete(dataset) before the rule.'
) -> None:
    """Refuse a ranking that leaves documents out. ``reason`` is a clause that says who needs them all."""
    if not is_whole(length, size):
        raise ValueError(f'{reason}, but topic {qid!r} ranks only {length} of its {size} documents. {advice}')
