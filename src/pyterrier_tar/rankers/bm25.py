"""BM25 in memory. Only the query's words are counted, so no index is built."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..datasets.completion import ranked_columns
from ..datasets.provider import resolve
from ..pools.columns import require_columns, require_distinct, text_id, text_ids
from ..replay.parameters import Number
from ..stats.arrays import Floats, Ints
from .stages import DatasetStage

BATCH = 2048
SPACE = ord(' ')
FOLD_ASCII = bytes(ord(chr(byte).lower()) if re.match(r'\w', chr(byte)) else SPACE for byte in range(128))
FOLD = FOLD_ASCII + bytes(range(128, 256))
OTHER_SEPARATOR = re.compile(r'[^\x00-\x7f\w]')


def bm25_ranking(
    corpus: pd.DataFrame | Iterable[Mapping[str, Any]], query: str, qid: Any, *, k1: float = 1.2, b: float = 0.75
) -> pd.DataFrame:
    """Every document of ``corpus`` (``docno`` with ``title``, ``text`` or both) as ``qid, docno, rank, score``.

    Words are lower-cased runs of Unicode word characters, with no stemming or stop list. Each distinct query word
    counts once, weighted by ``log(1 + (N - df + 0.5) / (df + 0.5))``. Ties are in ``docno`` order.
    """
    k1, b, qid = Number(0).check('k1', k1), Number(0, 1).check('b', b), text_id(qid, 'qid')
    terms = sorted(set(_encode(query).translate(FOLD).split())) if isinstance(query, str) else []
    if not terms:
        raise ValueError(f'The query of topic {qid!r} must be text with at least one word, not {query!r}.')
    ids, titles, texts = _fields(corpus)
    docnos = text_ids(ids, 'docno')
    require_distinct(docnos, qid, 'the corpus')
    if not any(titles) and not any(texts):
        raise ValueError(f"No document of topic {qid!r} has a 'title' or 'text', so BM25 has nothing to rank by.")
    scores = _scores(titles, texts, terms, k1, b)
    by_docno = np.array(sorted(range(len(docnos)), key=docnos.tolist().__getitem__))
    order = by_docno[np.argsort(-scores[by_docno], kind='stable')]
    return pd.DataFrame({**ranked_columns([qid], [docnos[order]]), 'score': scores[order]})


class BM25(DatasetStage):
    """Ranks each topic's corpus with ``bm25_ranking``, for the words in its ``query_column``."""

    outputs: tuple[str, ...] = ('qid', 'docno', 'rank', 'score', 'query')

    def __init__(self, dataset: Any, k1: float = 1.2, b: float = 0.75, *, query_column: str = 'query'):
        self.dataset, self.k1, self.b, self.query_column = dataset, k1, b, query_column

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Topics in; ``qid``, ``docno``, ``rank``, ``score`` and ``query`` out."""
        require_columns(
            inp, dict.fromkeys(('qid', self.query_column), 'Pass dataset.get_topics().'), type(self).__name__
        )
        topics = zip(text_ids(inp['qid'], 'qid'), inp[self.query_column], strict=True)
        parts = [self.ranked(qid, query) for qid, query in topics]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=self.outputs)

    def ranked(self, qid: str, query: str) -> pd.DataFrame:
        """One topic's rows."""
        corpus = resolve(self.dataset).get_corpus_iter(qid=qid)
        return bm25_ranking(corpus, query, qid, k1=self.k1, b=self.b).assign(query=query)


def _fields(corpus: pd.DataFrame | Iterable[Mapping[str, Any]]) -> tuple[list[Any], list[str], list[str]]:
    names = 'docno', 'title', 'text'
    if isinstance(corpus, pd.DataFrame):
        ids, *parts = (corpus[name].tolist() if name in corpus.columns else [None] * len(corpus) for name in names)
    else:
        records = list(corpus)
        ids, *parts = ([record.get(name) for record in records] for name in names)
    titles, texts = (
        [one if isinstance(one, str) else '' if pd.isna(one) else str(one) for one in part] for part in parts
    )
    return ids, titles, texts


def _encode(text: str) -> bytes:
    """UTF-8 in which ``FOLD`` has only ASCII left to lower-case and to blank out."""
    return (text if text.isascii() else OTHER_SEPARATOR.sub(' ', text.lower())).encode()


def _scores(titles: list[str], texts: list[str], terms: list[bytes], k1: float, b: float) -> Floats:
    batches = []
    for first in range(0, len(texts), BATCH):
        pairs = zip(titles[first : first + BATCH], texts[first : first + BATCH], strict=True)
        lengths, document, term, frequency = _count([_encode(f'{title} {text}') for title, text in pairs], terms)
        batches.append((lengths, document + first, term, frequency))
    lengths, document, term, frequency = map(np.concatenate, zip(*batches, strict=True))
    holders = np.bincount(term)
    idf = np.log1p((len(lengths) - holders + 0.5) / (holders + 0.5))
    damping = k1 * (1 - b + b * lengths[document] / lengths.mean())
    return np.bincount(document, idf[term] * frequency * (k1 + 1) / (frequency + damping), len(lengths)).astype(float)


def _count(documents: list[bytes], terms: list[bytes]) -> tuple[Ints, Ints, Ints, Ints]:
    """Each document's number of words; then the document, term and frequency of each pair that occurs."""
    text = b' '.join([b'', *documents, b'']).translate(FOLD)
    letters = np.frombuffer(text, np.uint8)
    blank = letters == SPACE
    edges = (blank[1:] != blank[:-1]).nonzero()[0]
    starts, widths = edges[::2] + 1, edges[1::2] - edges[::2]
    bounds = np.cumsum([0, *(len(document) + 1 for document in documents)])
    places, term = _find(text, starts, widths, terms)
    pairs, frequency = np.unique((bounds.searchsorted(places) - 1) * len(terms) + term, return_counts=True)
    return np.diff(starts.searchsorted(bounds)), *np.divmod(pairs, len(terms)), frequency


def _find(text: bytes, starts: Ints, widths: Ints, terms: list[bytes]) -> tuple[Ints, Ints]:
    """Where the words that are among the sorted ``terms`` start, and which term each is."""
    term_widths = np.array(list(map(len, terms)))
    plausible = np.zeros((256, 256), dtype=bool)
    plausible[[term[0] for term in terms], term_widths & 255] = True
    candidates = plausible.ravel()[
        np.frombuffer(text, np.uint8)[starts].astype(np.uint16) << 8 | widths.astype(np.uint8)
    ]
    starts, widths = starts[candidates], widths[candidates]
    places, found = [starts[:0]], [starts[:0]]
    for width in np.intersect1d(term_widths, np.bincount(widths).nonzero()).tolist():
        numbers = (term_widths == width).nonzero()[0]
        known = np.array([terms[number] for number in numbers])
        at = starts[widths == width]
        words = np.ndarray(len(text) - width + 1, known.dtype, text, strides=(1,))[at]  # a word at every offset
        nearest = known.searchsorted(words).clip(max=len(known) - 1)
        same = known[nearest] == words
        places.append(at[same])
        found.append(numbers[nearest[same]])
    return np.concatenate(places), np.concatenate(found)
