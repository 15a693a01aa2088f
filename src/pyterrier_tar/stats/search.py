"""Searches over whole numbers, for many problems at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .arrays import Bools, Floats, Ints

PARTS = 8
"""Into how many parts ``least_in_ranges`` cuts a range at each step."""


def first_true(test: Callable[[Ints], Bools], low: Any, high: Any) -> Ints:
    """The least whole number from ``low`` to ``high`` that passes a monotone ``test``; ``high`` is taken to pass."""
    low, high = np.broadcast_arrays(low, high)
    while (unsettled := low < high).any():
        middle = (low + high) // 2
        passed = test(middle)
        low, high = np.where(unsettled & ~passed, middle + 1, low), np.where(unsettled & passed, middle, high)
    return high


def least_in_ranges(bound: Callable[[Ints, Ints, Ints], Floats], last: Ints, ceiling: Floats) -> Floats:
    """For each row, the least of its values at 0, 1, ..., ``last``, or ``ceiling`` if none is below that.

    ``bound(row, low, high)`` is at most every value of the row from ``low`` to ``high``, and is the value itself when
    they are equal. Ranges are cut into parts, and a part whose bound cannot beat the least value so far is dropped.
    """
    least, row, low, high = ceiling.copy(), np.arange(len(last)), np.zeros_like(last), last
    while len(row):
        width = (high - low) // PARTS + 1
        parent, part = (np.arange(PARTS) * width[:, None] <= (high - low)[:, None]).nonzero()
        row, low = row[parent], low[parent] + part * width[parent]
        high = np.minimum(low + width[parent] - 1, high[parent])
        np.minimum.at(least, row, bound(row, low, low))
        row, low, high = (values[low < high] for values in (row, low + 1, high))
        if len(row):
            promising = bound(row, low, high) < least[row] * (1 - 1e-10)
            row, low, high = row[promising], low[promising], high[promising]
    return least
