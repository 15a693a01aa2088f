"""The least of many Wallenius tails, with SciPy's slow distribution asked only about those that could be it."""

from typing import Any

import numpy as np
from scipy.special import betainc

from .arrays import Floats, Ints

NODES = np.array([-4, -2.5, -1.5, -0.75, 0, 0.75, 1.5, 2.5])


def least_tail(urns: Ints, odds: float, limit: float) -> float:
    """The least ``P(X <= x)`` over columns of (x, population, successes, draws); 1 if none is below ``limit``."""
    from scipy.stats import nchypergeom_wallenius

    urns = urns[:, urns[0] < urns[3]]  # an urn whose every draw succeeded gives 1
    if limit <= 0.25 and urns.shape[1] > len(NODES):
        urns = urns[:, ~_at_least_a_quarter(urns, odds)]
    floors = _lower_bounds(urns, odds) if urns.size else np.empty(0)
    least = 1.0
    for urn in floors.argsort():
        if floors[urn] >= min(least, limit):
            break
        least = min(least, nchypergeom_wallenius.cdf(*urns[:, urn], odds))
    return least


def _lower_bounds(urns: Ints, odds: float) -> Floats:
    """Give each item an exponential clock, ``odds`` times as fast for a success, and draw them as they ring.

    ``X <= x`` if failure number ``draws - x`` rings before success number ``x + 1``. With ``V`` and ``S`` the chances
    of outlasting those two moments, both beta variables, that is ``S < V ** odds``. A lower Riemann sum bounds it.
    """
    v, s = _shapes(urns[..., None])
    steps = _deviated(*v, NODES).clip(0, 1)
    mass = betainc(v[1], v[0], 1 - steps)
    mass[:, :-1] -= mass[:, 1:]
    return (mass * betainc(*s, steps**odds)).sum(axis=1) * (1 - 1e-6)


def _at_least_a_quarter(urns: Ints, odds: float) -> Any:
    """By Cantelli's inequality, each of ``V`` and ``S`` is within one deviation on the right side half of the time."""
    v, s = _shapes(urns)
    return np.maximum(_deviated(*v, -1), 0) ** odds > _deviated(*s, 1)


def _shapes(urns: Ints) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
    """The beta parameters of ``V`` and of ``S``."""
    x, population, successes, draws = urns.astype(float)
    return (population - successes - draws + x + 1, draws - x), (successes - x, x + 1)


def _deviated(a: Floats, b: Floats, deviations: Any) -> Floats:
    return (a + deviations * np.sqrt(a * b / (a + b + 1))) / (a + b)
