"""The classifier that some rules refit on the reviewed prefix, to guess the labels that follow it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..extras import require
from .arrays import Bools, Floats


def tfidf(texts: Iterable[str], **options: Any) -> Any:
    """A sparse TF-IDF matrix with one row a text. ``options`` go to scikit-learn's ``TfidfVectorizer``."""
    vectorizer = require('sklearn.feature_extraction.text', 'learn').TfidfVectorizer(**options)
    try:
        return vectorizer.fit_transform(texts)
    except ValueError as error:
        raise ValueError('The documents hold too few words to learn from; give them titles or abstracts.') from error


def tail_probabilities(features: Any, labels: Bools) -> Floats:
    """The probability that each row after the labelled ones is relevant, by logistic regression on those.

    The larger class is weighted down to the smaller. A prefix of one class predicts that class.
    """
    n, found = len(labels), int(np.count_nonzero(labels))
    if found in (0, n) or n == features.shape[0]:
        return np.full(features.shape[0] - n, float(found > 0))
    smaller = min(found, n - found)
    model = require('sklearn.linear_model', 'learn').LogisticRegression(
        class_weight={0: smaller / (n - found), 1: smaller / found}, max_iter=10_000, random_state=0
    )
    return model.fit(features[:n], labels.astype(np.int64)).predict_proba(features[n:])[:, 1]
