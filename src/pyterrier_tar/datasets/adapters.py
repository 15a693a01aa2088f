"""Bare qrels, a user's records and other people's datasets, behind the interface of our own."""

import inspect
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyterrier as pt

from ..pools.columns import group_rows, quote_some, require_columns, text_ids
from ..pools.completion import Unjudged, pool_of_run
from ..pools.judgements import Coverage, Judgements, id_index
from ..pools.qrels import IDS, Qrels
from .base import ReviewDataset
from .documents import document_frame, has_content

Queries: TypeAlias = str | Mapping[str, str] | None
"""One query for every topic, or some by qid."""


class QrelsDataset(ReviewDataset):
    """Qrels without text. Where they do not list the pools, a topic's pool also holds all that the runs rank."""

    name = 'qrels'

    def __init__(self, qrels: pd.DataFrame, runs: Iterable[pd.DataFrame] = (), unjudged: Unjudged = 'auto'):
        self._qrels = Qrels.from_frame(qrels)
        self._unsplit = dict.fromkeys(self._qrels.topics, '')
        ranked: dict[str, set[str]] = {}
        for run in runs:
            require_columns(run, IDS, 'A run')
            docnos = text_ids(run['docno'], 'docno')
            for qid, rows in group_rows(run['qid']).items():
                ranked.setdefault(qid, set()).update(docnos[rows])
        for qid, pool in ranked.items():
            judgements = self._qrels.judgements(qid)
            if unjudged == 'irrelevant' or judgements.coverage is Coverage.RELEVANT_ONLY:
                self._qrels.topics[qid] = pool_of_run(judgements.match(np.array(sorted(pool), dtype=object)))

    def _parse(self, variant: str | None) -> tuple[None, str]:
        if variant is not None:
            raise ValueError(f'The variant {variant!r} chooses among the qrels of a dataset; leave it out for a frame.')
        return None, ''

    def _splits(self) -> Mapping[str, str]:
        return self._unsplit

    def _topic(self, qid: str) -> dict[str, Any]:
        return {'query': ''}

    def _judgements(self, qid: str, level: str) -> Judgements:
        return self._qrels.judgements(qid)

    def _has_text(self, qid: str) -> bool:
        return False

    def _documents(self, qid: str) -> pd.DataFrame:
        return document_frame([], self.name)


class RecordsDataset(ReviewDataset):
    """Frames of labelled records, each with ``qid``, ``query``, ``label`` and the columns of a document."""

    def __init__(self, name: str, frames: list[pd.DataFrame], queries: Queries):
        self.name = name
        self._topics: dict[str, RecordedTopic] = {}
        for frame in frames:
            for qid, rows in group_rows(frame['qid']).items():
                if qid in self._topics:
                    raise ValueError(f'Two files of {name} hold topic {qid!r}. Put its records in one, or rename it.')
                self._topics[qid] = _recorded_topic(qid, frame.iloc[rows])
        self._unsplit, self._queries = dict.fromkeys(self._topics, ''), _by_qid(queries, self._topics)

    def _parse(self, variant: str | None) -> tuple[None, str]:
        if variant is not None:
            raise ValueError(f'{self.name} has one set of labels, and no variant {variant!r}.')
        return None, ''

    def _splits(self) -> Mapping[str, str]:
        return self._unsplit

    def _topic(self, qid: str) -> dict[str, Any]:
        return {'query': self._queries.get(qid, self._topics[qid].query)}

    def _judgements(self, qid: str, level: str) -> Judgements:
        return self._topics[qid].judgements

    def _records(self, qid: str, pool: Judgements | None = None) -> pd.DataFrame:
        return self._topics[qid].documents


class RecordedTopic(NamedTuple):
    query: str
    documents: pd.DataFrame
    judgements: Judgements


def _recorded_topic(qid: str, records: pd.DataFrame) -> RecordedTopic:
    queries = [query for query in records['query'].unique() if query]
    if len(queries) > 1:
        raise ValueError(f'Topic {qid!r} has more than one query: {quote_some(queries)}. Give each its own topic.')
    if records['label'].all():
        raise ValueError(
            f'Topic {qid!r} has no pool: all {len(records):,} of its records are relevant. Add the irrelevant ones.'
        )
    documents = document_frame(records, f'topic {qid!r}')
    docnos = id_index(documents['docno'].to_numpy())
    judgements = Judgements(qid, docnos, docnos.isin(records['docno'][records['label']]))
    return RecordedTopic(next(iter(queries), ''), documents, judgements)


class CorpusFrame(NamedTuple):
    """A frame of documents as the source of an ``AdaptedDataset``."""

    documents: pd.DataFrame

    def get_corpus_iter(self) -> pd.DataFrame:
        return self.documents


class AdaptedDataset(ReviewDataset):
    """Any object with ``get_topics``, ``get_qrels`` and ``get_corpus_iter``, each of which is read once.

    If ``get_corpus_iter`` takes a ``qid``, each topic has its own corpus; otherwise all share one. A topic's pool is
    its corpus together with its qrels, and an unjudged document is irrelevant. A variant is passed to ``get_qrels``.
    ``topics``, ``qrels`` and ``queries`` take the place of the object's own.
    """

    def __init__(
        self,
        source: Any,
        name: str | None = None,
        topics: pd.DataFrame | None = None,
        qrels: pd.DataFrame | None = None,
        queries: Queries = None,
    ):
        needed = ('get_corpus_iter', 'get_topics', 'get_qrels') if qrels is None else ('get_corpus_iter',)
        if not all(hasattr(source, method) for method in needed):
            raise ValueError(
                "The dataset must be an id such as 'tar:demo', a file or frame of labelled records, a qrels frame, or "
                f'an object with get_topics(), get_qrels() and get_corpus_iter(), not {type(source).__name__}.'
            )
        self.source, self.name = source, name or _source_name(source)
        self.synthetic = isinstance(source, ReviewDataset) and source.synthetic
        self._given_topics, self._queries, self._shares_corpus = topics, queries, _shares_corpus(source)
        self._qrels = {} if qrels is None else {'': Qrels.from_frame(qrels)}
        self._pools: dict[tuple[str, str], Judgements] = {}
        self._corpora: dict[str | None, tuple[pd.DataFrame, pd.Index]] = {}

    def shared_corpus(self) -> pd.DataFrame | None:
        return self._corpus(None)[0] if self._shares_corpus else None

    @cached_property
    def _topics(self) -> dict[str, dict[str, Any]]:
        """Each topic's row. Its ``qid`` is as the source gave it."""
        topics = self._given_topics
        if topics is None and hasattr(self.source, 'get_topics'):
            topics = self.source.get_topics()
        elif topics is None:
            topics = pd.DataFrame({'qid': list(self._level_qrels('').topics)})
        require_columns(topics, {'qid': ''}, f'The topics of {self.name}')
        rows = topics.drop(columns='label', errors='ignore').to_dict('records')
        by_qid = dict(zip(text_ids(topics['qid'], 'qid'), rows, strict=True))
        if len(by_qid) < len(rows):
            raise ValueError(f'The topics of {self.name} repeat a qid; keep one row for each.')
        for qid, query in _by_qid(self._queries, by_qid).items():
            by_qid[qid] |= {name: query for name in ('query', 'title') if name == 'query' or name in topics}
        return by_qid

    @cached_property
    def _unsplit(self) -> dict[str, str]:
        return dict.fromkeys(self._topics, '')

    def _corpus(self, qid: str | None) -> tuple[pd.DataFrame, pd.Index]:
        """The documents that serve a topic, and an index of their ids."""
        key = None if self._shares_corpus else qid
        if key not in self._corpora:
            arguments = {} if key is None else {'qid': self._topics[key]['qid']}
            where = self.name if key is None else f'topic {key!r}'
            documents = document_frame(self.source.get_corpus_iter(**arguments), where)
            self._corpora[key] = documents, id_index(documents['docno'].to_numpy())
        return self._corpora[key]

    def _level_qrels(self, level: str) -> Qrels:
        if level not in self._qrels:
            self._qrels[level] = Qrels.from_frame(self.source.get_qrels(level) if level else self.source.get_qrels())
        return self._qrels[level]

    def _parse(self, variant: str | None) -> tuple[None, str]:
        return None, variant or ''

    def _splits(self) -> Mapping[str, str]:
        return self._unsplit

    def _topic(self, qid: str) -> dict[str, Any]:
        row = self._topics[qid]
        return {'query': row.get('title', row.get('text', ''))} | {
            name: value for name, value in row.items() if name != 'qid'
        }

    def _is_judged(self, qid: str, level: str) -> bool:
        return qid in self._level_qrels(level).topics

    def _judgements(self, qid: str, level: str) -> Judgements:
        if (qid, level) not in self._pools:
            judged, (_, corpus) = self._level_qrels(level).judgements(qid), self._corpus(qid)
            if not len(corpus) and judged.coverage is Coverage.RELEVANT_ONLY:
                raise ValueError(
                    f'Topic {qid!r} of {self.name} has no pool: its corpus is empty, and its qrels list only relevant '
                    'documents. Give its candidates in the corpus, or as qrels rows with label 0.'
                )
            pool = judged.widened(corpus)
            if len(corpus) and len(pool) == len(corpus) + len(judged):
                raise judged.foreign_ids(corpus.to_numpy(), 'the corpus')
            if judged.coded_1_and_2:
                judged.match(corpus.to_numpy())  # This refuses the qrels if they make the whole corpus relevant.
            self._pools[qid, level] = pool
        return self._pools[qid, level]

    def _has_text(self, qid: str) -> bool:
        return has_content(self._records(qid))

    def _records(self, qid: str, pool: Judgements | None = None) -> pd.DataFrame:
        return self._corpus(qid)[0]

    def _run(self, name: str | None) -> pd.DataFrame:
        run = self.source.get_results(name) if hasattr(self.source, 'get_results') else None
        if run is None:
            raise ValueError(f'{self.name} has no get_results(), so it has no run {name!r}.')
        return run


def _shares_corpus(source: Any) -> bool:
    """Whether ``get_corpus_iter`` takes no ``qid``. PyTerrier's own datasets accept any keyword, and ignore it."""
    parameters = inspect.signature(source.get_corpus_iter).parameters
    takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    return 'qid' not in parameters and (not takes_any or isinstance(source, pt.datasets.Dataset))


def _source_name(source: Any) -> str:
    if hasattr(source, 'irds_ref') and hasattr(source.irds_ref(), 'dataset_id'):
        return f'irds:{source.irds_ref().dataset_id()}'
    name = getattr(source, 'name', None)
    return name if isinstance(name, str) and name else type(source).__name__


def _by_qid(queries: Queries, qids: Iterable[str]) -> Mapping[str, str]:
    if not isinstance(queries, Mapping):
        return {} if queries is None else dict.fromkeys(qids, queries)
    if unknown := sorted(set(queries).difference(qids)):
        raise ValueError(f'query names {quote_some(unknown)}, but the topics are {quote_some(qids)}.')
    return queries
