"""Hypergeometric tails on whole arrays, and the CMH p-value built from them.

``scipy.stats.hypergeom`` gives the same tails, but takes minutes over a review where these take milliseconds.
"""

import functools
from typing import Any

import numpy as np
from scipy.special import betainc, gammaln

from .arrays import Floats, Ints
from .exact import fewest_missed
from .search import least_in_ranges

PRECISION = 1e-7
"""Tail probabilities are good to this relative error in pools of up to ten million documents."""

RIEMANN_STEPS = np.linspace(-4, 3, 12)
"""Where ``_wallenius_cdf`` cuts a beta variable, in standard deviations from its mean."""


def hypergeom_logpmf(x: Any, population: Any, successes: Any, draws: Any) -> Floats:
    """``log P(X = x)``, for ``x`` inside the support."""
    table = _log_factorials(max(int(np.asarray(population).max(initial=0)).bit_length(), 12))
    failures = population - successes
    margins = table[successes] + table[failures] + table[draws] + table[population - draws] - table[population]
    return margins - table[x] - table[successes - x] - table[draws - x] - table[failures - draws + x]


def hypergeom_cdf(x: Any, population: Any, successes: Any, draws: Any) -> Floats:
    """``P(X <= x)`` for ``draws`` without replacement from ``population`` items, ``successes`` of them marked."""
    x, population, successes, draws = np.broadcast_arrays(x, population, successes, draws)
    cdf = np.array(x >= np.minimum(successes, draws), dtype=float)
    inside = (cdf == 0) & (x >= np.maximum(0, draws - population + successes))
    if inside.any():
        x, population, successes, draws = x[inside], population[inside], successes[inside], draws[inside]
        # From the mean up, the other tail is the shorter sum: it counts the marked items that were not drawn.
        upper = x * population >= draws * successes
        x, draws = np.where(upper, successes - x - 1, x), np.where(upper, population - draws, draws)
        tail = _lower_tail(x, population, successes, draws)
        cdf[inside] = np.where(upper, 1 - tail, tail)
    return cdf


def cmh_pvalues(
    hits: Ints, n: Ints, found: Ints, size: int, target: Floats, bias: float, ceiling: Any = 1, priors: Any = 0
) -> Floats:
    """Callaghan and Müller-Hansen's p-value for each target (a column vector) and depth ``n``.

    It is the least, over every window that ends at ``n``, of the chance of so few relevant documents in the window if
    recall were below target. Only a window that starts just after a relevant document, or at the start of the review,
    can give the least. ``priors`` count as found, and lie in no window. A p-value above ``ceiling`` is given as that.
    """
    missed = fewest_missed(found + priors, target)
    possible = missed <= size - n
    missed, checkpoint = missed[possible], possible.nonzero()[1]
    ceiling = (np.ones(len(n)) * ceiling)[checkpoint]
    n, found, starts = n[checkpoint], found[checkpoint], np.concatenate(([0], hits))

    def least_chance(row: Ints, shortest: Ints, longest: Ints) -> Floats:
        # A window's chance rises with its relevant documents and falls with its irrelevant ones. So no window in a
        # range is less likely than one with the relevant count of the shortest and the irrelevant count of the longest.
        draws = shortest + n[row] - starts[found[row] - longest] - longest
        urns = shortest, size - n[row] + draws, shortest + missed[row], draws
        if bias == 1:
            return hypergeom_cdf(*urns)
        return _wallenius_cdf(np.array(urns), bias, np.where(shortest == longest, ceiling[row], 0))

    if bias != 1:  # The dry run is cheap and often the least, which spares most of the costly exact values.
        ceiling = np.minimum(ceiling, least_chance(np.arange(len(n)), 0 * n, 0 * n))
    pvalues = np.zeros(possible.shape)
    pvalues[possible] = least_in_ranges(least_chance, found, ceiling)
    return pvalues


def _wallenius_cdf(urns: Ints, odds: float, limit: Floats) -> Floats:
    """The lower tail for each column of (x, population, successes, draws), when marked items are drawn at ``odds``.

    SciPy takes up to a second for each, so it is asked only where a lower bound is below ``limit``. For the bound, give
    each item an exponential clock. Then ``X <= x`` if ``S < V ** odds``, where the beta variables ``V`` and ``S`` are
    the chances of outlasting unmarked item ``draws - x`` and marked item ``x + 1``. A lower Riemann sum bounds that.
    """
    from scipy.stats import nchypergeom_wallenius

    x, population, successes, draws = urns[..., None].astype(float)
    a, b = population - successes - draws + x + 1, draws - x
    steps = ((a + RIEMANN_STEPS * np.sqrt(a * b / (a + b + 1))) / (a + b)).clip(0, 1)
    mass = -np.diff(betainc(b, a, 1 - steps), append=0)
    cdf = np.where(urns[0] < urns[3], (mass * betainc(successes - x, x + 1, steps**odds)).sum(axis=1), 1)
    if (wanted := (cdf < limit) & (urns[0] < urns[3])).any():
        cdf[wanted] = nchypergeom_wallenius.cdf(*urns[:, wanted], odds)
    return cdf


def _lower_tail(x: Ints, population: Ints, successes: Ints, draws: Ints) -> Floats:
    """Sum the masses downwards from an ``x`` below the mean, in growing steps, until they no longer matter."""
    term = np.exp(hypergeom_logpmf(x, population, successes, draws))
    total, unfinished, done, step = term.copy(), np.arange(len(x)), 0, 4 if len(x) > 512 else 32
    while len(unfinished):
        k = x[unfinished, None] - np.arange(done, done + step)
        marked, drawn = successes[unfinished, None], draws[unfinished, None]
        ratios = k * (population[unfinished, None] - marked - drawn + k) / ((marked - k + 1.0) * (drawn - k + 1))
        terms = term[:, None] * ratios.cumprod(axis=1)
        total[unfinished] += terms.sum(axis=1)
        matters = terms[:, -1] > total[unfinished] * 1e-13
        unfinished, term, done, step = unfinished[matters], terms[matters, -1], done + step, step * 2
    return total


@functools.lru_cache(maxsize=8)
def _log_factorials(bits: int) -> Floats:
    """``log(k!)`` for each ``k`` below ``2 ** bits``."""
    return gammaln(np.arange(1, 2**bits + 1))
