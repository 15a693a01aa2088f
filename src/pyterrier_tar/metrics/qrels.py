"""Rankings matched with their qrels. Whatever does not match is refused."""

import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..pools.columns import as_labels, as_whole_numbers, few, group_rows, require_columns, require_distinct, text_ids
from ..pools.ids import Ids
from ..replay.parameters import SIZE, for_topic
from ..replay.topic import Topic, check_size, column_size, ranked_rows
from ..stats.arrays import Array, Bools, Ints

IDS = {'qid': '', 'docno': ''}
SPELLINGS = ('qid', 'docno', 'label'), ('query_id', 'doc_id', 'relevance')


class Judged:
    """One topic's qrels. Its length counts each document once."""

    def __init__(self, docnos: Array, labels: Bools):
        self.ids, self._labels = Ids(docnos), labels
        self.relevant: set[str] = set(docnos[labels].tolist())

    def __len__(self) -> int:
        return self.ids.count_with()

    @cached_property
    def irrelevant(self) -> list[str]:
        """The documents judged 0."""
        return self.ids.values[~self._labels].tolist()

    def mark(self, docnos: list[str]) -> Bools:
        """Which of ``docnos`` are relevant."""
        return Ids(np.array(docnos, dtype=object)).among(self.relevant)


class Qrels:
    """A qrels frame by topic, under PyTerrier's or ir-measures' column names. A label above 0 is relevant."""

    def __init__(self, frame: pd.DataFrame):
        qids, self.docnos, self.grades = _raw_columns(frame)
        self.rows = group_rows(qids)
        self.labels = as_labels(np.append(self.grades, 0))[:-1]  # the 0 admits graded qrels that list positives only

    def judged(self, qid: str) -> Judged:
        """One topic's documents, split by label."""
        if qid not in self.rows:
            raise ValueError(
                f'Topic {qid!r} is not in the qrels, which hold {few(list(self.rows))}. Pass qrels that cover it, or '
                'leave it out. A topic with nothing relevant needs a qrels row with label 0.'
            )
        judged = Judged(text_ids(self.docnos[self.rows[qid]], 'docno'), self.labels[self.rows[qid]])
        if judged.ids.may_repeat() and not judged.relevant.isdisjoint(judged.irrelevant):
            docno = min(judged.relevant.intersection(judged.irrelevant))
            raise ValueError(f'The qrels of topic {qid!r} call {docno!r} both relevant and irrelevant; keep one row.')
        return judged

    def label(self, qid: str, docnos: Array) -> tuple[Topic, Judged]:
        """A ranking with its labels and its relevant total, and the judgements behind them."""
        judged = self.judged(qid)
        ids = judged.ids if judged.ids.equals(docnos) else Ids(docnos)  # a trajectory often serves as its own qrels
        if ids.may_repeat():
            require_distinct(docnos, qid)
        topic = Topic(qid, ids.among(judged.relevant), docnos, relevant_total=len(judged.relevant))
        topic.memo[Ids] = ids
        if 0 < len(topic.hits) == len(topic) and not judged.irrelevant:
            as_labels(self.grades)  # refuses labels coded 1 and 2, now that they make the whole ranking relevant
        if len(topic.hits) == 0 < len(topic) and judged.irrelevant and set(docnos).isdisjoint(judged.irrelevant):
            raise ValueError(
                f'Topic {qid!r} has no document in common with its qrels: the ranking has ids like {docnos[0]!r}, '
                f'and the qrels like {judged.irrelevant[0]!r}. Use the same docno in both.'
            )
        return topic, judged


def qrels_columns(frame: Any) -> tuple[pd.Series, Array, Ints]:
    """The topic ids, text document ids and whole-number judgements of a qrels frame."""
    qids, docnos, grades = _raw_columns(frame)
    return qids, text_ids(docnos, 'docno'), grades


def _raw_columns(frame: Any) -> tuple[pd.Series, Array, Ints]:
    present = getattr(frame, 'columns', ())
    qid, docno, label = (theirs if ours not in present and theirs in present else ours
                         for ours, theirs in zip(*SPELLINGS, strict=True))  # fmt: skip
    require_columns(frame, dict.fromkeys((qid, docno, label), ''), 'qrels')
    advice = 'Leave unjudged documents out of the qrels; documents not screened yet have no place in them.'
    return frame[qid], np.asarray(frame[docno].array), as_whole_numbers(frame[label], label, advice)


def documents(frame: pd.DataFrame, name: str, ordered: bool = False) -> Iterator[tuple[str, slice | Ints, Array]]:
    """Each qid with its rows and their ids. If ``ordered``, a ``rank`` column overrides the order of the rows."""
    require_columns(frame, IDS, name)
    docnos = np.asarray(frame['docno'].array)
    by_rank = ordered and 'rank' in frame.columns
    for qid, rows in ranked_rows(frame) if by_rank else group_rows(frame['qid']).items():
        yield qid, rows, text_ids(docnos[rows], 'docno')


def judged_topics(ranked: pd.DataFrame, qrels: pd.DataFrame, collection_size: Any) -> list[tuple[Topic, Judged]]:
    """Each ranked topic, labelled from the qrels and sized by the argument, else by its column, else not at all."""
    given, judgements = SIZE.check('collection_size', collection_size), Qrels(qrels)
    require_columns(ranked, IDS, 'ranked')
    listed = 'collection_size' in ranked.columns
    sizes = as_whole_numbers(ranked['collection_size'], 'collection_size') if listed else None
    pairs = []
    for qid, rows, docnos in documents(ranked, 'ranked', ordered=True):
        topic, judged = judgements.label(qid, docnos)
        size = for_topic(given, qid, 'collection_size')
        if size is None and sizes is not None:
            size = column_size(sizes[rows], qid)
            _refuse_own_labels(topic, judged, size)
        topic.collection_size = None if size is None else check_room(topic, size)
        pairs.append((topic, judged))
    if len(pairs) < len(judgements.rows):
        absent = sorted(judgements.rows.keys() - {topic.qid for topic, _ in pairs})
        warnings.warn(f'The qrels hold topics that are not ranked, and so not scored: {few(absent)}.', stacklevel=3)
    return pairs


def check_room(topic: Topic, size: int) -> int:
    """Refuse a collection too small for the ranking and the relevant documents that the ranking lacks."""
    unranked = (topic.relevant_total or 0) - len(topic.hits)
    if check_size(size, len(topic), topic.qid) < len(topic) + unranked:
        raise ValueError(
            f'collection_size is {size} for topic {topic.qid!r}, but {len(topic)} documents are ranked and the qrels '
            f'hold {unranked} more that are relevant. Check that the ids match, or correct the size.'
        )
    return size


def _refuse_own_labels(topic: Topic, judged: Judged, size: int) -> None:
    if size > len(topic) and topic.relevant_total == len(topic.hits) and len(judged) == len(topic):
        raise ValueError(
            f'The qrels of topic {topic.qid!r} judge only the {len(topic)} ranked documents out of {size}, so recall '
            'is unknown. Pass qrels for the whole collection; for a review still under way, use tar.check.'
        )
