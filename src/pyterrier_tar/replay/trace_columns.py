"""The columns that judgements give, as the columns of a trace."""

from typing import Any

import numpy as np

from ..stats.arrays import Array


def stack(parts: list[dict[str, Array]]) -> dict[str, Array]:
    """Put judged columns end to end, with NaN where a part lacks a column."""
    if len(parts) == 1:
        return parts[0]
    names = dict.fromkeys(name for part in parts for name in part)
    return {
        name: np.concatenate([part[name] if name in part else np.full(len(part['fired']), np.nan) for part in parts])
        for name in names
    }


def spread(values: Any, length: int) -> Array:
    """One target's entry for each checkpoint, whatever shape the judgement's column broadcasts from."""
    values = np.asarray(values)
    if values.dtype.kind == 'U':
        values = values.astype(object)
    return values.ravel() if values.size == length else values.repeat(length)
