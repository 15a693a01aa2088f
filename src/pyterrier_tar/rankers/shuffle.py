"""The random baseline."""

import numpy as np
import pandas as pd

from ..datasets.completion import ranked_columns
from ..datasets.judgements import FrameJudgements
from ..replay.parameters import NATURAL
from ..replay.sample import keyed_rng


def random_ranking(pool: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Each topic of ``pool`` (``qid``, ``docno``) in random order, as ``qid, docno, rank``.

    A topic's order depends only on its qid, its set of documents and ``seed``.
    """
    seed = NATURAL.check('seed', seed)
    topics = FrameJudgements.of_pool(pool).topics
    rankings = [
        keyed_rng('random ranking', qid, seed).permutation(np.array(sorted(topic.docnos.tolist()), dtype=object))
        for qid, topic in topics.items()
    ]
    return pd.DataFrame(ranked_columns(list(topics), rankings))
