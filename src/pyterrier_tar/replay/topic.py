"""One topic's review as validated arrays, and the single pass that makes them from a frame."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..pools.columns import as_labels, require_columns, require_distinct, text_ids
from ..pools.rankings import RANKING, column_size, ranked_rows, size_column
from ..stats.arrays import Array, Bools, Ints

TRAJECTORY = {'qid': RANKING['qid'], 'rank': RANKING['rank'], 'label': 'Put tar.Label(dataset) before the rule.'}


class Origin(NamedTuple):
    """How a topic's evidence relates to the ``topic`` that the user gave, which has priors.

    ``positions`` gives each document's place there. The first ``opening`` rows were left out, and the first
    ``in_order`` documents of the evidence keep their order.
    """

    topic: Topic
    positions: Ints
    opening: int
    in_order: int

    def to_ranking(self, depths: Any) -> Any:
        """How many rows of the ranking have been screened at these depths of the evidence."""
        inside = self.positions[np.clip(depths, 1, self.in_order) - 1]
        return np.where(depths > self.in_order, len(self.topic), np.where(depths > 0, inside, self.opening))

    def to_evidence(self, depths: Any) -> Ints:
        """How many documents of the evidence lie within these depths of the ranking."""
        within = self.positions[: self.in_order].searchsorted(depths, 'right')
        return np.where(depths < len(self.topic), within, depths - self.opening)


@dataclasses.dataclass(eq=False)
class Topic:
    """One topic's labelled ranking, as arrays in review order. Positions count from 1.

    Parameters
    ----------
    qid : str
        The topic's id.
    labels : array of bool
        Which documents are relevant.
    docnos : array of str, optional
        The documents' ids.
    columns : dict of arrays
        Other columns, by name.
    collection_size : int, optional
        The number of documents in the whole pool, ranked or not.
    relevant_total : int, optional
        The number of relevant documents in the whole pool.
    rows : slice or array of int, optional
        The documents' row numbers in the frame that they came from.
    origin : Origin, optional
        Set by the engine on a topic from which it has taken the priors.
    """

    qid: str
    labels: Bools
    docnos: Array | None = None
    columns: dict[str, Array] = dataclasses.field(default_factory=dict)
    collection_size: int | None = None
    relevant_total: int | None = None
    rows: slice | Ints | None = None
    origin: Origin | None = dataclasses.field(default=None, kw_only=True, repr=False)
    memo: dict[Any, Any] = dataclasses.field(default_factory=dict, init=False, repr=False)
    """Values that several replays of the topic share. A rule may keep here only what does not depend on labels."""

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def hits(self) -> Ints:
        """The positions of the relevant documents."""
        return self.labels.nonzero()[0] + 1

    @cached_property
    def doubts(self) -> Ints:
        """The positions of the relevant documents that are marked ``doubtful``."""
        return self.hits[self.flags('doubtful')[self.hits - 1]] if 'doubtful' in self.columns else self.hits[:0]

    @property
    def as_given(self) -> Topic:
        """The topic as the user gave it, with any priors in their places."""
        return self if self.origin is None else self.origin.topic

    @property
    def opening_docnos(self) -> Array:
        """The ids of the priors that opened the review, if the engine has taken them out."""
        if self.origin is None or self.origin.topic.docnos is None:
            return np.empty(0, dtype=object)
        return self.origin.topic.docnos[: self.origin.opening]

    def to_evidence(self, depths: Any) -> Any:
        """Convert depths in the topic as given to depths in this one.

        Parameters
        ----------
        depths : int or array of int
            Numbers of documents reviewed, priors included.

        Returns
        -------
        int or array of int
            How many of those documents are evidence.
        """
        return depths if self.origin is None else self.origin.to_evidence(depths)

    def found(self, depth: Any) -> Any:
        """Count the relevant documents within a depth.

        Parameters
        ----------
        depth : int or array of int
            The number of documents reviewed.

        Returns
        -------
        int or array of int
            How many of them are relevant.
        """
        return self.hits.searchsorted(depth, 'right')

    def positions(self, docnos: Array) -> Ints:
        """Find documents in the ranking.

        Parameters
        ----------
        docnos : array of str
            Their ids.

        Returns
        -------
        array of int
            The position of each, from 1, or 0 for one that is not ranked.
        """
        if self.docnos is None:
            raise ValueError(f"Topic {self.qid!r} needs a 'docno' column, to match its documents with another frame's.")
        # A ranking is often far longer than the list, so only the rows that are wanted are indexed.
        wanted = np.fromiter(map(set(docnos).__contains__, self.docnos), bool, len(self)).nonzero()[0]
        places = pd.Index(self.docnos[wanted], dtype=object).get_indexer(pd.Index(docnos, dtype=object))
        return np.append(wanted + 1, 0)[places]  # An id that is not found has the place -1, and so gets the 0.

    def flags(self, name: str) -> Bools:
        """Read a column of marks, such as ``prior``.

        Parameters
        ----------
        name : str
            The column's name.

        Returns
        -------
        array of bool
            Which documents are marked. None is if the column is absent, and an empty cell is no mark.
        """
        values = self.columns.get(name, np.zeros(len(self), dtype=bool))
        if values.dtype == bool:
            return values
        marks = pd.Series(values)
        if not marks.dropna().isin([0, 1]).all():
            raise ValueError(f'{name} must be true or false in each row of topic {self.qid!r}; rename any other use.')
        return marks.isin([1]).to_numpy()

    def frame(self) -> pd.DataFrame:
        """Turn the topic back into a frame.

        Returns
        -------
        DataFrame
            The trajectory, ranked from 0.
        """
        optional = {'docno': self.docnos, 'collection_size': self.collection_size}
        known = {name: values for name, values in optional.items() if values is not None}
        extra = {name: list(values) if values.ndim > 1 else values for name, values in self.columns.items()}
        ranked = {'rank': np.arange(len(self)), 'label': self.labels.astype(np.int64)}
        return pd.DataFrame({'qid': self.qid, **known, **ranked, **extra})


def read_topics(frame: pd.DataFrame, columns: Iterable[str] | None = None) -> list[Topic]:
    """Check a trajectory and split it by topic. Any rule replays the result without checking it again.

    Parameters
    ----------
    frame : DataFrame
        Labelled rankings, with ``qid``, ``rank`` and ``label``.
    columns : list of str, optional
        The other columns to keep. The default is all of them.

    Returns
    -------
    list of Topic
        The topics, in order of first appearance.

    Examples
    --------
    >>> topics = tar.read_topics(tar.testing.example_reviews())
    >>> topics[0].qid, len(topics[0])
    ('steep', 2800)
    """
    require_columns(frame, TRAJECTORY, 'A trajectory')
    if not len(frame):
        return []
    if columns is None:
        columns = [name for name in frame if name not in (*TRAJECTORY, 'docno', 'collection_size')]
    extra = {name: np.asarray(frame[name].array) for name in columns if name in frame}
    labels = as_labels(frame['label'])
    docnos = text_ids(frame['docno'], 'docno') if 'docno' in frame else None
    sizes = size_column(frame)
    topics = []
    for qid, rows in ranked_rows(frame):
        topic = Topic(qid, labels[rows], columns={name: values[rows] for name, values in extra.items()}, rows=rows)
        if docnos is not None:
            topic.docnos = docnos[rows]
            require_distinct(topic.docnos, qid)
        if sizes is not None:
            topic.collection_size = column_size(sizes[rows], qid)
        topics.append(topic)
    return topics
