"""Bisection on whole arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .arrays import Bools, Ints


def first_true(test: Callable[[Ints], Bools], low: Any, high: Any) -> Ints:
    """The least whole number from ``low`` to ``high`` that passes a monotone ``test``; ``high`` is taken to pass."""
    low, high = np.broadcast_arrays(low, high)
    while (open_ := low < high).any():
        middle = (low + high) // 2
        passed = test(middle)
        low, high = np.where(open_ & ~passed, middle + 1, low), np.where(open_ & passed, middle, high)
    return high
