"""Confidence intervals for a rate and for a mean."""

from typing import Any

import numpy as np

Z = 1.96
"""The normal quantile of a 95% interval, at the precision that published tables use."""

BLOCK = 1_000_000
"""The most resampled values held at once."""


def wilson(successes: Any, trials: Any, z: float = Z) -> tuple[Any, Any]:
    """The ends of Wilson's score interval, for scalars or arrays; NaN without trials."""
    trials = np.where(trials, trials, np.nan)
    counts = np.array((successes, trials - successes))
    far = counts + (z * z / 2 + z * np.sqrt(counts[0] * counts[1] / trials + z * z / 4))
    low, missed = counts * counts / (trials * far)  # each root from the other, which is exact at a count of 0
    return low, 1 - missed


def bootstrap(values: Any, samples: int = 2000, seed: Any = 0, confidence: float = 0.95) -> tuple[float, float]:
    """The percentile interval for the mean of ``values``; NaN for fewer than two."""
    values = np.asarray(values, dtype=float)
    count = len(values)
    if count < 2:
        return np.nan, np.nan
    rng = np.random.default_rng(seed)
    step = max(BLOCK // count, 1)
    sizes = [min(step, samples - start) for start in range(0, samples, step)]
    means = np.concatenate([values[rng.integers(count, size=(size, count))].mean(axis=1) for size in sizes])
    low, high = np.quantile(means, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)
