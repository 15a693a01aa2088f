"""What MS² and SciFact share: topics with a true verdict, and a complete BM25 ranking of each topic's pool."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyterrier as pt

from ..rankers.bm25 import BM25, bm25_ranking
from ..rankers.corpus import Corpus
from ..replay.parameters import Instance
from .manifest import grouped_manifest

Document = dict[str, str]


class Question(NamedTuple):
    """A topic. ``verdict`` is ``None`` where the release withholds it; ``linked`` are the documents it rests on."""

    query: str
    verdict: str | None
    linked: list[str]


class VerdictDataset(pt.datasets.Dataset):
    """A subclass fills ``questions``, by qid, and writes ``pool``."""

    verdict_names: tuple[str, ...]
    questions: Mapping[str, Question]

    def pool(self, qid: str) -> dict[str, Document]:
        """The documents that may be read for a topic.

        Parameters
        ----------
        qid : str
            The topic.

        Returns
        -------
        dict
            The ``docno``, ``title`` and ``text`` of each document, by docno.
        """
        raise NotImplementedError

    def get_topics(self, variant: None = None) -> pd.DataFrame:
        """The topics, without their verdicts, so that no ranker or reader can see those.

        Parameters
        ----------
        variant : None
            Unused; PyTerrier's interface has it.

        Returns
        -------
        DataFrame
            ``qid`` and ``query``.
        """
        return pd.DataFrame(
            [(qid, question.query) for qid, question in self.questions.items()], columns=['qid', 'query']
        )

    def get_verdicts(self) -> pd.DataFrame:
        """``qid`` and the true ``verdict``."""
        rows = [(qid, question.verdict) for qid, question in self.questions.items() if question.verdict]
        if not rows:
            raise ValueError(f'No topic of {self!r} has a verdict; choose another split.')
        return pd.DataFrame(rows, columns=['qid', 'verdict'])

    def manifest(self, evaluation_share: float = 0.3, random_state: int = 0) -> pd.DataFrame:
        """The verdicts, split for training and evaluation so that no document is linked to both sides.

        Parameters
        ----------
        evaluation_share : float
            The share of the groups of topics that is held out.
        random_state : int
            It fixes which groups those are.

        Returns
        -------
        DataFrame
            ``qid``, ``verdict``, ``group`` and ``split``.
        """
        links = [(qid, docno) for qid, question in self.questions.items() for docno in question.linked]
        frame = pd.DataFrame(links, columns=['qid', 'docno'])
        return grouped_manifest(self.get_verdicts(), frame, evaluation_share, random_state)

    def __repr__(self) -> str:
        return f'{type(self).__name__}(<{len(self.questions)} topics>)'


class PoolBM25(BM25):
    """Ranks the whole pool of each topic by its ``query``, and adds each document's ``title`` and ``text``."""

    outputs = (*BM25.outputs, 'title', 'text')
    _pool = None

    def __post_init__(self) -> None:
        Instance(VerdictDataset, 'an MS2Dataset or a SciFactDataset').check('dataset', self.dataset)

    def ranked(self, qid: str, query: str) -> pd.DataFrame:
        if qid not in self.dataset.questions:
            raise ValueError(f'{self.dataset!r} has no topic {qid!r}; check the split and any limit.')
        pool = self.dataset.pool(qid)
        if pool is not self._pool:  # SciFact's claims share one pool, whose words are then counted once.
            self._pool, self._corpus = pool, Corpus(pool.values())
        ranking = bm25_ranking(self._corpus, query, qid, k1=self.k1, b=self.b)
        rows = [(query, pool[docno]['title'], pool[docno]['text']) for docno in ranking['docno'].tolist()]
        # Object columns share each text among the topics, where pandas' text columns would copy it.
        shared = pd.DataFrame(np.array(rows, object), columns=['query', 'title', 'text'], dtype=object)
        return ranking.join(shared)
