"""Synthetic reviews for tests."""

import numpy as np
import pandas as pd


def trajectory(labels, qid='q', **columns):
    """A frame of labels in review order, with any extra columns."""
    docnos = [f'd{position}' for position in range(len(labels))]
    return pd.DataFrame(
        {'qid': qid, 'docno': docnos, 'rank': range(len(labels)), 'label': np.asarray(labels, dtype=int), **columns}
    )


def quick_start():
    """The trajectory that the published test vectors use: 207 relevant documents among 6,000."""
    prevalence = 0.7 * np.exp(-np.arange(6000) / 300) + 0.002
    return trajectory(np.random.default_rng(0).random(6000) < prevalence, 'CD008081')


def random_labels(seed, largest=400):
    """Labels in a good, random or reversed order, at any prevalence."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(1, largest))
    decay = np.exp(-np.arange(size) / (size * rng.choice([0.03, 0.1, 0.3, 100])))
    labels = rng.random(size) < rng.choice([0, 0.05, 0.3, 0.9, 1], p=[0.05, 0.2, 0.3, 0.4, 0.05]) * decay
    return labels[::-1] if rng.random() < 0.1 else labels
