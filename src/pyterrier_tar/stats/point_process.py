"""The steps that point-process rules share: checkpoints, windows, and the Cox mixture."""

import functools
from collections.abc import Callable

import numpy as np

from .arrays import Floats, Ints

COX_NODES = np.linspace(-2.3263479, 2.3263479, 100)
"""Standard normal deviates over the central 98% of the density."""

_SIMPSON = np.array([5 / 12, 13 / 12, *[1.0] * 96, 13 / 12, 5 / 12]) * (COX_NODES[1] - COX_NODES[0])
COX_WEIGHTS = _SIMPSON * np.exp(-(COX_NODES**2) / 2) / np.sqrt(2 * np.pi)
"""The released weights, whose sum is 0.98."""


@functools.lru_cache(maxsize=4096)
def checkpoint_plan(size: int, first: float, step: float, shortest: int, minimum: int) -> tuple[Ints, Ints]:
    """The checkpoints, at shares of the collection, and the falling ``minimum`` of relevant documents at each."""
    depths, minimums = [], []
    for index in range(int((1 - first) / step) + 2):
        share = round(first + index * step, 3)
        depth = round(size * share)
        if shortest <= depth < size:
            depths.append(depth)
            minimums.append(minimum)
            minimum = int(minimum - share * minimum)
    return np.array(depths, dtype=np.int64), np.array(minimums, dtype=np.int64)


def window_edges(n: Ints, count: int) -> Ints:
    """For each depth, the edges of ``count`` windows of nearly equal length, the longer ones first."""
    index = np.arange(count + 1)
    return index * (n[:, None] // count) + np.minimum(index, n[:, None] % count)


def window_rates(edges: Ints, found_at: Callable[[Ints], Floats | Ints], released: bool) -> Floats:
    """The share of each window that is relevant. Released windows skip their last document and share one divisor."""
    if released:
        return (found_at(edges[:, 1:] - 1) - found_at(edges[:, :-1])) / (edges[:, 1:2] - 1)
    found = found_at(edges)
    return (found[:, 1:] - found[:, :-1]) / (edges[:, 1:] - edges[:, :-1])


def window_places(edges: Ints, at_start: bool, released: bool) -> Floats:
    """Where each window's rate is plotted: its first document, or its middle on the axis that the tail integrates."""
    if at_start:
        return edges[:, :-1] + 1.0
    middles = (edges[:, :-1] + edges[:, 1:]) / 2
    return np.round(middles - 0.5) if released else middles
