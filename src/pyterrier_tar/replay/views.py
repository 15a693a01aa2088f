"""What a rule may see: the pool without its labels, and the review so far."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from ..pools.columns import as_numbers
from ..pools.rankings import check_size, is_whole
from ..stats.arrays import Array, Bools, Ints
from .facts import BY_ROUND, Declared, Input
from .parameters import for_topic
from .rounds import RoundRecord, read_record
from .sample import Sample
from .topic import Topic

T = TypeVar('T')


def collection_size(rule: Declared, topic: Topic) -> int | None:
    """A topic's size from the rule's argument, else from the frame's column; ``None`` if neither gives it."""
    if topic.origin is not None:
        size = collection_size(rule, topic.origin.topic)
        return size and size - topic.origin.opening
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
    """A topic without its labels: all that a rule knows before the review starts. The engine makes it.

    It has the topic's ``qid``, the ``length`` of its ranking, and the rule's ``sample``. The priors that open a
    review are no part of the ranking or the collection here; ``prior_hits`` counts the relevant ones.

    Parameters
    ----------
    rule : StoppingRule
        The rule whose declared inputs may be read.
    topic : Topic
        The topic.
    sample : Sample, optional
        The controls that the rule has screened.
    """

    def __init__(self, rule: Declared, topic: Topic, sample: Sample | None = None):
        self.qid, self.length, self.sample = topic.qid, len(topic), sample
        self._rule, self._topic, self._size = rule, topic, collection_size(rule, topic)
        self._memo: dict[Hashable, Any] = {}
        self.prior_hits = self._prior_doubts = 0
        if origin := topic.origin:
            self.prior_hits = int(origin.topic.found(origin.opening))
            self._prior_doubts = int(origin.topic.doubts.searchsorted(origin.opening, 'right'))

    @property
    def size(self) -> int:
        """The size of the collection, which the ranking may not cover. It is an error if nobody gave it."""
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
        return not is_whole(self.length, self._size)

    @property
    def docnos(self) -> Array | None:
        """The ranking's ids, if the frame had them."""
        return self._topic.docnos

    @property
    def prior_docnos(self) -> Array:
        """The ids of the relevant priors that opened the review."""
        origin = self._topic.origin
        if origin is None or origin.topic.docnos is None:
            return np.empty(0, dtype=object)
        return origin.topic.docnos[origin.topic.hits[: self.prior_hits] - 1]

    @property
    def relevant_total(self) -> int | None:
        """The number of relevant documents, if the labels settle it. Only an offline bound may ask."""
        if self._rule.facts.promise != 'offline bound':
            raise ValueError("Only a rule whose promise is 'offline bound' may read the number of relevant documents.")
        if self._topic.relevant_total is None and not self.truncated:
            return len(self._topic.hits) + self.prior_hits
        return self._topic.relevant_total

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
        return self._topic.positions(docnos)

    def has(self, name: str) -> bool:
        """Say whether an optional input was given.

        Parameters
        ----------
        name : str
            The name of a declared input.

        Returns
        -------
        bool
            Whether the frame has its column.
        """
        return self._input(name).column(self._rule) in self._topic.columns

    def column(self, name: str) -> Array:
        """Read an input for the whole ranking, reviewed or not.

        Parameters
        ----------
        name : str
            The name of an input that is declared ``ahead``. What a ranker records for each round, such as
            ``round_scores``, is read with ``Seen.by_round`` instead.

        Returns
        -------
        array
            An entry for each document.
        """
        self._require_ahead(name)
        if self._is_by_round(name):
            raise ValueError(
                f'{name} has an entry for each round, and later rounds were shaped by later labels. '
                f'Read those that have ended with seen.by_round({name!r}).'
            )
        return self._values(name, self.length)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Compute a value once for this replay of this topic.

        Parameters
        ----------
        key : hashable
            A name for the value.
        make : callable
            A function of no arguments, called the first time that ``key`` is asked for.

        Returns
        -------
        object
            What ``make`` returned.
        """
        if key not in self._memo:
            self._memo[key] = make()
        return self._memo[key]

    def _input(self, name: str) -> Input:
        for declared in self._rule.inputs:
            if declared.name == name:
                return declared
        raise ValueError(f'{type(self._rule).__name__} reads {name!r} without declaring it in its inputs.')

    def _require_ahead(self, name: str) -> None:
        if not self._input(name).ahead:
            raise ValueError(f'The input {name!r} is not declared ahead=True, so read it with seen.column({name!r}).')

    def _column_name(self, name: str) -> str:
        declared = self._input(name)
        column = declared.column(self._rule)
        if column is None or column not in self._topic.columns:
            raise ValueError(f'{type(self._rule).__name__} needs a {column or name!r} column. {declared.advice}')
        return column

    def _is_by_round(self, name: str) -> bool:
        column = self._column_name(name)
        return column in BY_ROUND and np.ndim(self._topic.columns[column][0]) > 0

    def _record(self, name: str) -> RoundRecord:
        return self.once((RoundRecord, name), lambda: read_record(self._topic, self._column_name(name), self.truncated))

    def _values(self, name: str, depth: int) -> Array:
        """An input for the first ``depth`` documents, with placeholder scores handled as it declares."""
        column, policy, columns = self._column_name(name), self._input(name).placeholders, self._topic.columns
        values = columns[column][:depth]
        if column != 'score' or policy == 'keep' or 'score_imputed' not in columns:
            return values
        imputed = self._topic.flags('score_imputed')[:depth]
        if not imputed.any():
            return values
        if policy == 'refuse':
            raise ValueError(
                f'{type(self._rule).__name__} reads score, but some scores of topic {self.qid!r} are placeholders, '
                'marked score_imputed. Use a ranker that scores every document of the pool with one model.'
            )
        return np.where(imputed, np.nan, as_numbers(values, 'score'))


class Seen:
    """The review at a block of checkpoints; nothing after the last of them is in it. The engine makes it.

    Running columns have one entry a checkpoint: ``n``, ``look``, ``found`` (the relevant documents reviewed),
    ``credited`` and ``dry_run``. ``hits`` (the positions of the relevant documents),
    ``labels`` and ``column`` cover the first ``last`` documents.

    Parameters
    ----------
    pool : Pool
        The topic, without its labels.
    schedule : array of int
        All the rule's checkpoints within the ranking.
    n : array of int
        The number of documents reviewed at each checkpoint of the block.
    look : array of int
        Each checkpoint's place in ``schedule``, from 0.
    explaining : bool
        False when only ``fired`` will be read, so that costly columns may be left out.
    """

    def __init__(self, pool: Pool, schedule: Ints, n: Ints, look: Ints, explaining: bool):
        self.pool, self.schedule, self.n, self.look, self.explaining = pool, schedule, n, look, explaining
        self.last = int(n[-1])
        self.found: Ints = pool._topic.found(n)
        self.hits: Ints = pool._topic.hits[: self.found[-1]].copy()

    @property
    def credited(self) -> Ints:
        """The relevant documents that a claim about recall may count: with the priors, and without the doubtful."""
        pool = self.pool
        doubts = pool._topic.doubts.searchsorted(self.n, 'right') + pool._prior_doubts
        return self.found + pool.prior_hits - doubts

    @property
    def labels(self) -> Bools:
        """The labels reviewed."""
        return self.pool._topic.labels[: self.last].copy()

    @property
    def dry_run(self) -> Ints:
        """How many documents have been reviewed since the latest relevant one."""
        return self.n - self.hit(self.found)

    def hit(self, number: int | Ints) -> Ints:
        """Find a relevant document by its number.

        Parameters
        ----------
        number : int or array of int
            Which relevant document, counting from 1.

        Returns
        -------
        array of int
            Its position, or 0 if ``number`` is below 1.
        """
        return np.concatenate(([0], self.hits))[np.maximum(number, 0)]

    def found_at(self, depth: Any) -> Ints:
        """Count the relevant documents found by an earlier depth.

        Parameters
        ----------
        depth : int or array of int
            The number of documents reviewed then.

        Returns
        -------
        array of int
            How many of them are relevant.
        """
        return self.hits.searchsorted(depth, 'right')

    def column(self, name: str) -> Array:
        """Read an input for the documents reviewed.

        Parameters
        ----------
        name : str
            The name of a declared input.

        Returns
        -------
        array
            An entry for each of the first ``last`` documents; from a record by round, a row of the rounds so far.
        """
        if self.pool._is_by_round(name):
            return self.pool._record(name).through(self.last)[: self.last].copy()
        return self.pool._values(name, self.last).copy()

    def by_round(self, name: str) -> Array:
        """Read what the ranker recorded in the rounds that have ended, for every document of the ranking.

        Parameters
        ----------
        name : str
            The name of an input that is declared ``ahead``, such as ``'round_scores'``.

        Returns
        -------
        array
            A row for each document and a column for each round that had ended by ``last``, the newest at the right.
        """
        self.pool._require_ahead(name)
        return self.pool._record(name).through(self.last)
