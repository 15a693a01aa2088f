"""Synthetic reviews on which to check a rule."""

import numpy as np
import pandas as pd

SHAPES = {'steep': (2800, 0.9, 220), 'shallow': (700, 0.4, 150), 'tiny': (12, 0.6, 5), 'barren': (300, 0.0, 1)}
"""Each topic's size, its share of relevant documents at the top, and the depth over which that falls by e."""


def example_reviews(seed: int = 0, round_scores: bool = False) -> pd.DataFrame:
    """Make four synthetic topics, from a good ranking to one with nothing relevant.

    Parameters
    ----------
    seed : int
        The seed of the labels.
    round_scores : bool
        Whether to add made-up probabilities for each round, as a simulated ranker would record them.

    Returns
    -------
    DataFrame
        ``qid``, ``docno``, ``rank``, ``score``, ``label``, ``collection_size`` and ``round``, in rounds of 20.
    """
    rng = np.random.default_rng(seed)
    topics = []
    for qid, (size, top, decay) in SHAPES.items():
        rank = np.arange(size)
        fall = np.exp(-rank / decay)
        columns = {
            'qid': qid,
            'docno': [f'{qid}-{position}' for position in rank],
            'rank': rank,
            'score': 0.001 + 0.9 * fall,
            'label': (rng.random(size) < top * (fall + 0.002)).astype(int),
            'round': (rank + 19) // 20,
            'collection_size': size,
        }
        if round_scores:
            confidence = np.linspace(0.5, 1, (size + 18) // 20 + 1)
            columns['round_scores'] = list(np.outer(0.001 + top * fall, confidence) + 0.02 * (1 - confidence))
        topics.append(pd.DataFrame(columns))
    return pd.concat(topics, ignore_index=True)
