"""Confidence intervals for a rate and for a mean."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Z = 1.96
"""The normal quantile of a 95% interval, at the precision that published tables use."""

MAX_RESAMPLED_VALUES = 1_000_000
"""How many values a bootstrap or a permutation test holds in memory at once."""


def wilson(successes: Any, trials: Any, z: float = Z) -> tuple[Any, Any]:
    """The ends of Wilson's score interval, for scalars or arrays; NaN without trials.

    SciPy's takes whole counts only, and a topic that is averaged over its draws counts as a part of a success.
    """
    trials = np.where(trials, trials, np.nan)
    counts = np.array((successes, trials - successes))
    far = counts + (z * z / 2 + z * np.sqrt(counts[0] * counts[1] / trials + z * z / 4))
    low, missed = counts * counts / (trials * far)  # Each root comes from the other, which is exact at a count of 0.
    return low, 1 - missed


def bootstrap(values: ArrayLike, samples: int = 2000, seed: int = 0) -> tuple[float, float]:
    """The 95% percentile interval for the mean of ``values``; NaN for fewer than two, or if one is missing."""
    from scipy import stats

    data = np.asarray(values, dtype=float)
    if len(data) < 2 or np.isnan(data).any():
        return np.nan, np.nan
    options = {'n_resamples': samples, 'batch': MAX_RESAMPLED_VALUES // len(data) + 1, 'method': 'percentile'}
    low, high = stats.bootstrap(
        (data,), np.mean, random_state=np.random.default_rng(seed), **options
    ).confidence_interval
    return float(low), float(high)
