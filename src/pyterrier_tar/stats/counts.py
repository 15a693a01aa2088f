"""Poisson and beta-binomial counts of the relevant documents still unfound."""

from typing import Any

import numpy as np
from scipy.special import betaln, pdtrik

from .arrays import Floats, Ints


def poisson_bound(mean: Floats, confidence: float, most: Any) -> Floats:
    """The smallest count with Poisson CDF at least ``confidence``, capped at ``most``; NaN for an invalid mean."""
    # The mean is held to the range in which SciPy's quantile is defined. Beyond it the answer is 0 or ``most`` anyway.
    count = np.ceil(pdtrik(confidence, np.clip(mean, 1e-12, 2.0 * most + 1000)))
    return np.where(np.isfinite(mean) & (mean >= 0), np.minimum(count, most), np.nan)


def beta_binomial_cdf(x: Ints, trials: Ints, a: Floats, b: Floats) -> Floats:
    """``P(X <= x)``, with ``x`` of shape (targets, checkpoints) and the rest one entry a checkpoint."""
    x = np.minimum(x, trials)
    k = np.minimum(np.arange(x.max() + 1)[:, None], trials)
    log_mass = betaln(k + a, trials - k + b) - betaln(a, b) - betaln(k + 1, trials - k + 1) - np.log(trials + 1)
    return np.minimum(np.exp(log_mass).cumsum(axis=0)[x, np.arange(len(trials))], 1)
