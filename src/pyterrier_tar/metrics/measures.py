"""ir-measures measures of a rule's output, for ``pt.Experiment`` and ``pt.GridSearch``."""

import hashlib
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from ir_measures import Measure, Metric
from ir_measures.measures import ParamInfo

from ..pools.columns import as_whole_numbers, few, group_rows, text_ids
from ..pools.ids import Ids
from ..replay.parameters import SIZE, TARGET, Number, for_topic
from ..replay.topic import column_size
from ..stats.exact import at_least
from .qrels import Judged, Qrels
from .reviews import outside_controls

CHECKS = {'target_recall': TARGET, 'collection_size': SIZE, 'miss_cost': Number(0)}
AIMED = {'target_recall': ParamInfo(required=True)}
SIZED = {'collection_size': ParamInfo(default=None)}


class Screened(NamedTuple):
    """What a run returned for one topic. ``size`` comes from a ``collection_size`` column, if there is one."""

    qid: str
    judged: Judged
    ids: Ids
    found: int
    cost: int
    size: int | None


class StoppingMeasure(Measure):
    """A measure of the set of documents that a rule returns. A topic with no rows is a stop at 0."""

    AT_PARAM = 'target_recall'
    RUN_INPUTS = ('query_id', 'doc_id')
    QREL_INPUTS = ('query_id', 'doc_id', 'relevance')

    def __init__(self, **params: Any):
        super().__init__(**{name: CHECKS[name].check(name, value) for name, value in params.items()})
        self.__name__ = self.NAME
        self._name = super().__repr__().removesuffix('.0')

    def value(self, screened: Screened) -> float:
        """The measure for one topic."""
        raise NotImplementedError

    def runtime_impl(self, qrels: pd.DataFrame, run: pd.DataFrame) -> Iterator[Metric]:
        """ir-measures calls this, in place of a provider."""
        empty = []
        for given_qid, screened in _screened(qrels, run):
            empty += [] if screened.judged.relevant else [screened.qid]
            yield Metric(given_qid, self, self.value(screened))
        if empty and 'target_recall' in self.params:
            warnings.warn(
                f'{self} counts topics with nothing relevant as misses, since PyTerrier averages over every topic: '
                f'{few(empty)}. Leave them out of the topics and the qrels.',
                stacklevel=2,
            )

    def reached(self, screened: Screened) -> bool:
        """Whether recall is at the target, which it never is with nothing relevant."""
        total = len(screened.judged.relevant)
        return total > 0 and at_least(screened.found, self['target_recall'] * total)

    def fraction(self, screened: Screened) -> float:
        """The share of the collection that was screened, controls included."""
        qid, judged, ids, _, cost, listed = screened
        size = for_topic(self['collection_size'], qid, 'collection_size') or listed
        if size is None and cost:
            size = len(judged)
            if size == len(judged.relevant) or size < ids.count_with(judged.ids):
                raise ValueError(
                    f'{self} needs collection_size, as the qrels do not list the whole pool of topic {qid!r}. '
                    'Give it to the measure, as a number or a mapping from qid to number.'
                )
        if cost > (size or 0):
            raise ValueError(f'collection_size is {size} for topic {qid!r}, but {cost} documents were screened.')
        return cost / (size or 1)

    def _param_repr(self, value: Any) -> str:
        if not isinstance(value, dict):
            return repr(value)
        return f'<{len(value)} topics, {hashlib.sha256(repr(sorted(value.items())).encode()).hexdigest()[:8]}>'

    def __repr__(self) -> str:
        return self._name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Measure | str) and str(other) == self._name  # GridSearch looks scores up by name

    def __hash__(self) -> int:
        return hash(self._name)


class Reliability(StoppingMeasure):
    NAME = 'Reliability'
    SUPPORTED_PARAMS = AIMED

    def value(self, screened: Screened) -> float:
        return float(self.reached(screened))


class ReviewFraction(StoppingMeasure):
    NAME = 'ReviewFraction'
    SUPPORTED_PARAMS = SIZED

    def value(self, screened: Screened) -> float:
        return self.fraction(screened)


class NegStoppingLoss(StoppingMeasure):
    NAME = 'NegStoppingLoss'
    SUPPORTED_PARAMS = AIMED | SIZED | {'miss_cost': ParamInfo(default=1.0)}

    def value(self, screened: Screened) -> float:
        return -self.fraction(screened) - self['miss_cost'] * (not self.reached(screened))


def reliability(target_recall: float) -> Measure:
    """1 for a topic whose returned documents reach the target, else 0."""
    return Reliability(target_recall=target_recall)


def review_fraction(collection_size: Any = None) -> Measure:
    """The documents returned, and the controls beyond them, over the size of the collection.

    The size is the argument, else a ``collection_size`` column, else the length of qrels that list the whole pool.
    """
    return ReviewFraction(collection_size=collection_size)


def neg_stopping_loss(target_recall: float, collection_size: Any = None, *, miss_cost: float = 1.0) -> Measure:
    """Minus the review fraction, and minus ``miss_cost`` if the target is missed; higher is better, for tuning."""
    return NegStoppingLoss(target_recall=target_recall, collection_size=collection_size, miss_cost=miss_cost)


def sign_test(first: Any, second: Any) -> tuple[int, float]:
    """The topics on which ``first`` is higher, and the exact two-sided p-value; for ``pt.Experiment(test=...)``."""
    from scipy.special import bdtr

    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    wins, losses = int((first > second).sum()), int((first < second).sum())
    return wins, min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def _screened(qrels: pd.DataFrame, run: pd.DataFrame) -> Iterator[tuple[Any, Screened]]:
    """Each topic of the qrels, under the id that they give it."""
    judgements, returned = Qrels(qrels), group_rows(run['query_id'])
    given_qids, docnos, outside = qrels['query_id'].array, text_ids(run['doc_id'], 'docno'), outside_controls(run)
    run_sizes, qrels_sizes = (
        as_whole_numbers(frame['collection_size'], 'collection_size') if 'collection_size' in frame.columns else None
        for frame in (run, qrels)
    )
    for qid in returned | judgements.rows:
        rows = returned.get(qid, slice(0))
        topic, judged = judgements.label(qid, docnos[rows])
        own = judgements.rows[qid]
        size = None if qrels_sizes is None else column_size(qrels_sizes[own], qid)
        if run_sizes is not None and len(topic):
            size = column_size(run_sizes[rows], qid)
        cost = len(topic) + int(outside[rows].max(initial=0))
        first = own.start if isinstance(own, slice) else own[0]
        yield given_qids[first], Screened(qid, judged, topic.memo[Ids], len(topic.hits), cost, size)
