"""What a rule may see: the pool without its labels, and the review so far."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from ..pools.rankings import check_size, is_whole
from ..stats.arrays import Array, Bools, Ints
from .facts import Declared
from .input_reader import InputReader
from .parameters import for_topic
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

    It has the topic's ``qid``, the ``length`` of its ranking, the ``sample`` that the rule has screened, and a reader
    of the rule's ``inputs``. The priors that open a review are no part of the ranking or the collection here;
    ``prior_hits`` counts the relevant ones.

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
        self.inputs = InputReader(rule, topic, self.truncated)
        self.prior_hits = 0 if topic.origin is None else int(topic.as_given.found(topic.origin.opening))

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
    def opening_docnos(self) -> Array:
        """The ids of all the priors that opened the review."""
        return self._topic.opening_docnos

    @property
    def prior_docnos(self) -> Array:
        """The ids of the relevant priors that opened the review."""
        opening = self.opening_docnos
        return opening[self._topic.as_given.labels[: len(opening)]]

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

    def without_priors(self, depths: Ints) -> Ints:
        """Convert depths that the user counted in the whole ranking to the depths that a rule counts.

        Parameters
        ----------
        depths : array of int
            Numbers of documents reviewed, priors included.

        Returns
        -------
        array of int
            How many of those documents are evidence.
        """
        return self._topic.to_evidence(depths)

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
        return self.inputs.has(name)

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
        self.inputs.require_ahead(name)
        if self.inputs.is_by_round(name):
            raise ValueError(
                f'{name} has an entry for each round, and later rounds were shaped by later labels. '
                f'Read those that have ended with seen.by_round({name!r}).'
            )
        return self.inputs.values(name, self.length)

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


def labelled_topic(pool: Pool) -> Topic:
    """The topic behind a pool, labels and all. Only a combined rule may ask, to hand it to its members' walks."""
    return pool._topic


class Seen:
    """The review at a block of checkpoints; nothing after the last of them is in it. The engine makes it.

    ``n``, ``look``, ``found`` (the relevant documents reviewed), ``credited`` and ``dry_run`` are arrays with an entry
    for each checkpoint. ``last`` is the depth of the last checkpoint. ``hits`` (the positions of the relevant
    documents, from 1), ``labels`` and ``column`` cover the documents up to there.

    Parameters
    ----------
    pool : Pool
        The topic, without its labels.
    topic : Topic
        The topic, of which only the labels up to the block's last checkpoint are given out.
    schedule : array of int
        All the rule's checkpoints within the ranking.
    n : array of int
        The number of documents reviewed at each checkpoint of the block.
    look : array of int
        Each checkpoint's place in ``schedule``, from 0.
    explaining : bool
        False when only ``fired`` will be read, so that costly columns may be left out.
    """

    def __init__(self, pool: Pool, topic: Topic, schedule: Ints, n: Ints, look: Ints, explaining: bool):
        self.pool, self.schedule, self.n, self.look, self.explaining = pool, schedule, n, look, explaining
        self.last, self._topic = int(n[-1]), topic
        self.found: Ints = topic.found(n)
        self.hits: Ints = topic.hits[: self.found[-1]].copy()

    @property
    def credited(self) -> Ints:
        """The relevant documents that a claim about recall may count: with the priors, and without the doubtful."""
        doubts = self._topic.doubts.searchsorted(self.n, 'right')
        if origin := self._topic.origin:
            doubts += origin.topic.doubts.searchsorted(origin.opening, 'right')
        return self.found + self.pool.prior_hits - doubts

    @property
    def labels(self) -> Bools:
        """The labels reviewed."""
        return self._topic.labels[: self.last].copy()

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
        if self.pool.inputs.is_by_round(name):
            return self.pool.inputs.record(name).through(self.last)[: self.last].copy()
        return self.pool.inputs.values(name, self.last).copy()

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
        self.pool.inputs.require_ahead(name)
        return self.pool.inputs.record(name).through(self.last)
