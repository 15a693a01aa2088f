"""The one door from whatever a user calls a dataset to the interface that the package reads."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..metrics.topics import topic_docnos
from ..pools.completion import Unjudged, pool_of_run
from ..pools.judgements import Coverage
from ..pools.qrels import Qrels
from .adapters import AdaptedDataset, TopicCorpora
from .base import ReviewDataset
from .collection import read_collection
from .records import holds_records


def open_dataset(source: Any, runs: Iterable[pd.DataFrame] = (), unjudged: Unjudged = 'auto') -> ReviewDataset:
    """The dataset that an id, a file, a frame or an object stands for. Nothing is read from an object yet.

    Bare qrels may not list their pools: they hold only relevant documents, or ``unjudged`` says that they are partial.
    A topic's pool then also holds all that the ``runs`` rank.
    """
    if not isinstance(source, pd.DataFrame) or holds_records(source):
        return read_collection(source)
    qrels = Qrels.from_frame(source)
    ranked: dict[str, set[str]] = {}
    for run in runs:
        for qid, _, docnos in topic_docnos(run, 'A run'):
            ranked.setdefault(qid, set()).update(docnos)
    for qid, pool in ranked.items():
        judgements = qrels.judgements(qid)
        if unjudged == 'irrelevant' or judgements.coverage is Coverage.RELEVANT_ONLY:
            qrels.topics[qid] = pool_of_run(judgements.match(np.array(sorted(pool), dtype=object)))
    return AdaptedDataset(TopicCorpora({}), 'qrels', qrels=qrels)
