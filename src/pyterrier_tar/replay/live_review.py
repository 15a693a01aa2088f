"""What is known so far of a review that is under way."""

import dataclasses

import numpy as np
import pandas as pd
import pyterrier as pt
from numpy.typing import ArrayLike

from ..pools.columns import as_labels, group_rows, require_columns, text_ids
from ..pools.rankings import RANKING, check_size
from ..stats.arrays import Array, Bools, Ints
from .facts import MARKS
from .parameters import COUNT, OrNone, for_topic
from .procedure import Procedure
from .topic import Topic, read_topics

MAX_UNSIZED_RECORDS = 1_000_000
"""How many records a monitor can follow if nobody gives the size of the collection."""


class LiveReview:
    """The labels and columns that have come so far, as a ``topic`` in which every other record is irrelevant.

    ``known`` marks the rows that have a label, and the first ``known_depth`` rows all have one.
    """

    def __init__(self, rule: Procedure, ranking: Topic):
        size = len(ranking)
        self._rule, self.known, self.known_depth = rule, np.zeros(size, dtype=bool), 0
        columns = {name: values.copy() for name, values in ranking.columns.items() if name not in MARKS}
        needs_rounds = any(name == 'round' and not declared.optional for name, declared in rule.columns())
        self._counts_rounds = needs_rounds and 'round' not in columns
        if self._counts_rounds:
            columns['round'] = np.zeros(size, dtype=np.int64)
        self.topic = Topic(ranking.qid, np.zeros(size, dtype=bool), ranking.docnos, columns, ranking.collection_size)
        if ranking.docnos is not None:
            for frame in rule.screened_controls():
                self._write_controls(frame)

    def checked_columns(
        self, labels: Bools, marks: dict[str, ArrayLike], columns: dict[str, ArrayLike]
    ) -> dict[str, Array]:
        """The marks that are set and the rule's other columns, with a value for each label."""
        if len(labels) > len(self.topic) - self.known_depth:
            raise ValueError(f'The review has {len(self.topic):,} records, and these labels would go past its end.')
        wanted = {name: declared for name, declared in self._rule.columns() if not declared.ahead}
        if unwanted := [name for name in columns if name not in wanted]:
            raise ValueError(f'{self._rule!r} reads no column {unwanted[0]!r} record by record.')
        for name, declared in wanted.items():
            if not (declared.optional or name in columns or name in self.topic.columns):
                raise ValueError(f'{self._rule!r} needs {name}=... with each label. {declared.advice}')
        checked = {name: as_labels(_one_each(mark, name, labels), name) for name, mark in marks.items() if np.any(mark)}
        return checked | {name: _one_each(values, name, labels) for name, values in columns.items()}

    def add(self, first_row: int, labels: Bools, columns: dict[str, Array]) -> None:
        """Keep the labels and columns of the rows from ``first_row`` on.

        Labels are written in place, which is quick. A mark, a round or a new column changes what has been derived from
        the topic, so ``topic`` is then replaced by a copy that has no cached values.
        """
        if self._counts_rounds or any(name in MARKS or name not in self.topic.columns for name in columns):
            self.topic = dataclasses.replace(self.topic)
        for name in columns.keys() - self.topic.columns.keys():
            dtype = bool if name in MARKS else float if columns[name].dtype.kind in 'biuf' else object
            self.topic.columns[name] = np.zeros(len(self.topic), dtype)
        if self._counts_rounds and len(labels):
            self.topic.columns['round'][first_row + len(labels) :] += 1
        self._write(first_row + np.arange(len(labels)), labels, columns)

    def _write_controls(self, frame: pd.DataFrame) -> None:
        """Keep the labels of a sample that was screened before the review, so that none is asked for again."""
        controls = frame.iloc[group_rows(frame['qid']).get(self.topic.qid, slice(0))]
        positions = self.topic.positions(text_ids(controls['docno'], 'docno'))
        ranked = positions > 0
        self._write(positions[ranked] - 1, as_labels(controls['label'])[ranked], {})

    def _write(self, rows: Ints, labels: Bools, columns: dict[str, Array]) -> None:
        _fill_in(self.topic, rows, labels, columns)
        self.known[rows] = True
        while self.known_depth < len(self.topic) and self.known[self.known_depth]:
            self.known_depth += 1


def live_topic(rule: Procedure, size: int | None, ranking: pd.DataFrame | Topic | None) -> Topic:
    """What is known of a review before it starts, from the arguments of ``rule.monitor``."""
    size = OrNone(COUNT).check('collection_size', size)
    if ranking is None:
        ahead = [name for name, declared in rule.columns() if declared.ahead and not declared.optional]
        if missing := [name for name in ahead if name != 'round']:
            raise ValueError(f'{rule!r} reads {missing[0]} for every record, so give it as monitor(ranking=...).')
        size = size or for_topic(getattr(rule, 'collection_size', None), 'live', 'collection_size')
        if size is None and isinstance(rule, pt.Estimator):
            raise ValueError(f'{rule!r} was fitted on whole collections, so give monitor(collection_size=...).')
        return Topic('live', np.zeros(size or MAX_UNSIZED_RECORDS, dtype=bool), collection_size=size)
    if not isinstance(ranking, Topic):
        require_columns(ranking, {'docno': RANKING['docno'], 'rank': RANKING['rank']}, 'The ranking')
        frame = ranking.assign(qid=ranking.get('qid', 'live'), label=0)
        topics = read_topics(frame, [name for name, _ in rule.columns()])
        if len(topics) != 1:
            raise ValueError(f'A monitor follows one review, but the ranking has {len(topics)} topics.')
        ranking = topics[0]
    if any(ranking.flags(name).any() for name in MARKS):
        raise ValueError('Leave prior and doubtful out of the ranking, and give them to update with each label.')
    if size and ranking.collection_size not in (None, size):
        raise ValueError(f'collection_size is {size}, but the ranking says {ranking.collection_size}. Leave one out.')
    if size is None:
        return ranking
    return dataclasses.replace(ranking, collection_size=check_size(size, len(ranking), ranking.qid))


def _one_each(values: ArrayLike, name: str, labels: Bools) -> Array:
    if np.shape(values) not in ((), labels.shape):
        raise ValueError(f'Give {name} one value, or one for each of the {len(labels)} labels.')
    return np.broadcast_to(values, labels.shape)


def _fill_in(topic: Topic, rows: Ints, labels: Bools, columns: dict[str, Array]) -> None:
    """Write some rows into a topic, and into the topics that ``priors.py`` has derived from it."""
    topic.labels[rows] = labels
    for name, values in columns.items():
        topic.columns[name][rows] = values
    if labels.any():
        vars(topic).pop('hits', None)
    if 'evidence' in topic.memo:
        origin = topic.memo['evidence'].origin
        _fill_in(topic.memo['evidence'], origin.positions[: origin.in_order].searchsorted(rows + 1), labels, columns)
    if 'without doubtful' in topic.memo:
        _fill_in(topic.memo['without doubtful'], rows, labels, columns)
