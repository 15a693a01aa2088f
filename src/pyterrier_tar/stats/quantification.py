"""Recall estimated from a model's probabilities, and SALτ's correction of those probabilities."""

import numpy as np

from .arrays import Bools, Floats, Ints

EPSILON = 1e-10
TOLERANCE = 1e-6
MAX_ITERATIONS = 1000


def quant_recall(probabilities: Floats, n: Ints) -> tuple[Floats, Floats]:
    """The share of the probability in the first ``n`` rows, and its standard deviation as TARexp takes it."""
    p = probabilities.astype(float, copy=False)
    mass, spread = p.cumsum(), (p * (1 - p)).cumsum()
    total = mass[-1] or 1.0  # Probabilities that are all 0 give a recall of 0.
    recall = mass[n - 1] / total
    return recall, np.sqrt(recall**2 * spread[-1] + spread[n - 1]) / total


def trusted_priors(scores: Floats, prior: float, trust: float) -> Floats:
    """Rescale probabilities learned under ``prior`` to the prevalence that they imply, as far as ``trust`` allows."""
    adjusted, share = scores, scores.mean()
    for _ in range(MAX_ITERATIONS):
        positive = scores * (1 + trust * ((share + EPSILON) / (prior + EPSILON) - 1))
        negative = (1 - scores) * (1 + trust * ((1 - share + EPSILON) / (1 - prior + EPSILON) - 1))
        adjusted = positive / (positive + negative)
        last, share = share, adjusted.mean()
        if 2 * abs(share - last) < TOLERANCE:
            break
    return adjusted


def sal_tau(before: Floats, after: Floats, start: int, batch: Bools, tolerance: float) -> tuple[Floats, float, float]:
    """The probabilities to use, the trust and the error, from the models before and after a batch at row ``start``.

    The correction is dropped if it misjudges the batch's prevalence by more than ``tolerance``.
    """
    before, after = before.astype(float), after.astype(float)
    old, new = before[start : start + len(batch)], after[start : start + len(batch)]
    length = np.linalg.norm(old) * np.linalg.norm(new)
    if not length:
        return after, np.nan, np.nan
    trust = min(float(old @ new / length), 1.0)
    adjusted = trusted_priors(before[start:], before[:start].mean(), trust)
    prevalence = float(batch.mean())
    error = abs(prevalence - adjusted[: len(batch)].mean()) / max(prevalence, 1 - prevalence)
    return np.concatenate((after[:start], adjusted)) if error <= tolerance else after, trust, error
