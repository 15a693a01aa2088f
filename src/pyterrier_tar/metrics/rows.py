"""Frames from rows of plain numbers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd


def rows_table(qids: Sequence[str], rows: list[dict[str, Any]], empty_columns: Iterable[str]) -> pd.DataFrame:
    """One row a topic. ``empty_columns`` are those of a table without rows."""
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(empty_columns), dtype=float)
    table.insert(0, 'qid', np.array(qids, dtype=object))
    return table.assign(reliable=flags(table['reliable'])) if 'reliable' in table else table


def flags(values: Any) -> pd.arrays.BooleanArray:
    """Truth values and NaNs as a nullable boolean array. A mean skips the missing, and a filter leaves them out."""
    numbers = np.asarray(values, dtype=float)
    return pd.arrays.BooleanArray(numbers > 0, np.isnan(numbers))
