"""Poisson and beta-binomial counts of the relevant documents still unfound."""

from typing import Any

import numpy as np
from scipy.special import betaln, gammaln, ndtri, pdtr

from .arrays import Floats, Ints

CELLS = 1 << 20


def poisson_bound(mean: Floats, confidence: float, most: Any) -> Floats:
    """The smallest count with Poisson CDF at least ``confidence``, capped at ``most``; NaN for an invalid mean."""
    valid = np.isfinite(mean) & (mean >= 0)
    mu = np.where(valid, np.minimum(mean, 2.0 * most + 1000), 0.0)
    z = ndtri(confidence)
    count = np.maximum(np.floor(mu + z * np.sqrt(mu) + (z * z + 2) / 6), 0)
    while (short := pdtr(count, mu) < confidence).any():
        count += short
    while (spare := (count > 0) & (pdtr(np.maximum(count - 1, 0), mu) >= confidence)).any():
        count -= spare
    return np.where(valid, np.minimum(count, most), np.nan)


def beta_binomial_cdf(x: Ints, trials: Ints, a: Floats, b: Floats) -> Floats:
    """``P(X <= x)``, with ``x`` of shape (targets, checkpoints) and the rest one entry a checkpoint."""
    terms = int(np.minimum(x, trials).max()) + 1
    if terms * len(trials) > CELLS and len(trials) > 1:
        halves = slice(len(trials) // 2), slice(len(trials) // 2, None)
        return np.hstack([beta_binomial_cdf(x[:, half], trials[half], a[half], b[half]) for half in halves])
    k, m = np.arange(terms - 1), trials[:, None]
    steps = np.where(k < m, np.log((m - k) * (k + a[:, None]) / ((k + 1) * (m - k - 1 + b[:, None]))), -np.inf)
    none = gammaln(trials + b) - gammaln(trials + a + b) + gammaln(a) - betaln(a, b)
    cdf = np.exp(np.hstack((none[:, None], steps)).cumsum(axis=1)).cumsum(axis=1)
    return np.minimum(cdf[np.arange(len(trials)), np.minimum(x, terms - 1)], 1)
