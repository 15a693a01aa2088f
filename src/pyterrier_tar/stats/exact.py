"""Rounding and comparison that read a target as the decimal it was typed as.

In floating point ``ceil(0.07 * 100)`` is 8 and ``floor(33 / 0.55)`` is 59. These functions take scalars or arrays.
"""

from typing import Any

import numpy as np

NOISE = 1e-9


def ceil(value: Any) -> Any:
    """Round up, ignoring float noise."""
    return np.ceil(value - NOISE).astype(np.int64)


def floor(value: Any) -> Any:
    """Round down, ignoring float noise."""
    return np.floor(value + NOISE).astype(np.int64)


def at_least(value: Any, bound: Any) -> Any:
    """``value >= bound``, with exact ties true despite float noise, and NaN false."""
    return value >= bound - NOISE


def fewest_missed(found: Any, target: Any) -> Any:
    """The fewest unfound relevant documents that put recall below ``target``."""
    return floor(found / target) + 1 - found
