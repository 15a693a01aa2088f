"""The one door from whatever a user calls a dataset to the interface that the package reads."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from ..pools.completion import Unjudged
from .adapters import AdaptedDataset, QrelsDataset
from .base import ReviewDataset
from .provider import resolve


def open_dataset(source: Any, runs: Iterable[pd.DataFrame] = (), unjudged: Unjudged = 'auto') -> ReviewDataset:
    """The dataset that an id, an object or a qrels frame stands for. Nothing is read from an object yet.

    ``runs`` and ``unjudged`` matter only to bare qrels, whose pools the runs may have to fill.
    """
    source = resolve(source)
    if isinstance(source, ReviewDataset):
        return source
    if isinstance(source, pd.DataFrame):
        return QrelsDataset(source, runs, unjudged)
    if all(hasattr(source, name) for name in ('get_topics', 'get_qrels', 'get_corpus_iter')):
        return AdaptedDataset(source)
    raise ValueError(
        "The dataset must be an id such as 'tar:demo', a file or frame of labelled records, a qrels frame, or an "
        f'object with get_topics(), get_qrels() and get_corpus_iter(), not {type(source).__name__}.'
    )
