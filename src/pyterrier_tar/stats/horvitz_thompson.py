"""Horvitz-Thompson estimates of the relevant total, from draws with replacement.

``chances`` holds each relevant document's single-draw probability under each distribution, in order of first draw.
``draws`` says how many draws each distribution has supplied, and ``weights`` are the inverse inclusion probabilities.
"""

import numpy as np

from .arrays import Floats, Ints

MAX_ALWAYS_EXACT = 200
"""Up to this many relevant documents, the sum over their pairs is cheap, and is always taken exactly."""

SERIES_ERROR = 1e-4
"""The series is used if a bound on its relative error is below this. The true error is then below about 1e-6."""


def inverse_inclusion(chances: Floats, draws: Floats, found: Ints) -> Floats:
    """``1 / π`` for each document at each checkpoint, and 0 until it is among the ``found``."""
    drawn = np.arange(len(chances)) < found[:, None]
    # It is built transposed, so that each checkpoint's weights lie together in memory.
    return np.where(drawn, -1 / np.expm1(np.dot(draws.T, np.log1p(-chances).T)), 0).T


def sample_variance(weights: Floats, n: Ints, size: int) -> Floats:
    """The variance from the spread of the ``n`` distinct documents' own estimates; NaN for one document."""
    spread = np.maximum(n * (weights**2).sum(axis=0) - weights.sum(axis=0) ** 2, 0)
    return np.where(n > 1, (size - n) / (size * np.maximum(n - 1, 1)) * spread, np.nan)


def pairwise_variance(chances: Floats, draws: Floats, weights: Floats) -> float:
    """Horvitz and Thompson's unbiased variance at one checkpoint, which can be negative.

    It is ``sum(1 / π_i² - 1 / π_i)`` plus the sum over pairs of ``1 / (π_i π_j) - 1 / π_ij``. A large sample has too
    many pairs, but makes them nearly independent, so a short series gives their sum. That saves 6 seconds on a trace
    with 2,500 relevant documents.
    """
    odds, draws = (chances / (1 - chances))[:, draws > 0], draws[draws > 0]
    excess = np.maximum(weights - 1, 0)
    singles = weights @ excess
    spreads = np.sqrt(np.dot(odds**2, draws)) * weights
    error_bound = ((weights * excess) @ (spreads * spreads**2)) ** 2
    pair_sum = _pair_series if len(odds) > MAX_ALWAYS_EXACT and error_bound <= SERIES_ERROR * singles else _pair_sum
    return float(singles + pair_sum(odds, draws, weights, excess))


def _pair_sum(odds: Floats, draws: Floats, weights: Floats, excess: Floats) -> float:
    total = 0.0
    for start in range(0, len(odds), 32):
        rows, earlier = slice(start, start + 32), slice(start + 32)
        # This is π_ij / (π_i π_j) - 1, in a form that keeps its precision when the chances are tiny.
        dependence = np.expm1(np.log1p(-np.minimum(odds[rows, None] * odds[earlier], 1 - 1e-16)) @ draws)
        dependence = np.tril(dependence * excess[rows, None] * excess[earlier], start - 1)
        total += 2 * float(weights[rows] @ (dependence / (1 + dependence)) @ weights[earlier])
    return total


def _pair_series(odds: Floats, draws: Floats, weights: Floats, excess: Floats) -> float:
    """``_pair_sum`` to second order in the products of odds, where each sum over pairs is the square of a sum."""

    def over_pairs(factors: Floats, features: Floats) -> float:
        return ((factors @ features) ** 2).sum() - factors**2 @ (features**2).sum(axis=1)

    def squares_over_pairs(factors: Floats) -> float:
        return (((scaled.T * factors) @ scaled) ** 2).sum() - factors**2 @ (scaled**2).sum(axis=1) ** 2

    scaled, singles = odds * np.sqrt(draws), weights * excess
    first_order = -over_pairs(singles, scaled)
    from_dependence = (squares_over_pairs(singles) - over_pairs(singles, scaled * odds)) / 2
    return first_order + from_dependence - squares_over_pairs(singles * excess)
