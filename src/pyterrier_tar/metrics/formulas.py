"""The formulas that the CLEF eHealth TAR scripts share with our own tables.

``hits`` holds the ranks, from 1, of the relevant documents in a list. ``total`` is the number relevant, above 0.
"""

import numpy as np

from ..stats.arrays import Ints

PERCENTS = np.arange(1, 101)


def losses(recall: float, cost: int, total: int, size: int) -> dict[str, float]:
    """Cormack and Grossman's losses for recall and for effort, and their sum."""
    loss_r, loss_e = (1 - recall) ** 2, (100 / size) ** 2 * (cost / (total + 100)) ** 2
    return {'loss_r': loss_r, 'loss_e': loss_e, 'loss_er': loss_r + loss_e}


def penalised_costs(cost: int, unseen: int, missed: int, total: int) -> dict[str, float]:
    """The 2017 costs, which add a penalty for the relevant documents among the ``unseen``."""
    return {
        'total_cost_uniform': cost + (2 * unseen * missed / total if missed else 0.0),
        'total_cost_weighted': cost + (2 * unseen * (1 - 2.0 ** (1 - missed)) if missed else 0.0),
    }


def cost_2018(cost: int, found: int, listed: int, total: int) -> int:
    """The 2018 cost. It charges twice for a missed document that is among the ``listed`` relevant ones of the run."""
    return cost - 20 * found + 20 * listed + 20 * (total - found)


def order_quality(hits: Ints, total: int, size: int) -> dict[str, float]:
    """The measures of how early the relevant documents come."""
    found, most = len(hits), round(0.95 * total)
    last = int(hits[-1]) if found else 0
    return {
        'ap': float((np.arange(1, found + 1) / hits).sum()) / total,
        'last_rel': last,
        'wss_95': (size - int(hits[most - 1])) / size - 0.05 if found >= most else 0.0,
        'wss_100': (size - last) / size if found == total else 0.0,
        'norm_area': (found * (size + 0.5) - int(hits.sum())) / (total * size - total**2 / 2),
    }


def found_by_percent(hits: Ints, length: int, size: int) -> Ints:
    """The relevant found within each percent of the pool. A short list keeps its count at the last cut it reached."""
    cuts = np.rint(size * PERCENTS / 100)
    return hits.searchsorted(np.maximum.accumulate(np.where(cuts <= length, cuts, 0)), 'right')
