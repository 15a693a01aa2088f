"""Confidence intervals for a rate and for a mean."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Z = 1.96
"""The normal quantile of a 95% interval, at the precision that published tables use."""

MIN_BOOTSTRAP_VALUES = 20
"""With fewer, a bootstrap interval is too narrow: for three values it is just their range, which covers 75%."""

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


def mean_interval(values: ArrayLike, samples: int = 2000, seed: int = 0) -> tuple[float, float]:
    """A 95% interval for the mean of ``values``; NaN for fewer than two, or if one is missing.

    It is the percentile bootstrap's, or Student's for fewer than ``MIN_BOOTSTRAP_VALUES``.
    """
    from scipy import stats

    data = np.asarray(values, dtype=float)
    if len(data) < 2 or np.isnan(data).any():
        return np.nan, np.nan
    if len(data) < MIN_BOOTSTRAP_VALUES:
        margin = stats.t.ppf(0.975, len(data) - 1) * data.std(ddof=1) / np.sqrt(len(data))
        return float(data.mean() - margin), float(data.mean() + margin)
    options = {'n_resamples': samples, 'batch': MAX_RESAMPLED_VALUES // len(data) + 1, 'method': 'percentile'}
    low, high = stats.bootstrap(
        (data,), np.mean, random_state=np.random.default_rng(seed), **options
    ).confidence_interval
    return float(low), float(high)
