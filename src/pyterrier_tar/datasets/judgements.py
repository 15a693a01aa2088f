"""One topic's judged documents, from a dataset or from a frame."""

import dataclasses
import itertools
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..metrics.qrels import qrels_columns
from ..pools.columns import as_labels, few, group_rows, require_columns, require_distinct, text_ids
from ..stats.arrays import Array, Bools, Ints


@dataclasses.dataclass(eq=False)
class Judgements:
    """Distinct documents and which of them are relevant.

    ``whole`` says that they are the topic's entire pool, and ``presumed`` that this was only inferred from the labels.
    Datasets keep these in memory, so the arrays are read-only.
    """

    qid: str
    docnos: Array
    relevant: Bools
    whole: bool = True
    presumed: bool = False

    def __post_init__(self) -> None:
        self.docnos.flags.writeable = self.relevant.flags.writeable = False

    def __len__(self) -> int:
        return len(self.docnos)

    def places(self, ranked: Array) -> Ints:
        """Where each ranked document stands in ``docnos``, or -1. Repeats and foreign ids are refused."""
        places = np.fromiter(map(self._places.get, ranked.tolist(), itertools.repeat(-1)), np.int64, len(ranked))
        tally = np.bincount(places + 1)
        require_distinct(ranked[(tally > 1)[places + 1]], self.qid)  # only these can be repeats
        if self.whole and tally[0] == len(ranked):
            raise ValueError(
                f'The ranking of topic {self.qid!r} shares no document with its pool: it has ids like {ranked[0]!r}, '
                f'and the pool like {self.docnos[0]!r}. Use the same docno in both.'
            )
        return places

    @cached_property
    def _places(self) -> dict[str, int]:
        return dict(zip(self.docnos.tolist(), itertools.count()))


Lookup: TypeAlias = Callable[[str], Judgements]


@dataclasses.dataclass(frozen=True)
class FrameJudgements:
    """A ``Lookup`` over a frame, which is read once."""

    topics: Mapping[str, Judgements]

    @classmethod
    def of_qrels(cls, qrels: pd.DataFrame) -> 'FrameJudgements':
        """A topic is taken to list its whole pool only if some document in it is irrelevant."""
        qids, docnos, grades = qrels_columns(qrels)
        topics = split_topics(qids, docnos, as_labels(grades))
        for topic in topics.values():
            topic.whole = topic.presumed = not topic.relevant.all()
        return cls(topics)

    @classmethod
    def of_pool(cls, pool: pd.DataFrame) -> 'FrameJudgements':
        """Documents alone: any labels in the frame are not read."""
        require_columns(pool, {'qid': '', 'docno': ''}, 'A pool')
        return cls(split_topics(pool['qid'], text_ids(pool['docno'], 'docno'), np.zeros(len(pool), dtype=bool)))

    def __call__(self, qid: str) -> Judgements:
        if qid not in self.topics:
            raise ValueError(
                f'Topic {qid!r} is ranked, but the qrels or pool hold only {few(list(self.topics))}. '
                'Add the topic to them, or leave it out of the ranking.'
            )
        return self.topics[qid]


def split_topics(qids: pd.Series, docnos: Array, relevant: Bools) -> dict[str, Judgements]:
    """Columns of judgements by topic, on copies."""
    topics = {qid: Judgements(qid, docnos[rows].copy(), relevant[rows]) for qid, rows in group_rows(qids).items()}
    for qid, topic in topics.items():
        require_distinct(topic.docnos, qid, 'the qrels or pool')
    return topics
