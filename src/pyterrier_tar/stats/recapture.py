"""Capture-recapture estimates of a total, from how many documents were captured once, twice, and so on."""

import functools
import math

import numpy as np
from scipy.special import gammaln, ndtri, xlogy

from .arrays import Floats, Ints

MIN_UNSEEN = 0.01
"""Stands in for no unseen documents in the log-normal interval, which has no width at zero."""


def chao_unseen(once: Ints, twice: Ints) -> Floats:
    """Chao's (1987) estimate of the documents never captured, from how many were captured once and twice."""
    return once * np.where(twice, once / np.maximum(twice, 1), once - 1) / 2


def chao(found: Ints, once: Ints, twice: Ints, confidence: float) -> tuple[Floats, Floats, Floats]:
    """Chao's estimate of the total, with the limits of its log-normal interval."""
    unseen, ratio = chao_unseen(once, twice), once / np.maximum(twice, 1)
    total, variance = found + unseen, twice * ratio**2 * (ratio**2 / 4 + ratio + 0.5)
    if not twice.all():
        f1 = once.astype(float)
        variance = np.where(twice, variance, unseen + f1 * (2 * f1 - 1) ** 2 / 4 - f1**4 / (4 * np.maximum(total, 1)))
    centre = np.maximum(unseen, MIN_UNSEEN)
    factor = np.exp(ndtri((1 + confidence) / 2) * np.sqrt(np.log1p(variance / centre**2)))
    centre *= variance > 0
    return total, found + centre / factor, found + centre * factor


@functools.lru_cache(maxsize=4096)
def rivest(frequencies: tuple[int, ...], confidence: float) -> tuple[float, float, float]:
    """Rivest and Baillargeon's log-linear estimate of the total, with the limits of its profile likelihood interval.

    ``frequencies`` has one entry for each member of the committee. What cannot be found is NaN.
    """
    from scipy.optimize import brentq, minimize_scalar

    found, first_estimate = sum(frequencies), poisson_total(frequencies)
    if not (found and math.isfinite(first_estimate)):
        return math.nan, math.nan, math.nan

    def loss(total: float) -> float:
        unseen = total - found
        deviance = _lower_bound_fit(np.array([unseen, *frequencies]), 0)[1]
        return deviance / 2 + gammaln(unseen + 1) - gammaln(total + 1) + xlogy(total, total) - xlogy(unseen, unseen)

    inner = minimize_scalar(loss, bounds=(found, 1.5 * first_estimate), method='bounded').x
    estimate = min((inner, found), key=loss)
    limit = loss(estimate) + ndtri((1 + confidence) / 2) ** 2 / 2
    if not math.isfinite(limit):
        return math.nan, math.nan, math.nan

    def root(end: float, otherwise: float) -> float:
        return brentq(lambda total: loss(total) - limit, estimate, end, xtol=1e-6) if loss(end) > limit else otherwise

    return float(estimate), root(found, found), root(3 * first_estimate, math.nan)


def poisson_total(frequencies: tuple[int, ...]) -> float:
    """The log-linear model's saturated total, which is Chao's when none of its terms is dropped."""
    return sum(frequencies) + float(np.exp(_lower_bound_fit(np.array(frequencies, dtype=float), 1)[0][0]))


def _lower_bound_fit(counts: Floats, first: int) -> tuple[Floats, float]:
    """Fit the counts of ``first``, ``first + 1``, ... captures, dropping negative heterogeneity terms in turn."""
    k = np.arange(first, first + len(counts), dtype=float)
    design = np.column_stack((np.ones_like(k), k, np.maximum(k[:, None] - np.arange(2, k[-1]), 0)))
    while True:
        coefficients, deviance = _poisson_regression(design, counts, -gammaln(k + 1))
        negative = (coefficients[2:] < 0).nonzero()[0]
        if not len(negative):
            return coefficients, deviance
        design = np.delete(design, negative[0] + 2, axis=1)


def _poisson_regression(design: Floats, counts: Floats, offset: Floats) -> tuple[Floats, float]:
    """Reweighted least squares with R's start and limits, which decide the fit when a count of 0 leaves no optimum."""
    mean, deviance = counts + 0.1, math.inf
    saturated = xlogy(counts, counts).sum() - counts.sum()
    for _ in range(25):
        root = np.sqrt(mean)
        response = (np.log(mean) - offset + counts / mean - 1) * root
        coefficients = np.linalg.lstsq(design * root[:, None], response, rcond=None)[0]
        linear = (design @ coefficients + offset).clip(-36, 300)
        mean = np.exp(linear)
        last, deviance = deviance, 2 * (saturated - counts @ linear + mean.sum())
        if abs(deviance - last) < 1e-8 * (abs(deviance) + 0.1):
            break
    return coefficients, deviance
