"""Synthetic reviews on which to check a rule."""

import numpy as np
import pandas as pd

SHAPES = {'steep': (2800, 0.9, 220), 'shallow': (700, 0.4, 150), 'tiny': (12, 0.6, 5), 'barren': (300, 0.0, 1)}


def example_reviews(seed: int = 0) -> pd.DataFrame:
    """Four synthetic topics, from a good ranking to one with nothing relevant, with scores and rounds of 20."""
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
        topics.append(pd.DataFrame(columns))
    return pd.concat(topics, ignore_index=True)
