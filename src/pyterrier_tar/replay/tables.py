"""Building result frames."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

try:
    from pandas.api.internals import create_dataframe_from_blocks
except ImportError:  # pandas 2
    create_dataframe_from_blocks = None

WIDEST = 80
"""pandas warns of a frame with more than 100 blocks."""


def table(columns: Mapping[str, Any]) -> pd.DataFrame:
    """``pd.DataFrame(columns)``, in a third of the time for plain arrays: most of a small replay is this call."""
    if create_dataframe_from_blocks is None or not 0 < len(columns) <= WIDEST:
        return pd.DataFrame(columns)
    names, places = _layout(tuple(columns))
    blocks = [_block(values, names.dtype) for values in columns.values()]
    lengths = {None if block is None else block.shape[-1] for block in blocks}
    if len(lengths) > 1 or None in lengths:
        return pd.DataFrame(columns)
    return create_dataframe_from_blocks(list(zip(blocks, places, strict=True)), pd.RangeIndex(*lengths), names.view())


@functools.lru_cache(maxsize=256)
def _layout(names: tuple[str, ...]) -> tuple[pd.Index, list[Any]]:
    return pd.Index(names), list(np.arange(len(names))[:, None])


def _block(values: Any, text: Any) -> Any:
    """A copy of a column as pandas stores it, or ``None`` if pandas must work that out."""
    if isinstance(values, pd.arrays.BooleanArray):
        return values.copy()
    if not isinstance(values, np.ndarray) or values.ndim != 1 or values.dtype.kind not in 'biufO':
        return None
    if values.dtype.kind != 'O':
        return values[None].copy()
    is_text = isinstance(text, pd.StringDtype) and pd.api.types.infer_dtype(values) == 'string'
    return pd.array(values, dtype=text) if is_text else None
