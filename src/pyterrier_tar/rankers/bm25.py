"""BM25 in memory, with no index."""

import dataclasses
import functools
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..pools.columns import require_columns, text_id, text_ids
from ..pools.rankings import ranked_columns
from ..replay.parameters import NonNegative, Number, Share
from ..replay.stage import Stage
from ..stats.seeds import keyed_rng
from .corpus import Corpus, DatasetCorpora, Documents, split_words


def bm25_ranking(
    corpus: 'Documents | Corpus', query: str, qid: Any, *, k1: float = 1.2, b: float = 0.75
) -> pd.DataFrame:
    """Rank every document of a corpus by BM25.

    Words are lower-cased runs of Unicode word characters, with no stemming or stop list. Each distinct query word
    counts once, weighted by ``log(1 + (N - df + 0.5) / (df + 0.5))``. Ties are in a random order that the
    ``qid`` fixes, because ids may follow the labels, as in a file that was sorted by decision.

    Parameters
    ----------
    corpus : DataFrame, iterable of dict or Corpus
        Documents with a ``docno``, and any of ``title``, ``abstract`` and ``text``. A ``Corpus`` counts its words once
        for all queries.
    query : str
        The words to search for.
    qid : str
        The topic's id.
    k1 : float
        How slowly repeats of a word stop adding to a score.
    b : float
        How much long documents are marked down, from 0 to 1.

    Returns
    -------
    DataFrame
        ``qid``, ``docno``, ``rank`` and ``score``.

    Examples
    --------
    >>> documents = [{'docno': 'a', 'title': 'Tea'}, {'docno': 'b', 'abstract': 'Coffee and sleep'}]
    >>> tar.bm25_ranking(documents, 'coffee', 'q')['docno'].tolist()
    ['b', 'a']
    """
    k1, b, qid = Number(0).check('k1', k1), Number(0, 1).check('b', b), text_id(qid, 'qid')
    words = sorted(set(split_words(query))) if isinstance(query, str) else []
    if not words:
        raise ValueError(
            f'The query of topic {qid!r} must be text with at least one word, not {query!r}. '
            "A simulated review, such as the 'cal' ranker, needs no query."
        )
    corpus = Corpus.of(corpus)
    counts = corpus.once('word counts', corpus.counts)
    lengths = counts @ np.ones(counts.shape[1])
    matches = counts[:, [corpus.vocabulary[word] for word in words if word in corpus.vocabulary]].astype(float).tocoo()
    holders = matches.getnnz(axis=0)
    idf = np.log1p((len(corpus) - holders + 0.5) / (holders + 0.5))
    matches.data *= (k1 + 1) / (matches.data + k1 * (1 - b + b * lengths[matches.row] / lengths.mean()))
    scores = matches.tocsr().sorted_indices() @ idf
    order = np.lexsort((keyed_rng('bm25 ties', qid).random(len(scores)), -scores))
    return pd.DataFrame({**ranked_columns([qid], [corpus.docnos[order]]), 'score': scores[order]})


class BM25(Stage):
    """Ranks the whole pool of each topic with ``bm25_ranking``.

    Parameters
    ----------
    dataset : str, dataset or DataFrame
        Anything that ``tar.read_collection`` takes.
    k1 : float
        How slowly repeats of a word stop adding to a score.
    b : float
        How much long documents are marked down, from 0 to 1.
    query_column : str
        The column of the topics that holds the words to search for.

    Examples
    --------
    >>> demo = pt.get_dataset('tar:demo').select('demo-01')
    >>> list(tar.BM25(demo)(demo.get_topics()))
    ['qid', 'docno', 'rank', 'score', 'query']
    """

    dataset: Any
    k1: NonNegative = 1.2
    b: Share = 0.75
    query_column: str = dataclasses.field(default='query', kw_only=True)

    outputs: ClassVar[tuple[str, ...]] = ('qid', 'docno', 'rank', 'score', 'query')

    @functools.cached_property
    def _corpora(self) -> DatasetCorpora:
        return DatasetCorpora(self.dataset)

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Rank each topic.

        Parameters
        ----------
        inp : DataFrame
            Topics, with ``qid`` and the query column.

        Returns
        -------
        DataFrame
            ``qid``, ``docno``, ``rank``, ``score`` and ``query``.
        """
        advice = dict.fromkeys(('qid', self.query_column), 'Pass dataset.get_topics().')
        require_columns(inp, advice, type(self).__name__)
        parts = list(map(self.ranked, text_ids(inp['qid'], 'qid'), inp[self.query_column]))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=self.outputs)

    def ranked(self, qid: str, query: str) -> pd.DataFrame:
        """Rank one topic.

        Parameters
        ----------
        qid : str
            The topic.
        query : str
            The words to search for.

        Returns
        -------
        DataFrame
        """
        return bm25_ranking(self._corpora.corpus(qid), query, qid, k1=self.k1, b=self.b).assign(query=query)
