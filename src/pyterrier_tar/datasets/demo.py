"""A synthetic collection that needs no download. Its words, labels and run are all generated from fixed seeds."""

import functools
import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..pools.judgements import Judgements
from ..pools.rankings import ranked_columns
from ..stats.arrays import Array, Floats
from .base import ReviewDataset
from .documents import document_frame

SPLITS = {f'demo-{number:02}': 'train' if number % 2 else 'test' for number in range(1, 25)}
RUN = 'synthetic-review'
VOCABULARY_WORDS, THEME_WORDS, QUERY_WORDS, TITLE_WORDS, MAX_WORDS = 2000, 30, 4, 7, 70


class SyntheticReview(NamedTuple):
    """One review: its judgements at each level, the words of its ``theme``, and the ``order`` of its run.

    A document's ``closeness`` to the theme drives its text and its place in the run, and tends to be higher if it is
    relevant.
    """

    levels: dict[str, Judgements]
    closeness: Floats
    theme: Array
    order: Array


class DemoDataset(ReviewDataset):
    """24 synthetic reviews of 300 to 3,000 documents in made-up words. Results on it say nothing of real reviews."""

    name = 'tar:demo'
    synthetic = True

    def __repr__(self) -> str:
        return f'{super().__repr__()} (synthetic)'

    def result_variants(self) -> list[str]:
        return [RUN]

    @functools.cached_property
    def _split_of_topic(self) -> Mapping[str, str]:
        return SPLITS

    def _topic(self, qid: str) -> dict[str, str]:
        query = ' '.join(_review(qid).theme[:QUERY_WORDS])
        return {'query': query, 'title': f'Synthetic review: {query}'}

    def _judgements(self, qid: str, level: str) -> Judgements:
        return _review(qid).levels[level]

    def _all_records(self, qid: str) -> pd.DataFrame:
        review, random = _review(qid), _random(qid, stream=1)
        shape = len(review.closeness), MAX_WORDS
        common = _words()[(VOCABULARY_WORDS ** random.random_sample(shape)).astype(int)]  # Zipf's law
        themed = review.theme[random.randint(THEME_WORDS, size=shape, dtype=np.int32)]
        share = 0.5 / (1 + np.exp(2.5 - review.closeness))
        words = np.where(random.random_sample(shape) < share[:, None], themed, common).tolist()
        lengths = random.randint(MAX_WORDS // 2, MAX_WORDS, size=len(words), dtype=np.int32)
        records = (
            {'docno': docno, 'title': ' '.join(row[:TITLE_WORDS]), 'text': ' '.join(row[:length])}
            for docno, row, length in zip(review.levels['abstract'].docnos, words, lengths, strict=True)
        )
        return document_frame(records, qid)

    def _run(self, name: str | None) -> pd.DataFrame:
        if name not in (None, RUN):
            raise ValueError(f'{self.name} has no run named {name!r}; its one run is {RUN!r}.')
        columns = ranked_columns(self.qids(), [_review(qid).order for qid in self.qids()])
        return pd.DataFrame({**columns, 'score': -1.0 - columns['rank']})


def _random(qid: str, stream: int) -> np.random.RandomState:
    """The legacy generator, because NumPy promises that its streams never change."""
    return np.random.RandomState([stream, *qid.encode()])


@functools.cache
def _words() -> Array:
    syllables = map(''.join, itertools.product('bdfgklmnprstvz', 'aeiou'))
    words = np.array(list(map(''.join, itertools.product(syllables, repeat=2))), dtype=object)
    return np.random.RandomState(0).permutation(words)


@functools.cache
def _review(qid: str) -> SyntheticReview:
    random = _random(qid, stream=0)
    size = round(300 * 10 ** random.random_sample())
    total = max(12, round(size * 0.015 * 8 ** random.random_sample()))
    relevant = random.permutation(size) < total
    closeness = random.standard_normal(size) + relevant * random.uniform(2.2, 3.4)
    included = relevant & (random.random_sample(size) < 0.45)
    docnos = np.array([f'{qid}-{number:04}' for number in range(size)], dtype=object)
    theme = random.choice(_words()[VOCABULARY_WORDS:], THEME_WORDS, replace=False)
    order = docnos[np.argsort(random.normal(0, 0.4, size) - closeness)]
    levels = {'abstract': Judgements(qid, docnos, relevant), 'content': Judgements(qid, docnos, included)}
    return SyntheticReview(levels, closeness, theme, order)
