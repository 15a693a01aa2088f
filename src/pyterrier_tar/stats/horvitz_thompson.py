"""Horvitz-Thompson estimates of the relevant total, from draws with replacement.

``chances`` holds each relevant document's single-draw probability under each distribution, in order of first draw.
``draws`` says how many draws each distribution had supplied by each checkpoint, and ``found`` how many of the documents
had been drawn by then.
"""

import numpy as np

from .arrays import Array, Floats, Ints
from .counts import CELLS


def inverse_inclusion(chances: Floats, draws: Array, found: Ints) -> Floats:
    """``1 / π`` for each document at each checkpoint, and 0 before it is drawn."""
    drawn = np.arange(len(chances))[:, None] < found
    return np.where(drawn, -1 / np.expm1(np.log1p(-chances) @ draws), 0)


def pairwise_variance(chances: Floats, draws: Array, weights: Floats) -> Floats:
    """Horvitz and Thompson's unbiased variance, which can be negative. ``weights`` is ``inverse_inclusion``."""
    odds, excess = chances / (1 - chances), np.maximum(weights - 1, 0)
    variance = (weights * excess).sum(axis=0)
    step = max(min(CELLS // (len(chances) * max(draws.shape) + 1), 64), 1)
    for start in range(1, len(chances), step):
        rows, stop = slice(start, start + step), min(start + step, len(chances))
        log_both = np.log1p(-np.minimum(odds[rows, None] * odds[:stop], 1 - 1e-16))
        # π_ij / (π_i π_j) - 1, in a form that keeps its precision when the chances are tiny
        lift = np.expm1(log_both @ draws) * excess[rows, None] * excess[:stop]
        earlier = np.arange(start, stop)[:, None] > np.arange(stop)
        terms = np.where(earlier[..., None], lift / (1 + lift), 0)
        variance += 2 * np.einsum('ijc,ic,jc->c', terms, weights[rows], weights[:stop])
    return variance


def sample_variance(weights: Floats, n: Ints, size: int) -> Floats:
    """The variance from the spread of the ``n`` distinct documents' own estimates; NaN for one document."""
    spread = np.maximum(n * (weights**2).sum(axis=0) - weights.sum(axis=0) ** 2, 0)
    return np.where(n > 1, (size - n) / (size * np.maximum(n - 1, 1)) * spread, np.nan)
