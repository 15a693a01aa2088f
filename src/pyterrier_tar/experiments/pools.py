"""What ``evaluate`` reads from a dataset: each topic's query, documents, pool and labels."""

import inspect
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..datasets.base import ReviewDataset
from ..datasets.demo import DemoDataset
from ..datasets.judgements import Judgements
from ..metrics.qrels import Qrels
from ..pools.columns import few, group_rows, require_columns, require_distinct, text_id, text_ids

FIELDS = ['docno', 'title', 'text']


class Pools:
    """A dataset of the user's own. A topic's pool is the union of its corpus and its qrels."""

    has_corpus = True

    def __init__(self, dataset: Any, variant: str | None):
        self.dataset, self.variant = dataset, variant
        given = getattr(dataset, 'name', None)
        self.name = given if isinstance(given, str) and given else type(dataset).__name__
        self.synthetic = isinstance(dataset, DemoDataset)

    def qids(self) -> list[str]:
        """Every topic."""
        return list(self._topics)

    def without_text(self, qids: list[str]) -> set[str]:
        """The topics that are known to have no text."""
        return set()

    def unjudged(self, qids: list[str]) -> set[str]:
        """The topics that the dataset is known not to judge at the chosen level."""
        return set()

    def topic(self, qid: str) -> pd.DataFrame:
        """The topic's row."""
        return self._topics[qid].assign(qid=qid).drop(columns='label', errors='ignore')

    def run(self, name: str) -> pd.DataFrame:
        """A released run."""
        if not hasattr(self.dataset, 'get_results'):
            raise ValueError(f'{self.name} has no get_results(), so it has no run {name!r}.')
        return self.dataset.get_results(name)

    def read(self, qid: str, text: bool) -> tuple[pd.DataFrame, Judgements]:
        """The topic's documents, which may be left unread unless ``text`` is set, and its labelled pool."""
        documents = _document_frame(self.dataset.get_corpus_iter(qid=self._topics[qid]['qid'].item()), qid)
        judged = self._qrels.judged(qid)
        listed, known = set(documents['docno']), judged.relevant.union(judged.irrelevant)
        if listed and listed.isdisjoint(known):
            raise ValueError(
                f'The corpus and the qrels of topic {qid!r} have no document in common: one has ids like '
                f'{min(listed)!r}, the other like {min(known)!r}. Use the same docno in both.'
            )
        pool = sorted(listed | known)
        return documents, Judgements(qid, np.array(pool, dtype=object), judged.mark(pool))

    @cached_property
    def _topics(self) -> dict[str, pd.DataFrame]:
        topics = self.dataset.get_topics()
        require_columns(topics, {'qid': ''}, f'The topics of {self.name}')
        rows = {qid: topics.iloc[own].reset_index(drop=True) for qid, own in group_rows(topics['qid']).items()}
        if len(rows) < len(topics):
            raise ValueError(f'The topics of {self.name} repeat a qid; keep one row for each.')
        return rows

    @cached_property
    def _qrels(self) -> Qrels:
        return Qrels(self.dataset.get_qrels() if self.variant is None else self.dataset.get_qrels(self.variant))


class ReviewPools(Pools):
    """A ``tar:`` dataset, whose qrels list each pool, so that text is read only for rankers and rules that use it."""

    def qids(self) -> list[str]:
        return self.dataset.qids(self.variant)

    def without_text(self, qids: list[str]) -> set[str]:
        return set(qids).difference(self.dataset.select(qids).topics_with_text())

    def unjudged(self, qids: list[str]) -> set[str]:
        return set(qids).difference(self.dataset.select(qids).describe(self.variant)['qid'])

    def topic(self, qid: str) -> pd.DataFrame:
        return self.dataset.select(qid).get_topics()

    def read(self, qid: str, text: bool) -> tuple[pd.DataFrame, Judgements]:
        records = self.dataset.get_corpus_iter(qid) if text else []
        return _document_frame(records, qid), self.dataset.judgements(qid, self.variant)


class QrelsPools(Pools):
    """A qrels frame and runs. Where the qrels list only relevant documents, the pool is what the runs rank."""

    has_corpus = False

    def __init__(self, qrels: pd.DataFrame, runs: list[pd.DataFrame]):
        super().__init__(None, None)
        self.name, self._qrels = 'qrels', Qrels(qrels)
        self._ranked: dict[str, set[str]] = {}
        for run in runs:
            require_columns(run, {'qid': '', 'docno': ''}, 'A run')
            docnos = text_ids(run['docno'], 'docno')
            for qid, rows in group_rows(run['qid']).items():
                self._qrels.judged(qid)  # refuses a ranked topic that the qrels lack
                self._ranked.setdefault(qid, set()).update(docnos[rows].tolist())

    def qids(self) -> list[str]:
        return list(self._qrels.rows)

    def without_text(self, qids: list[str]) -> set[str]:
        return set(qids)

    def topic(self, qid: str) -> pd.DataFrame:
        return pd.DataFrame({'qid': [qid], 'query': ['']})

    def read(self, qid: str, text: bool) -> tuple[pd.DataFrame, Judgements]:
        judged, ranked = self._qrels.judged(qid), self._ranked.get(qid, set())
        if not judged.irrelevant and not judged.relevant <= ranked:
            raise ValueError(
                f'The qrels of topic {qid!r} list only relevant documents, and some are in no run, so its pool is '
                'unknown. Give qrels that list the irrelevant documents too, or a run of the whole collection.'
            )
        pool = sorted(judged.relevant.union(judged.irrelevant or ranked))
        return _document_frame([], qid), Judgements(qid, np.array(pool, dtype=object), judged.mark(pool))


def open_pools(dataset: Any, variant: str | None, runs: list[pd.DataFrame]) -> Pools:
    """The reader for a dataset object or a qrels frame."""
    if isinstance(dataset, ReviewDataset):
        return ReviewPools(dataset, variant)
    if isinstance(dataset, pd.DataFrame):
        if variant is not None:
            raise ValueError('qrels_variant chooses among the qrels of a dataset; leave it out for a frame.')
        return QrelsPools(dataset, runs)
    if not all(hasattr(dataset, name) for name in ('get_topics', 'get_qrels', 'get_corpus_iter')):
        raise ValueError(
            "dataset must be an id such as 'tar:demo', a qrels frame, a finished review, or an object with "
            f'get_topics(), get_qrels() and get_corpus_iter(qid=...), not {type(dataset).__name__}.'
        )
    try:
        inspect.signature(dataset.get_corpus_iter).bind(qid='')
    except TypeError:
        raise ValueError(
            f'{type(dataset).__name__} has one corpus for all topics. Wrap it in an object whose '
            'get_corpus_iter(qid) yields the candidates of one review.'
        ) from None
    return Pools(dataset, variant)


def chosen_topics(known: list[str], topics: Any) -> list[str]:
    """The qids that ``topics`` names, as one qid, several, or a frame of topics; ``None`` is all."""
    if topics is None:
        return known
    given = topics['qid'] if isinstance(topics, pd.DataFrame) else [topics] if np.isscalar(topics) else topics
    qids = list(dict.fromkeys(text_id(qid, 'qid') for qid in given))
    unknown = sorted(set(qids).difference(known))
    if unknown or not qids:
        raise ValueError(f'topics names {few(unknown)}, but the dataset has {few(known)}.')
    return qids


def _document_frame(records: Iterable[Any], qid: str) -> pd.DataFrame:
    """In ``docno`` order and without other fields, since either could give labels away."""
    frame = pd.DataFrame(records if isinstance(records, pd.DataFrame) else list(records), columns=FIELDS)
    docnos = text_ids(frame['docno'], 'docno')
    require_distinct(docnos, qid, 'the corpus')
    return frame.astype(object).fillna('').assign(docno=docnos).sort_values('docno', ignore_index=True)
