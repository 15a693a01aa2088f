"""The forms of ranker that ``evaluate`` accepts, and how each ranks one topic without its labels."""

import copy
import dataclasses
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyterrier as pt

from ..datasets.completion import RANKING
from ..pools.columns import few, group_rows, require_columns, text_ids
from ..rankers.bm25 import bm25_ranking
from ..rankers.cal import SIMULATORS
from ..rankers.shuffle import random_ranking
from ..rankers.simulation import Simulator
from .pools import Pools
from .specs import check_name

BASELINES = ('bm25', 'random')


@dataclasses.dataclass(frozen=True)
class RankerContext:
    """What a ranker factory is told about one topic. None of it holds or depends on a label.

    ``topic`` is one row with ``qid`` and ``query``; ``documents`` has ``docno``, ``title`` and ``text``; ``pool`` has
    the ``qid`` and ``docno`` of every candidate. ``index_path`` is an empty folder, kept until the topic is ranked.
    """

    topic: pd.DataFrame
    documents: pd.DataFrame
    pool: pd.DataFrame
    index_path: Path

    @property
    def qid(self) -> str:
        """The topic's id."""
        return self.topic['qid'].item()


class Simulation(NamedTuple):
    """One simulated review, as a worker is sent it. The simulator learns a label only by choosing its document."""

    simulator: Simulator
    qid: str
    title: str
    documents: pd.DataFrame
    labels: dict[str, bool]
    seed: int

    def perform(self) -> pd.DataFrame:
        """The review order, with the simulator's records."""
        return self.simulator.review(self.qid, self.title, self.documents, self._oracle, self.seed)

    def _oracle(self, docnos: list[str]) -> list[bool]:
        return [self.labels[docno] for docno in docnos]


@dataclasses.dataclass
class Ranker:
    """A named ranker: a ``run`` by topic, a ``simulator``, or a ``factory``."""

    name: str
    shown: str
    run: dict[str, pd.DataFrame] | None = None
    simulator: Simulator | None = None
    factory: Any = None
    needs_text: bool = False

    def rank(self, topic: pd.DataFrame, documents: pd.DataFrame, pool: pd.DataFrame) -> pd.DataFrame:
        """The factory's checked ranking, which may be empty."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            made = self.factory(RankerContext(topic.copy(), documents.copy(), pool.copy(), Path(folder)))
            ranking = made(topic.copy()) if isinstance(made, pt.Transformer) else made
        if isinstance(ranking, pd.DataFrame) and not len(ranking):
            return ranking
        _check_ranking(ranking, self.name)
        qid, ranked = topic['qid'].item(), set(text_ids(ranking['docno'], 'docno'))
        if set(group_rows(ranking['qid'])) != {qid}:
            raise ValueError(f'{self.name} was asked to rank topic {qid!r}, and returned rows of another topic.')
        if strays := sorted(ranked.difference(pool['docno'])):
            raise ValueError(
                f'{self.name} ranked documents outside the pool of topic {qid!r}: {few(strays)}. Each topic has its '
                'own candidates, so pass a factory that indexes context.documents.'
            )
        return ranking.drop(columns=list({*topic, *pt.model.query_columns(ranking)} - {'qid'}), errors='ignore')


def named_rankers(ranker: Any, rankers: Any, name: str | None) -> dict[str, Any]:
    """The ``ranker`` or the ``rankers`` of ``evaluate``, by name."""
    if (ranker is None) == (rankers is None):
        raise ValueError("Give exactly one of ranker and rankers, such as ranker='bm25'.")
    if rankers is None:
        return {check_name(_default_name(ranker) if name is None else name, 'ranker'): ranker}
    if name is not None:
        raise ValueError('ranker_name names a single ranker; with rankers, the keys of the mapping are the names.')
    given = [rankers] if isinstance(rankers, str) else rankers
    named = dict(given) if isinstance(given, Mapping) else {_default_name(one): one for one in given}
    if not named or len(named) < len(given):
        raise ValueError("rankers must give each of one or more rankers its own name, as in {'BM25': 'bm25'}.")
    return {check_name(key, 'ranker'): one for key, one in named.items()}


def resolve_ranker(name: str, given: Any, pools: Pools, seed: int) -> Ranker:
    """The ranker that a name, frame, transformer or factory stands for."""
    shown = given if isinstance(given, str) else _default_name(given)
    if isinstance(given, str):
        if given == 'bm25':
            return Ranker(name, shown, factory=_bm25, needs_text=True)
        if given == 'random':
            return Ranker(name, shown, factory=lambda context: random_ranking(context.pool, seed))
        given = _released_or_simulated(given, pools)
    given = given() if isinstance(given, type) and issubclass(given, Simulator) else given
    if isinstance(given, pd.DataFrame):
        _check_ranking(given, name)
        return Ranker(name, shown, run={qid: given.iloc[rows] for qid, rows in group_rows(given['qid']).items()})
    if isinstance(given, Simulator):
        simulator = copy.copy(given)
        simulator.dataset = None  # the pool and the labels are the experiment's
        return Ranker(name, repr(given), simulator=simulator, needs_text=True)
    if isinstance(given, pt.Transformer):
        return Ranker(name, repr(given), factory=lambda context: given)
    if not callable(given):
        raise ValueError(f'The ranker {name!r} must be a name, a frame, a transformer or a function, not {given!r}.')
    return Ranker(name, shown, factory=given, needs_text=True)


def _released_or_simulated(name: str, pools: Pools) -> Any:
    if name in SIMULATORS:
        return SIMULATORS[name]
    if name.startswith(('autotar', 'run:')):
        return pools.run(name.removeprefix('run:'))
    names = ', '.join(map(repr, [*BASELINES, *SIMULATORS, 'autotar']))
    raise ValueError(f"There is no ranker {name!r}. Choose {names}, or 'run:<name>' for a released run.")


def _bm25(context: RankerContext) -> pd.DataFrame:
    """A document without text is scored too, as empty, so that no score is a placeholder."""
    documents = context.pool[['docno']].merge(context.documents, how='left').fillna('')
    return bm25_ranking(documents, context.topic['query'].item(), context.qid)


def _default_name(ranker: Any) -> str:
    if isinstance(ranker, str):
        return ranker
    return 'run' if isinstance(ranker, pd.DataFrame) else getattr(ranker, '__name__', type(ranker).__name__)


def _check_ranking(ranking: Any, name: str) -> None:
    require_columns(ranking, RANKING, f'The output of the ranker {name!r}')
    if labels := [column for column in ('label', 'relevance') if column in ranking]:
        raise ValueError(
            f'The output of the ranker {name!r} has a {labels[0]!r} column. Labels are attached only after ranking, '
            'so drop it; for a finished review, pass the labelled frame as the dataset.'
        )
