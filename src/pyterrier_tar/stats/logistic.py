"""The classifier of ``stats.classifier``, solved directly where there are few features.

With one score a document, scikit-learn spends far longer checking its input than fitting.
"""

from typing import Any

import numpy as np
from scipy.special import expit

from .arrays import Bools, Floats
from .classifier import tail_probabilities
from .exact import at_least

NARROW = 128
"""The most dense features that Newton's method takes."""


def tail_predictions(features: Any, labels: Bools) -> Bools:
    """Which rows after the labelled ones have a probability of at least a half under ``tail_probabilities``."""
    n = len(labels)
    if not isinstance(features, np.ndarray) or features.shape[1] > NARROW or labels.all() or not labels.any():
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

    def state(coefficients: Floats) -> tuple[Floats, float]:
        right = expit(coefficients @ signed)
        return right, coefficients @ penalty @ coefficients / 2 - weights @ np.log(np.maximum(right, 1e-300))

    coefficients = np.zeros(len(design))
    right, loss = state(coefficients)
    for _ in range(100):
        pull = weights * (1 - right)
        downhill = signed @ pull - penalty @ coefficients
        step = np.linalg.solve((signed * (pull * right)) @ signed.T + penalty, downhill)
        if step @ downhill < 1e-8:
            return coefficients + step
        while (moved := state(coefficients + step))[1] > loss:
            step /= 2
        coefficients, (right, loss) = coefficients + step, moved
    return coefficients
