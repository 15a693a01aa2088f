"""Frames from rows of plain numbers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

FLAGS = {'reliable', 'should_stop', 'stopped_appropriately'}
"""Columns that are true, false or missing. A mean skips the missing, and a filter leaves them out."""


def rows_table(qids: Sequence[str], rows: Iterable[dict[str, Any]], names: Iterable[str]) -> pd.DataFrame:
    """One row a topic, from dicts whose keys are ``names``, in that order."""
    names = list(names)
    columns = list(zip(*(row.values() for row in rows), strict=True)) or [()] * len(names)
    arrays = {name: (flags if name in FLAGS else np.array)(own) for name, own in zip(names, columns, strict=True)}
    return pd.DataFrame({'qid': np.array(qids, dtype=object), **arrays})


def flags(values: Any) -> Any:
    """Truth values and NaNs as a nullable boolean array."""
    numbers = np.asarray(values, dtype=float)
    return pd.arrays.BooleanArray(numbers > 0, np.isnan(numbers))
