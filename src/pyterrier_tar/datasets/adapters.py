"""Other people's datasets, and bare qrels, behind the interface of our own."""

import inspect
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..pools.columns import group_rows, require_columns, text_ids
from ..pools.completion import Unjudged, pool_of_run
from ..pools.judgements import Coverage, Judgements, id_index
from ..pools.qrels import IDS, Qrels
from .base import ReviewDataset
from .documents import document_frame, has_content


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


class AdaptedDataset(ReviewDataset):
    """Any object with ``get_topics``, ``get_qrels`` and ``get_corpus_iter``, each of which is read once.

    If ``get_corpus_iter`` takes a ``qid``, each topic has its own corpus; otherwise all share one. A topic's pool is
    its corpus together with its qrels, and an unjudged document is irrelevant. A variant is passed to ``get_qrels``.
    """

    def __init__(self, source: Any):
        self.source = source
        given = getattr(source, 'name', None)
        self.name = given if isinstance(given, str) and given else type(source).__name__
        self._shares_corpus = not _takes_qid(source.get_corpus_iter)
        self._qrels: dict[str, Qrels] = {}
        self._pools: dict[tuple[str, str], Judgements] = {}
        self._corpora: dict[str | None, tuple[pd.DataFrame, pd.Index]] = {}

    def shared_corpus(self) -> pd.DataFrame | None:
        return self._corpus(None)[0] if self._shares_corpus else None

    @cached_property
    def _topics(self) -> dict[str, dict[str, Any]]:
        topics = self.source.get_topics()
        require_columns(topics, {'qid': ''}, f'The topics of {self.name}')
        rows = topics.drop(columns='label', errors='ignore').to_dict('records')
        by_qid = dict(zip(text_ids(topics['qid'], 'qid'), rows, strict=True))
        if len(by_qid) < len(rows):
            raise ValueError(f'The topics of {self.name} repeat a qid; keep one row for each.')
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
        return {'query': row.get('title', '')} | {name: value for name, value in row.items() if name != 'qid'}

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
            match = judged.match(corpus.to_numpy(), 'the corpus')
            if 0 < len(corpus) == match.unjudged:
                raise judged.foreign_ids(match.docnos, 'the corpus')
            self._pools[qid, level] = judged.widened(corpus)
        return self._pools[qid, level]

    def _has_text(self, qid: str) -> bool:
        return has_content(self._records(qid))

    def _records(self, qid: str) -> pd.DataFrame:
        return self._corpus(qid)[0]

    def _run(self, name: str | None) -> pd.DataFrame:
        run = self.source.get_results(name) if hasattr(self.source, 'get_results') else None
        if run is None:
            raise ValueError(f'{self.name} has no get_results(), so it has no run {name!r}.')
        return run


def _takes_qid(get_corpus_iter: Any) -> bool:
    parameters = inspect.signature(get_corpus_iter).parameters
    return 'qid' in parameters or any(one.kind is one.VAR_KEYWORD for one in parameters.values())
