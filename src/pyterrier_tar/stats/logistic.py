"""The classifier of ``stats.classifier``, solved directly where there are few features.

With one score a document, scikit-learn spends far longer checking its input than fitting. This saves about 8 seconds
on each fit of GRLStop to 28 topics, and lets a saved policy replay with no extra.
"""

from typing import Any

import numpy as np
from scipy.special import expit

from .arrays import Bools, Floats
from .classifier import tail_probabilities
from .exact import at_least

MAX_DIRECT_FEATURES = 128
"""The most dense features that Newton's method takes."""


def tail_predictions(features: Any, labels: Bools) -> Bools:
    """Which rows after the labelled ones have a probability of at least a half under ``tail_probabilities``."""
    n = len(labels)
    if not (isinstance(features, np.ndarray) and features.shape[1] <= MAX_DIRECT_FEATURES and 0 < labels.sum() < n):
        return at_least(tail_probabilities(features, labels), 0.5)
    centre = features[:n].mean(axis=0)
    design = np.ones((len(centre) + 1, n))
    design[:-1] = (features[:n] - centre).T
    *slopes, intercept = _newton(design, labels)
    return at_least(np.dot(features[n:], slopes), centre @ slopes - intercept)


def _newton(design: Floats, labels: Bools) -> Floats:
    """The coefficient of each row of ``design``. The last is the intercept, which alone is not penalised."""
    found, rest = np.count_nonzero(labels), np.count_nonzero(~labels)
    weights = min(found, rest) / np.where(labels, found, rest)
    signed = design * np.where(labels, 1.0, -1.0)
    penalty = np.diag([1.0] * (len(design) - 1) + [0.0])

    def chances_and_loss(coefficients: Floats) -> tuple[Floats, float]:
        chances = expit(coefficients @ signed)
        return chances, coefficients @ penalty @ coefficients / 2 - weights @ np.log(np.maximum(chances, 1e-300))

    coefficients = np.zeros(len(design))
    chances, loss = chances_and_loss(coefficients)
    for _ in range(100):
        pull = weights * (1 - chances)
        downhill = signed @ pull - penalty @ coefficients
        step = np.linalg.solve((signed * (pull * chances)) @ signed.T + penalty, downhill)
        if step @ downhill < 1e-8:
            return coefficients + step
        while (moved := chances_and_loss(coefficients + step))[1] > loss:
            step /= 2
        coefficients, (chances, loss) = coefficients + step, moved
    return coefficients
