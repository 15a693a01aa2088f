"""A rule beside a review that is under way.

The monitor walks a topic in which every label that is not yet known is irrelevant. A judgement never sees past its
checkpoint, so it gives the verdict that a replay of the finished review would.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyterrier as pt
from numpy.typing import ArrayLike

from ..pools.columns import as_labels, group_rows, require_columns, text_ids
from ..pools.rankings import RANKING, check_size
from ..stats.arrays import Array, Bools, Ints
from .facts import MARKS
from .parameters import COUNT, OrNone, for_topic
from .priors import evidence, fill_in, placed_in_ranking
from .procedure import Procedure
from .sample import Sample, merge_samples
from .topic import Topic, read_topics
from .walk import Outcome, Walk

LONGEST_UNSIZED = 1_000_000
"""How many records a monitor can follow if nobody gives the size of the collection."""


class ControlQueue:
    """The ranked controls of a sample in the order due, less those that are marked in ``known`` by now."""

    def __init__(self, sample: Sample, known: Bools):
        due = np.zeros_like(sample.positions) if sample.due is None else sample.due
        waiting = ((sample.positions > 0) & ~known[sample.positions - 1]).nonzero()[0]
        order = waiting[due[waiting].argsort(kind='stable')]
        self._rows, self._due, self._known = sample.positions[order] - 1, due[order], known

    def first(self) -> tuple[int, float]:
        """The row of the next control, and the depth at which it is due, which is infinite if none is left."""
        while len(self._rows) and self._known[self._rows[0]]:
            self._rows, self._due = self._rows[1:], self._due[1:]
        return (self._rows[0], self._due[0]) if len(self._rows) else (-1, np.inf)


class Monitor:
    """A rule that takes labels as they come, and stops where its replay would. ``rule.monitor`` makes one.

    ``screened`` and ``found`` count the labels given and the relevant among them. ``samples`` says whether the rule
    chooses some of the records itself, so that each label must be that of ``next_record``.

    Parameters
    ----------
    rule : StoppingRule
        The rule, which the monitor copies.
    topic : Topic
        The review's size and whatever is known of its ranking. Its labels are not read.
    """

    def __init__(self, rule: Procedure, topic: Topic):
        if rule.facts.promise == 'offline bound':
            raise ValueError(f'{rule!r} reads every label of a finished review, so it cannot run live.')
        self.rule, self.screened, self.found = rule.clone(), 0, 0
        columns = {name: values.copy() for name, values in topic.columns.items() if name not in MARKS}
        needs_rounds = any(name == 'round' and not declared.optional for name, declared in rule.columns())
        self._counts_rounds = needs_rounds and 'round' not in columns
        if self._counts_rounds:
            columns['round'] = np.zeros(len(topic), dtype=np.int64)
        self._topic = Topic(topic.qid, np.zeros(len(topic), dtype=bool), topic.docnos, columns, topic.collection_size)
        self._known = np.zeros(len(topic), dtype=bool)
        self._known_depth = 0  # This much of the ranking is known without a gap.
        self._judged_depth = -1  # The looks have been judged up to this depth of the evidence.
        self._outcome: Outcome | None = None
        self._take_screened_controls()
        self.samples = bool(self._walk.pool.sample)
        if self.samples and topic.docnos is None:
            raise ValueError(
                f'{rule!r} screens a sample, so it chooses some of the records. Give monitor(ranking=...) the fixed '
                'ranking of the whole collection, and screen each monitor.next_record.'
            )
        self._advance()

    def update(
        self, label: ArrayLike, *, prior: ArrayLike = False, doubtful: ArrayLike = False, **columns: ArrayLike
    ) -> bool:
        """Take the next label, or the next several, and say whether to stop.

        For a rule that needs rounds, each call is one round, unless the ranking has a ``round`` column.

        Parameters
        ----------
        label : int or list of int
            1 for relevant and 0 for irrelevant. With a ranking, it is the label of ``next_record``.
        prior : bool or list of bool
            Whether the record was decided beforehand or in bulk, and not by reading the next one in order.
        doubtful : bool or list of bool
            Whether a record labelled 1 is only a Maybe.
        **columns
            A value, or one for each label, of any other column that the rule reads as the review goes.

        Returns
        -------
        bool
            True once the rule has fired or nothing is left to screen. It then stays true.
        """
        labels = as_labels(np.ravel(list(label) if isinstance(label, Iterator) else label))
        if len(labels) > len(self._topic) - self._known_depth:
            raise ValueError(f'The review has {len(self._topic):,} records, and these labels would go past its end.')
        marks = zip(MARKS, (prior, doubtful), strict=True)
        given = {name: as_labels(_one_each(mark, name, labels), name) for name, mark in marks if np.any(mark)}
        only_priors = 'prior' in given and given['prior'].all()
        if self.samples and len(labels) != 1 and not only_priors:
            raise ValueError(f'{self.rule!r} chooses each record from the labels so far, so give them one at a time.')
        first = self._known_depth if only_priors else self._next_row()
        self._store(first + np.arange(len(labels)), labels, given | self._checked_columns(columns, labels))
        if not only_priors or self._known_depth == len(self._topic):  # no rule stops on a prior
            self._advance()
        return self.stopped

    @property
    def stopped(self) -> bool:
        """Whether the rule has fired, or nothing is left to screen."""
        return self._outcome is not None

    @property
    def fired(self) -> bool:
        """Whether the rule has fired."""
        return self._outcome is not None and self._outcome.fired

    @property
    def stop(self) -> int | None:
        """The depth at which a replay stops, which may lie inside the last batch of labels; ``None`` until then."""
        return None if self._outcome is None else self._outcome.stop

    @property
    def next_record(self) -> str | None:
        """The ``docno`` to screen next, in the ranking or in the rule's sample; ``None`` once stopped."""
        if self._topic.docnos is None:
            raise ValueError('The monitor knows the records only if you give monitor(ranking=...) with a docno column.')
        return None if self.stopped else self._topic.docnos[self._next_row()]

    @property
    def figures(self) -> dict[str, Any]:
        """The rule's figures at the last checkpoint judged, as in a row of ``stop_trace``; none before the first."""
        return self._latest().figures(self.rule.target())

    @property
    def statistic(self) -> tuple[float, float] | None:
        """The deciding value and its threshold at the last checkpoint judged, if the rule's facts name them."""
        figures = self.figures
        if not (figures and self.rule.facts.statistic):
            return None
        depth = figures['evaluated_checkpoint']
        figures |= {'index': depth, 'relevant_seen': int(self._topic.found(depth))}
        value, threshold = (figures.get(name, np.nan) for name in self.rule.facts.statistic)
        return value, threshold

    @property
    def reason(self) -> str:
        """Why the review has stopped, or has not."""
        latest = self._latest()
        if latest.look < 0 and not self.stopped:
            return 'no checkpoint has been judged yet'
        return latest.reason(self.figures.get('reason'))

    def __repr__(self) -> str:
        verdict = 'stop' if self.stopped else 'keep screening'
        return f'{self.rule!r} after {self.screened:,} records, {self.found:,} relevant: {verdict} ({self.reason})'

    @cached_property
    def _walk(self) -> Walk:
        counted = evidence(self._topic)
        return Walk(self.rule, counted, self.rule.sample(counted, self.rule.target()))

    @cached_property
    def _controls(self) -> ControlQueue:
        sample = placed_in_ranking(self._walk.pool.sample, self._walk.topic)
        return ControlQueue(sample or merge_samples([]), self._known)

    def _evidence_depth(self) -> int:
        """How much of the evidence is known without a gap."""
        origin = self._walk.topic.origin
        return self._known_depth if origin is None else int(origin.to_evidence(np.array(self._known_depth)))

    def _next_row(self) -> int:
        if not self.samples or self.stopped:
            return self._known_depth
        row, due = self._controls.first()
        return row if due <= self._evidence_depth() else self._known_depth

    def _take_screened_controls(self) -> None:
        """Learn the labels of a sample that was screened before the review, so that none is asked for again."""
        for frame in self.rule.screened_controls() if self._topic.docnos is not None else ():
            controls = frame.iloc[group_rows(frame['qid']).get(self._topic.qid, slice(0))]
            positions = self._topic.positions(text_ids(controls['docno'], 'docno'))
            ranked = positions > 0
            self._learn(positions[ranked] - 1, as_labels(controls['label'])[ranked], {})

    def _checked_columns(self, columns: dict[str, ArrayLike], labels: Bools) -> dict[str, Array]:
        wanted = {name: declared for name, declared in self.rule.columns() if not declared.ahead}
        if unwanted := [name for name in columns if name not in wanted]:
            raise ValueError(f'{self.rule!r} reads no column {unwanted[0]!r} record by record.')
        for name, declared in wanted.items():
            if not (declared.optional or name in columns or name in self._topic.columns):
                raise ValueError(f'{self.rule!r} needs {name}=... with each label. {declared.advice}')
        return {name: _one_each(values, name, labels) for name, values in columns.items()}

    def _store(self, rows: Ints, labels: Bools, columns: dict[str, Array]) -> None:
        """Keep new labels. The walk starts afresh only if they change the evidence, the rounds or the sample."""
        self.screened += len(labels)
        self.found += int(labels.sum())
        starts_afresh = self._counts_rounds or any(name in MARKS or name not in self._topic.columns for name in columns)
        if starts_afresh:
            self._topic = dataclasses.replace(self._topic)  # The copy has none of the cached values.
        for name, values in columns.items():
            if name not in self._topic.columns:
                numeric = values.dtype.kind in 'biuf'
                dtype = bool if name in MARKS else float if numeric else object
                self._topic.columns[name] = np.zeros(len(self._topic), dtype)
        if self._counts_rounds and len(rows):
            self._topic.columns['round'][rows[-1] + 1 :] += 1
        self._learn(rows, labels, columns)
        if starts_afresh or (self.samples and labels.any()):
            for stale in ('_walk', '_controls'):
                vars(self).pop(stale, None)

    def _learn(self, rows: Ints, labels: Bools, columns: dict[str, Array]) -> None:
        """Write labels and columns into the topic, and mark their rows as known."""
        fill_in(self._topic, rows, labels, columns)
        self._known[rows] = True
        while self._known_depth < len(self._topic) and self._known[self._known_depth]:
            self._known_depth += 1

    def _advance(self) -> None:
        """Judge each look for which the ranking, and every control that is due, is now known."""
        if self.stopped:
            return
        walk, (_, next_due) = self._walk, self._controls.first()
        depth = int(min(self._evidence_depth(), next_due - 1))
        start, end = walk.stops.searchsorted([self._judged_depth, depth], 'right').tolist()
        [look] = walk.first_firing(start, end, np.array([self.rule.target()])) if start < end else [-1]
        self._judged_depth = max(self._judged_depth, depth)
        if look >= 0 or depth >= self.rule.unfired_stop(walk.pool, walk.schedule):
            self._outcome = walk.outcome(look, end).in_ranking()

    def _latest(self) -> Outcome:
        """The stop, or else the outcome that the looks so far would give if the review ended here."""
        return self._outcome or self._walk.outcome(-1, int(self._walk.stops.searchsorted(self._judged_depth, 'right')))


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
        return Topic('live', np.zeros(size or LONGEST_UNSIZED, dtype=bool), collection_size=size)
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
