"""Hypergeometric tails on whole arrays, without the cost of ``scipy.stats`` objects."""

import functools
from typing import Any

import numpy as np
from scipy.special import gammaln

from .arrays import Floats, Ints
from .exact import fewest_missed
from .wallenius import least_tail

PRECISION = 1e-7
"""Tail probabilities are good to this relative error in pools of up to ten million documents."""


def log_factorials(largest: int) -> Floats:
    """A shared table of ``log(k!)`` that reaches at least ``largest``."""
    return _table(max(int(largest).bit_length(), 12))


def hypergeom_logpmf(x: Any, population: Any, successes: Any, draws: Any) -> Floats:
    """``log P(X = x)``, for ``x`` inside the support."""
    table = log_factorials(np.asarray(population).max(initial=0))
    failures = population - successes
    margins = table[successes] + table[failures] + table[draws] + table[population - draws] - table[population]
    return margins - table[x] - table[successes - x] - table[draws - x] - table[failures - draws + x]


def hypergeom_cdf(x: Any, population: Any, successes: Any, draws: Any) -> Floats:
    """``P(X <= x)`` for ``draws`` without replacement from ``population`` items, ``successes`` of them marked."""
    x, population, successes, draws = np.broadcast_arrays(x, population, successes, draws)
    cdf = np.array(x >= np.minimum(successes, draws), dtype=float)
    inside = (cdf == 0) & (x >= np.maximum(0, draws - population + successes))
    x, population, successes, draws = x[inside], population[inside], successes[inside], draws[inside]
    upper = x * population >= draws * successes  # from the mean up, count the marked items left behind instead
    x, draws = np.where(upper, successes - x - 1, x), np.where(upper, population - draws, draws)
    urns = np.array((x, population, successes, draws))
    tail = _lower_tail(urns, np.exp(hypergeom_logpmf(*urns)), np.full(len(x), np.inf))
    cdf[inside] = np.where(upper, 1 - tail, tail)
    return cdf


def cmh_pvalues(hits: Ints, n: Ints, found: Ints, size: int, target: Floats, bias: float, ceiling: Any) -> Floats:
    """Callaghan and Müller-Hansen's p-value for each target (a column vector) and depth ``n``.

    It is the least, over every split of the prefix, of the chance of so few relevant documents after the split if
    recall were below target. Only a split at the start or at a relevant document can give the least. A result that is
    not below ``ceiling`` is merely some number that is not below it.
    """
    missed = fewest_missed(found, target)
    splits = np.concatenate(([0], hits))
    possible = missed <= size - n
    p = possible.astype(float)
    rows, split = ((splits < n[:, None]) & possible[..., None]).reshape(p.size, -1).nonzero()
    at = rows % len(n)
    x = found[at] - split
    urns = np.array((x, size - splits[split], x + missed.ravel()[rows], n[at] - splits[split]))
    least = p.ravel()
    limit = (p * ceiling).ravel()
    if bias != 1:
        for row in least.nonzero()[0]:
            least[row] = least_tail(urns[:, rows == row], bias, limit[row])
        return p
    low = urns[0] * urns[1] < urns[2] * urns[3]
    if low.any():
        np.minimum.at(least, rows[low], _least_tails(urns[:, low], rows[low], limit))
    rest = ~low & (np.minimum(least, limit)[rows] > 0.5) & (x < urns[3])  # from the mean up, a tail is 1/2 or more
    if rest.any():
        np.minimum.at(least, rows[rest], hypergeom_cdf(*urns[:, rest]))
    return p


def _least_tails(urns: Ints, rows: Ints, limit: Floats) -> Floats:
    """Lower tails, cut short once they cannot be the least of their row or below its ``limit``."""
    x, population, successes, draws = urns
    mass = np.exp(hypergeom_logpmf(x, population, successes, draws))
    bound = limit.copy()
    np.minimum.at(bound, rows, mass / (1 - _ratio(x, population, successes, draws)) * (1 + PRECISION))
    tails = np.ones(len(x))
    open_ = mass <= bound[rows]
    if open_.any():
        tails[open_] = _lower_tail(urns[:, open_], mass[open_], bound[rows[open_]])
    return tails


def _ratio(x: Any, population: Any, successes: Any, draws: Any) -> Floats:
    """``P(X = x - 1) / P(X = x)``, which shrinks as ``x`` falls."""
    return x * (population - successes - draws + x) / ((successes - x + 1.0) * (draws - x + 1))


def _lower_tail(urns: Ints, term: Floats, ceiling: Floats) -> Floats:
    """Sum downwards from ``term``, the mass at an ``x`` below the mean. A sum that passes ``ceiling`` is given as 1."""
    x, population, successes, draws = urns
    total = term.copy()
    live, done, step = np.arange(len(x)), 0, 4 if len(x) > 512 else 32
    while len(live):
        steps = x[live, None] - np.arange(done, done + step)
        terms = _ratio(steps, population[live, None], successes[live, None], draws[live, None]).cumprod(axis=1)
        total[live] += term * terms.sum(axis=1)
        term = term * terms[:, -1]
        going = (term > total[live] * 1e-13) & (total[live] <= ceiling[live])
        live, term, done, step = live[going], term[going], done + step, step * 2
    return np.where(total > ceiling, 1.0, total)


@functools.lru_cache(maxsize=8)
def _table(bits: int) -> Floats:
    return gammaln(np.arange(1, 2**bits + 1))
