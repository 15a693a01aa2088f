"""What a rule may see: the pool without its labels, and the review so far."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from ..stats.arrays import Array, Bools, Ints
from .facts import Declaration, Input
from .parameters import for_topic
from .sample import Sample
from .topic import Topic, check_size

T = TypeVar('T')


def collection_size(rule: Declaration | None, topic: Topic) -> int | None:
    """A topic's size from the rule's argument, else from the frame's column; ``None`` if neither gives it."""
    given = for_topic(getattr(rule, 'collection_size', None), topic.qid, 'collection_size')
    if given is None:
        return topic.collection_size
    if given < (topic.collection_size or 0):
        raise ValueError(
            f'collection_size is {given} for topic {topic.qid!r}, but the collection_size column says '
            f'{topic.collection_size}. Leave the argument out, or correct the column.'
        )
    return check_size(given, len(topic), topic.qid)


class Pool:
    """A topic without its labels: all that is known before the review starts."""

    def __init__(self, rule: Declaration, topic: Topic, sample: Sample | None = None):
        self.qid = topic.qid
        self.length = len(topic)
        self.sample = sample
        self._rule, self._topic, self._size = rule, topic, collection_size(rule, topic)
        self._memo: dict[Hashable, Any] = {}

    @property
    def size(self) -> int:
        """The size of the collection, which the ranking may not cover."""
        if self._size is None:
            raise ValueError(
                f'{type(self._rule).__name__} needs the size of the collection of topic {self.qid!r}, screened or not. '
                'Pass collection_size (a number, or a mapping from qid to number), add a collection_size column, '
                'or put tar.Complete(dataset) before the rule.'
            )
        return self._size

    @property
    def truncated(self) -> bool:
        """Whether the collection is known to hold documents that the ranking lacks."""
        return self.length < (self._size or 0)

    @property
    def docnos(self) -> Array | None:
        """The ranking's ids, if the frame had them."""
        return self._topic.docnos

    @property
    def relevant_total(self) -> int | None:
        """The number of relevant documents, if the labels settle it. Only an offline bound may ask."""
        if self._rule.facts.promise != 'offline bound':
            raise ValueError("Only a rule whose promise is 'offline bound' may read the number of relevant documents.")
        if self._topic.relevant_total is None and not self.truncated:
            return len(self._topic.hits)
        return self._topic.relevant_total

    def positions(self, docnos: Array) -> Ints:
        """The position of each text id, from 1, or 0 for one that is not ranked."""
        return self._topic.positions(docnos)

    def has(self, name: str) -> bool:
        """Whether a declared input is present."""
        return self._input(name).column(self._rule) in self._topic.columns

    def column(self, name: str) -> Array:
        """The whole of an input that was declared ``ahead``."""
        if not self._input(name).ahead:
            raise ValueError(f'The input {name!r} is not declared ahead=True, so read it with seen.column({name!r}).')
        return self._column(name)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """``make()``, computed once for this replay of this topic."""
        if key not in self._memo:
            self._memo[key] = make()
        return self._memo[key]

    def _input(self, name: str) -> Input:
        for declared in self._rule.inputs:
            if declared.name == name:
                return declared
        raise ValueError(f'{type(self._rule).__name__} reads {name!r} without declaring it in its inputs.')

    def _column(self, name: str) -> Array:
        declared = self._input(name)
        column = declared.column(self._rule)
        if column is None or column not in self._topic.columns:
            raise ValueError(f'{type(self._rule).__name__} needs a {column or name!r} column. {declared.advice}')
        return self._topic.columns[column]


class Seen:
    """The review at a block of checkpoints; nothing after the last of them is in it.

    Running columns have one entry a checkpoint: ``n`` (documents reviewed), ``found`` (relevant among them) and
    ``look`` (the checkpoint's place in ``schedule``, from 0). ``hits``, ``labels`` and ``column`` cover the first
    ``last`` documents.
    """

    def __init__(self, pool: Pool, schedule: Ints, n: Ints, look: Ints, explaining: bool):
        self.pool, self.schedule, self.n, self.look = pool, schedule, n, look
        self.explaining = explaining
        self.last = int(n[-1])
        self.found: Ints = pool._topic.found(n)
        self.hits: Ints = pool._topic.hits[: self.found[-1]].copy()
        self.doubtful: Ints = np.zeros_like(n)

    @property
    def labels(self) -> Bools:
        """The labels reviewed."""
        return self.pool._topic.labels[: self.last].copy()

    @property
    def dry_run(self) -> Ints:
        """How many documents have been reviewed since the latest relevant one."""
        return self.n - self.hit(self.found)

    def hit(self, number: Any) -> Ints:
        """The position of the ``number``-th relevant document; 0 if ``number`` is below 1."""
        return np.concatenate(([0], self.hits))[np.maximum(number, 0)]

    def found_at(self, depth: Any) -> Ints:
        """How many relevant documents had been found at an earlier ``depth``."""
        return self.hits.searchsorted(depth, 'right')

    def column(self, name: str) -> Array:
        """A declared input, for the documents reviewed."""
        return self.pool._column(name)[: self.last].copy()
