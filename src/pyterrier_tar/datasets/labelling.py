"""Labels joined to a finished ranking."""

import warnings

import numpy as np
import pandas as pd

from ..pools.columns import few, group_rows, require_columns, text_ids
from .judgements import Lookup


def label(ranking: pd.DataFrame, judgements: Lookup) -> pd.DataFrame:
    """The same rows with ``label``, and with ``collection_size`` if it is absent and every pool is known.

    An unjudged document is irrelevant. It enlarges a known pool, and shows that a presumed one is not the collection.
    """
    require_columns(ranking, {'qid': '', 'docno': ''}, 'Labelling a ranking')
    docnos = text_ids(ranking['docno'], 'docno')
    labels, sizes = np.zeros((2, len(ranking)), dtype=np.int64)
    strays = {}
    for qid, rows in group_rows(ranking['qid']).items():
        topic = judgements(qid)
        places = topic.places(docnos[rows])
        judged = places >= 0
        labels[rows] = topic.relevant[places] & judged
        if topic.whole:
            strays[qid] = len(places) - np.count_nonzero(judged)
            sizes[rows] = 0 if topic.presumed and strays[qid] else len(topic) + strays[qid]
    if any(strays.values()):
        warnings.warn(
            f'{sum(strays.values()):,} ranked documents of {few([qid for qid in strays if strays[qid]])} are not in '
            'the qrels, and are labelled irrelevant. tar.Complete drops such documents.',
            stacklevel=3,
        )
    if sizes.all() and 'collection_size' not in ranking.columns:
        return ranking.assign(label=labels, collection_size=sizes)
    return ranking.assign(label=labels)
