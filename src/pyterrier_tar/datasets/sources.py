"""The one door from whatever a user calls a dataset to the interface that the package reads."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from ..pools.completion import Unjudged
from .adapters import QrelsDataset
from .base import ReviewDataset
from .collection import read_collection
from .records import holds_records


def open_dataset(source: Any, runs: Iterable[pd.DataFrame] = (), unjudged: Unjudged = 'auto') -> ReviewDataset:
    """The dataset that an id, a file, a frame or an object stands for. Nothing is read from an object yet.

    ``runs`` and ``unjudged`` matter only to bare qrels, whose pools the runs may have to fill.
    """
    if isinstance(source, pd.DataFrame) and not holds_records(source):
        return QrelsDataset(source, runs, unjudged)
    return read_collection(source)
