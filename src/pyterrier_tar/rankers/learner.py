"""The text classifier inside a simulated review."""

from typing import Any

import numpy as np

from ..extras import require
from ..stats.arrays import Bools, Floats, Ints
from ..stats.classifier import tfidf
from .simulation import ReviewState

PRESUMED = 100
"""How many random unread documents stand in as irrelevant in each fit."""


def logistic_regression() -> Any:
    """The default estimator. Unweighted, probabilities on TF-IDF hardly leave the prevalence.

    Weighting both classes by 10 is ``C=10``, spelled so that every release of scikit-learn takes it.
    """
    linear = require('sklearn.linear_model', 'learn')
    return linear.LogisticRegression(class_weight={0: 10, 1: 10}, solver='newton-cg')


class Learner:
    """Scores a pool by TF-IDF. The title is always a relevant example, and an empty text an irrelevant one."""

    def __init__(self, review: ReviewState):
        self._review = review
        features = tfidf([*review.texts, review.title, ''], sublinear_tf=True, stop_words='english')
        self._features, self._pool = features, features[: review.size]
        if not self._pool.nnz:
            raise ValueError(f'No document of topic {review.qid!r} has a title or text, so no review can be simulated.')

    def scores(self, estimator: Any, read: Bools) -> Floats:
        """Each document's probability, or else its decision value, from a fit to the documents in ``read``."""
        review = self._review
        rows, unread = read.nonzero()[0], (~read).nonzero()[0]
        presumed = review.rng.choice(unread, min(PRESUMED, len(unread)), replace=False)
        examples = np.concatenate((rows, [review.size, review.size + 1], presumed))
        labels = np.zeros(len(examples), dtype=np.int64)
        labels[: len(rows) + 1] = np.append(review.labels[rows], True)
        model = self._seeded(estimator).fit(self._features[examples], labels)
        if hasattr(model, 'predict_proba'):
            return model.predict_proba(self._pool)[:, 1]
        return model.decision_function(self._pool)

    def _seeded(self, estimator: Any) -> Any:
        model = require('sklearn.base', 'learn').clone(estimator)
        seed = int(self._review.rng.integers(2**31))
        unset = [name for name, value in model.get_params().items() if name.endswith('random_state') and value is None]
        return model.set_params(**dict.fromkeys(unset, seed))


def best(scores: Floats, taken: Bools, count: int) -> Ints:
    """The ``count`` highest-scoring rows that are not ``taken``, best first."""
    rows = (~taken).nonzero()[0]
    return rows[np.argsort(-scores[rows], kind='stable')[:count]]
