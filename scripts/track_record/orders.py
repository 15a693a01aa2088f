"""The library: public reviews, each in several orders. Every order is cached in a file, so that a run resumes."""

import functools
import json
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyterrier as pt
from tqdm.auto import tqdm

import pyterrier_tar as tar
from pyterrier_tar.formats.saving import INTERNAL, save

DATASETS = ('clef2017', 'clef2018', 'clef2019', 'cohen2006', 'synergy')
COPIES = {'Nelson_2002': 'Estrogens', 'Chou_2003': 'Opiods', 'Chou_2004': 'SkeletalMuscleRelaxants'}
"""SYNERGY's names for three of Cohen's reviews. CLEF gives a review the same id in every edition."""

REAL_ORDERS = {'clef2017': ['Waterloo/B-rank-normal'], 'clef2019': ['Amsterdam/abs-hh-ratio-ilps@uva']}
SIMULATORS = {
    'cal-asreview': tar.ASReviewCAL(),
    'cal-asreview-nb': tar.ASReviewCAL(model='nb'),
    'cal': tar.CAL(keep_scores=False),
    'three refits': tar.ASReviewCAL(batch_size=50, max_refits=3),
}
SEEDS = range(3)
STATIC_RUNS = {
    'clef2017': ['AMC/amc.run', 'QUT/result_bool_es_test', 'ECNU/run2', 'IIIT/run1'],
    'clef2019': ['Sheffield/baseline'],
}
"""Rankings that never learn from a label. Like BM25's, they are used for testing and never for fitting."""


class Order(NamedTuple):
    """One review in one order, as a rule sees it: without its priors, of which ``priors`` were relevant.

    ``hits`` are the positions of the relevant documents. ``included`` are those of the studies that were finally
    included, with 0 for a prior, or ``None`` if the review has only one level of labels.
    """

    review: str
    dataset: str
    ranker: str
    seed: int
    size: int
    priors: int
    hits: np.ndarray
    included: list[int] | None

    @property
    def static(self) -> bool:
        return self.ranker == 'bm25' or self.ranker in STATIC_RUNS.get(self.dataset, ())

    @property
    def relevant(self) -> int:
        return len(self.hits) + self.priors

    @property
    def checksum(self) -> int:
        """A seed for any choice about this order that should be arbitrary but repeatable."""
        return zlib.crc32(f'{self.review} {self.ranker} {self.seed}'.encode())


def weighted(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with a ``weight``: one unit for each review, shared by its rankers and then by their seeds."""
    rankers = rows.groupby('review')['ranker'].transform('nunique')
    return rows.assign(weight=1 / rankers / rows.groupby(['review', 'ranker'])['seed'].transform('nunique'))


def build_library(cache: Path) -> list[Order]:
    """Every order that the files at hand allow. A review with nothing relevant cannot fail, so it is left out."""
    orders = [order for name in DATASETS for order in released_orders(name, cache)]
    for name, qid in tqdm(reviews_with_text(), 'Simulating', unit='review'):
        orders += simulated_orders(name, qid, cache)
    return [order for order in orders if order.relevant]


def released_orders(name: str, cache: Path) -> Iterator[Order]:
    dataset = pt.get_dataset(f'tar:{name}')
    for run in REAL_ORDERS.get(name, []) + STATIC_RUNS.get(name, []):
        yield from cached_orders(cache / name, name, run, 0, functools.partial(dataset.get_results, run))


def reviews_with_text() -> list[tuple[str, str]]:
    """The dataset and qid of each review that can be simulated, smallest first, and only the first of its copies."""
    found = {}
    for name in DATASETS:
        dataset = pt.get_dataset(f'tar:{name}')
        for qid in dataset.topics_with_text():
            found.setdefault(COPIES.get(qid, qid), (len(dataset.judgements(qid)), name, qid))
    return [(name, qid) for _, name, qid in sorted(found.values())]


def simulated_orders(name: str, qid: str, cache: Path) -> Iterator[Order]:
    dataset = pt.get_dataset(f'tar:{name}').select(qid)
    topics, judgements = dataset.get_topics(), dataset.judgements(qid)
    corpus = functools.cache(lambda: tar.Corpus(dataset.documents(qid)))

    def simulate(simulator: tar.Simulator, seed: int) -> pd.DataFrame:
        return simulator.review(qid, topics['title'].item(), corpus(), judgements.labels, seed)

    folder = cache / name / qid
    yield from cached_orders(folder, name, 'bm25', 0, lambda: tar.BM25(dataset)(topics))
    for ranker, simulator in SIMULATORS.items():
        for seed in SEEDS:
            yield from cached_orders(folder, name, ranker, seed, functools.partial(simulate, simulator, seed))


def cached_orders(folder: Path, name: str, ranker: str, seed: int, rank: Callable[[], pd.DataFrame]) -> list[Order]:
    """An order for each topic of the ranking that ``rank`` returns. It is called only if the cache lacks them."""
    path = folder / f'{ranker.replace("/", "-")}-{seed}.json'
    if not path.exists():
        dataset = pt.get_dataset(f'tar:{name}')
        topics = tar.Complete(dataset)(rank()).sort_values('rank').groupby('qid')
        save(path, json.dumps({qid: positions(dataset, qid, topic) for qid, topic in topics}), INTERNAL)
    return [
        Order(COPIES.get(qid, qid), name, ranker, seed, size, priors, np.array(hits, dtype=np.int64), included)
        for qid, (size, priors, hits, included) in json.loads(path.read_text()).items()
    ]


def positions(dataset: pt.datasets.Dataset, qid: str, ranking: pd.DataFrame) -> tuple[int, int, list, list | None]:
    """The last four fields of an ``Order``, from one topic's whole ranking."""
    docnos, priors = ranking['docno'].to_numpy(), int(np.sum(ranking.get('prior', 0)))
    places = np.maximum(np.arange(1, len(docnos) + 1) - priors, 0)
    hits = places[dataset.judgements(qid).labels(docnos)]
    two_levels = dataset.levels[0] == 'abstract'
    included = places[dataset.judgements(qid, 'content').labels(docnos)].tolist() if two_levels else None
    return len(docnos) - priors, int(np.sum(hits == 0)), hits[hits > 0].tolist(), included
