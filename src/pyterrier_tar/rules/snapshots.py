"""A model's scores as the review went on, from a ranker's ``round_scores`` or from a frame that the user gives."""

import dataclasses
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd

from ..pools.columns import as_whole_numbers, group_rows, text_ids
from ..replay.facts import Input
from ..replay.parameters import Frame, for_topic
from ..replay.rule import StoppingRule
from ..replay.views import Pool, Seen
from ..stats.arrays import Array, Floats, Ints
from .records import as_probabilities

SnapshotFrame = Annotated[pd.DataFrame, Frame('qid', 'docno', 'index', 'score')]
CheckpointFrame = Annotated[pd.DataFrame, Frame('qid', 'index')]


class Snapshots(NamedTuple):
    """The pool's probabilities, with one column a model, and how many documents had been reviewed when each scored.

    Rows follow the ranking; any documents that it lacks come last.
    """

    indices: Ints
    scores: Floats

    def latest(self, n: Any) -> Any:
        """The column of the newest model that existed after ``n`` documents; -1 if none did."""
        return self.indices.searchsorted(n, 'right') - 1


class RecordRule(StoppingRule):
    """A rule that can take its records from several places: columns, ``score_snapshots`` or ``review_checkpoints``.

    Its ``inputs`` name the usual place, for the catalogue. None is demanded until the rule knows that it needs it.

    Parameters
    ----------
    score_snapshots : DataFrame, optional
        The probabilities of a model that changes: ``qid``, ``docno``, ``index`` (the documents reviewed when it scored)
        and ``score``. Each snapshot scores the whole pool. By default a ``round_scores`` column is used, as ``CAL``
        records it.
    """

    def columns(self) -> Iterator[tuple[str, Input]]:
        for name, declared in super().columns():
            yield name, declared if declared.optional else dataclasses.replace(declared, optional=True)

    def _snapshots(self, view: Pool | Seen) -> Snapshots:
        """The models of ``score_snapshots``, or else of the ``round_scores`` column.

        Every model is listed, but scores are given only for those that existed by the last checkpoint seen. A ``Pool``
        comes before any checkpoint, so it gets no scores.
        """
        pool = view.pool if isinstance(view, Seen) else view
        models = pool.once('snapshots', lambda: self._read_snapshots(pool))
        fitted = models.latest(view.last) + 1 if isinstance(view, Seen) else 0
        return models._replace(scores=models.scores[:, :fitted])

    def _given_checkpoints(self, pool: Pool) -> Ints | None:
        """The topic's ``review_checkpoints``, if there are any."""
        depths = for_topic(self._checkpoint_table, pool.qid, 'review_checkpoints')
        return None if depths is None else pool.without_priors(depths)

    def _read_snapshots(self, pool: Pool) -> Snapshots:
        if self._snapshot_table is not None:
            return _pivot(pool, *for_topic(self._snapshot_table, pool.qid, 'score_snapshots'))
        ends, scores = pool.inputs.record('round_scores')
        if pool.length not in ends:
            raise ValueError(f'The ranking of topic {pool.qid!r} was cut short, but round_scores needs the whole pool.')
        return Snapshots(ends, as_probabilities(scores, 'round_scores'))

    @cached_property
    def _snapshot_table(self) -> dict[str, tuple[Array, Ints, Floats]] | None:
        frame = getattr(self, 'score_snapshots', None)
        if frame is None:
            return None
        docnos, indices = text_ids(frame['docno'], 'docno'), _depths(frame, 'score_snapshots', 0)
        scores = as_probabilities(frame['score'], 'The score of score_snapshots')
        return {qid: (docnos[rows], indices[rows], scores[rows]) for qid, rows in group_rows(frame['qid']).items()}

    @cached_property
    def _checkpoint_table(self) -> dict[str, Ints] | None:
        frame = getattr(self, 'review_checkpoints', None)
        if frame is None:
            return None
        indices = _depths(frame, 'review_checkpoints', 1)
        return {qid: np.unique(indices[rows]) for qid, rows in group_rows(frame['qid']).items()}


def require_whole_pool(pool: Pool, scored: int, rule: StoppingRule) -> None:
    """Refuse records that leave out part of the collection."""
    if pool.truncated and scored != pool.size:
        raise ValueError(
            f'{type(rule).__name__} needs every document of the collection, reviewed or not, but topic {pool.qid!r} '
            f'has {scored} of {pool.size}. Give it a ranker that scores the whole pool, such as tar.CAL.'
        )


def _depths(frame: pd.DataFrame, name: str, least: int) -> Ints:
    indices = as_whole_numbers(frame['index'], f'The index of {name}')
    if indices.min(initial=least) < least:
        raise ValueError(
            f'The index of {name} counts documents reviewed from {least}, so it cannot be {indices.min()}.'
        )
    return indices


def _pivot(pool: Pool, docnos: Array, depths: Ints, scores: Floats) -> Snapshots:
    """Turn a topic's rows of ``score_snapshots`` into a matrix, without the priors that opened the review."""
    (documents, listed), (columns, indices) = pd.factorize(docnos), pd.factorize(depths, sort=True)
    places = pool.positions(listed)
    matrix = np.full((len(listed), len(indices)), np.nan) if len(scores) == len(listed) * len(indices) else None
    if matrix is not None:
        matrix[documents, columns] = scores
    if matrix is None or np.isnan(matrix).any() or np.count_nonzero(places) < pool.length:
        raise ValueError(f'Each of the score_snapshots of topic {pool.qid!r} must score every document exactly once.')
    unranked = (places == 0) & ~pd.Index(listed).isin(pool.opening_docnos)
    rows = np.append(places.argsort()[len(listed) - pool.length :], unranked.nonzero())
    return Snapshots(pool.without_priors(indices), matrix[rows])
