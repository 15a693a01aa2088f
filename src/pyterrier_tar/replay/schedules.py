"""Checkpoint schedules: the numbers of documents after which a rule is asked."""

import numpy as np

from ..stats.arrays import Ints
from .views import Pool


def grid(length: int, first: int = 1, step: int = 1) -> Ints:
    """``first``, then every ``step`` documents. ``first`` stays even past ``length``, for traces to report."""
    return np.arange(first, max(first, length) + 1, step, dtype=np.int64)


def ending_at(checkpoints: Ints, end: int) -> Ints:
    """The checkpoints before ``end``, then ``end`` itself, which closes a short last batch."""
    return np.concatenate((checkpoints[: checkpoints.searchsorted(end)], [end]))


def growing_batches(limit: int) -> Ints:
    """The sizes 1, 2, 3, ..., each a tenth larger than the last (rounded up), through the first to reach ``limit``."""
    sizes = [1]
    while sizes[-1] < limit:
        sizes.append(sizes[-1] + (sizes[-1] + 9) // 10)
    return np.array(sizes, dtype=np.int64)


def closed_grid(pool: Pool, checkpoints: Ints) -> Ints:
    """The checkpoints, and the end of the ranking if that is the end of the collection."""
    return ending_at(checkpoints, pool.size) if pool.length == pool.size else checkpoints


def round_ends(pool: Pool) -> Ints:
    """How many documents had been reviewed at the end of each round."""
    return pool.inputs.round_ends


def delayed_looks(schedule: Ints, allowed: Ints) -> tuple[Ints, Ints]:
    """Which checkpoints count if a review can stop only at the ``allowed`` depths, and the depth where each would stop.

    A checkpoint's verdict waits for the next allowed depth, and is dropped if a newer checkpoint comes first.
    """
    waits_for = allowed.searchsorted(schedule)
    newest_waiting = schedule[waits_for.searchsorted(waits_for, 'right') - 1]
    kept = ((waits_for < len(allowed)) & (schedule == newest_waiting)).nonzero()[0]
    return kept, allowed[waits_for[kept]]
