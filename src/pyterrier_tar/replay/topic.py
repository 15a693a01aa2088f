"""One topic's review as validated arrays, and the single pass that makes them from a frame."""

import dataclasses
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..pools.columns import (
    as_labels,
    as_numbers,
    as_whole_numbers,
    group_rows,
    keyed_ids,
    require_columns,
    require_distinct,
    text_ids,
)
from ..stats.arrays import Array, Bools, Ints

TRAJECTORY = {
    'qid': 'It names the topic; a single review can use any constant.',
    'rank': 'It gives the review order; row order is never assumed to be it.',
    'label': 'Put tar.Label(dataset) before the rule.',
}


class TextIds:
    """A field of ids that become text when first read, since most rules never read them."""

    def __get__(self, topic: Any, owner: Any = None) -> Any:
        ids = None if topic is None else vars(topic)['_ids']
        if ids is not None and ids.dtype != object:
            ids = vars(topic)['_ids'] = text_ids(ids, 'docno')
        return ids

    def __set__(self, topic: Any, ids: Any) -> None:
        vars(topic)['_ids'] = ids


@dataclasses.dataclass(eq=False)
class Topic:
    """A labelled ranking in review order. Positions count from 1.

    ``collection_size`` and ``relevant_total`` describe the whole pool, when known. ``rows`` locates the documents in
    the frame that they came from. ``memo`` keeps derived values that several replays share.
    """

    qid: str
    labels: Bools
    docnos: TextIds = TextIds()
    columns: dict[str, Array] = dataclasses.field(default_factory=dict)
    collection_size: int | None = None
    relevant_total: int | None = None
    rows: slice | Ints | None = None
    memo: dict[Any, Any] = dataclasses.field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def hits(self) -> Ints:
        """The positions of the relevant documents."""
        return self.labels.nonzero()[0] + 1

    def found(self, depth: Any) -> Any:
        """How many relevant documents lie within ``depth``."""
        return self.hits.searchsorted(depth, 'right')

    def positions(self, docnos: Array) -> Ints:
        """The position of each text id, or 0 for one that is not ranked."""
        if self.docnos is None:
            raise ValueError(f"Topic {self.qid!r} needs a 'docno' column, to match its documents with another frame's.")
        places = dict.fromkeys(docnos.tolist(), 0)  # these are usually few, and the ranking long
        rows = np.fromiter(map(places.__contains__, self.docnos), bool, len(self)).nonzero()[0]
        places.update(zip(self.docnos[rows].tolist(), (rows + 1).tolist(), strict=True))
        return np.fromiter(map(places.get, docnos), np.int64, len(docnos))

    def frame(self) -> pd.DataFrame:
        """The topic as a trajectory, ranked from 0."""
        optional = {'docno': self.docnos, 'collection_size': self.collection_size}
        known = {name: values for name, values in optional.items() if values is not None}
        extra = {name: list(values) if values.ndim > 1 else values for name, values in self.columns.items()}
        ranked = {'rank': np.arange(len(self)), 'label': self.labels.astype(np.int64)}
        return pd.DataFrame({'qid': self.qid, **known, **ranked, **extra})


def ranked_rows(frame: pd.DataFrame) -> Iterator[tuple[str, slice | Ints]]:
    """Each qid with its rows in rank order."""
    ranks = as_numbers(frame['rank'], 'rank')
    for qid, rows in group_rows(frame['qid']).items():
        own = ranks[rows]
        if not (own[1:] > own[:-1]).all():
            order = own.argsort()
            own = own[order]
            tied = own[1:][own[1:] == own[:-1]]
            if len(tied):
                raise ValueError(
                    f'Rank {tied[0]:g} appears more than once in topic {qid!r}, so the review order is unknown. '
                    'Drop repeated rows, and give each document its own rank.'
                )
            rows = order + rows.start if isinstance(rows, slice) else rows[order]
        yield qid, rows


def read_topics(frame: pd.DataFrame, columns: Iterable[str] | None = None) -> list[Topic]:
    """Validate a trajectory and split it by topic, keeping the named extra ``columns`` (default: all)."""
    require_columns(frame, TRAJECTORY, 'A trajectory')
    if not len(frame):
        return []
    present = frame.columns
    if columns is None:
        columns = [name for name in present if name not in (*TRAJECTORY, 'docno', 'collection_size')]
    extra = {name: np.asarray(frame[name].array) for name in columns if name in present}
    labels = as_labels(frame['label'])
    docnos, keys = keyed_ids(frame['docno'], 'docno') if 'docno' in present else (None, None)
    sizes = as_whole_numbers(frame['collection_size'], 'collection_size') if 'collection_size' in present else None
    topics = []
    for qid, rows in ranked_rows(frame):
        topic = Topic(qid, labels[rows], columns={name: values[rows] for name, values in extra.items()}, rows=rows)
        if docnos is not None:
            topic.docnos = own = docnos[rows]
            require_distinct(own, qid, keys=own if keys is None else keys[rows])
        if sizes is not None:
            topic.collection_size = column_size(sizes[rows], qid)
        topics.append(topic)
    return topics


def column_size(sizes: Ints, qid: str) -> int:
    """The one value in a topic's ``collection_size`` column."""
    if (sizes != sizes[0]).any():
        raise ValueError(f'The collection_size column holds more than one value for topic {qid!r}.')
    return check_size(int(sizes[0]), len(sizes), qid)


def check_size(size: int, length: int, qid: str) -> int:
    """Refuse a collection that is smaller than its ranking."""
    if size < length:
        raise ValueError(f'collection_size is {size} for topic {qid!r}, but its ranking holds {length} documents.')
    return size
