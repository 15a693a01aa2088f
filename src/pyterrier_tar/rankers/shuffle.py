"""The random baseline."""

import numpy as np
import pandas as pd

from ..pools.qrels import Qrels
from ..pools.rankings import ranked_columns
from ..replay.parameters import NATURAL
from ..stats.seeds import keyed_rng


def random_ranking(pool: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Put each topic's documents in random order.

    Parameters
    ----------
    pool : DataFrame
        The ``qid`` and ``docno`` of every candidate.
    seed : int
        A topic's order depends only on this, its qid and its set of documents.

    Returns
    -------
    DataFrame
        ``qid``, ``docno`` and ``rank``.
    """
    seed, topics = NATURAL.check('seed', seed), Qrels.from_pool(pool).topics
    orders = [keyed_rng('random ranking', qid, seed).permutation(np.sort(one.docnos)) for qid, one in topics.items()]
    return pd.DataFrame(ranked_columns(list(topics), orders))
