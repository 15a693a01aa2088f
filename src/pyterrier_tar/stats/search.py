"""Searches over whole numbers, for many problems at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .arrays import Bools, Floats, Ints

PARTS = 8
"""Into how many parts ``least_in_ranges`` cuts a range at each step."""

BRANCHES = 16
"""Into how many parts ``first_firings`` cuts a span whose end fires."""

Fires = Callable[[Ints, Ints, Floats], Bools]
"""Given the first and last numbers of some spans, and some targets, it says whether each span may hold a firing, with
a row for each target. For a span of one number, the answer is exact."""


def first_true(test: Callable[[Ints], Bools], low: Any, high: Any) -> Ints:
    """The least whole number from ``low`` to ``high`` that passes a monotone ``test``; ``high`` is taken to pass."""
    low, high = np.broadcast_arrays(low, high)
    while (unsettled := low < high).any():
        middle = (low + high) // 2
        passed = test(middle)
        low, high = np.where(unsettled & ~passed, middle + 1, low), np.where(unsettled & passed, middle, high)
    return high


def first_firings(fires: Fires, first: Ints, last: Ints, targets: Floats, block: int) -> list[int]:
    """For each target, the first number that fires in the spans from ``first`` to ``last``, or -1 if none does.

    The spans are tried in order, ``block`` at a time, and a target is asked about only until it has fired.
    """
    firings, waiting = [-1] * len(targets), list(range(len(targets)))
    for start in range(0, len(first), block):
        lows, highs = first[start : start + block], last[start : start + block]
        for index, fired in zip(waiting, fires(lows, highs, targets[waiting]), strict=True):
            for span in fired.nonzero()[0]:
                firings[index] = _first_within(fires, int(lows[span]), int(highs[span]), targets[index], block)
                if firings[index] >= 0:
                    break
        waiting = [index for index in waiting if firings[index] < 0]
        if not waiting:
            break
    return firings


def _first_within(fires: Fires, low: int, high: int, target: float, block: int) -> int:
    """Search one span that may hold a firing, by cutting it into shorter spans."""
    if low == high:
        return low
    step = (high - low) // BRANCHES + 1
    first = np.arange(low, high + 1, step)
    return first_firings(fires, first, np.minimum(first + step - 1, high), np.array([target]), block)[0]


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
