"""Training and evaluation splits that keep related topics together."""

import numpy as np
import pandas as pd

from ..pools.columns import require_columns, text_ids
from ..replay.parameters import NATURAL, PROBABILITY
from ..stats.seeds import keyed_rng


def grouped_manifest(
    verdicts: pd.DataFrame, links: pd.DataFrame, evaluation_share: float = 0.3, random_state: int = 0
) -> pd.DataFrame:
    """Split topics for training and evaluation, keeping together those that share a document.

    Topics joined through shared documents form a group, named by its lowest qid. Row order has no effect.

    Parameters
    ----------
    verdicts : DataFrame
        One row a topic, with its ``qid``.
    links : DataFrame
        The ``qid`` and ``docno`` of each document that a topic rests on.
    evaluation_share : float
        The share of the groups of topics that is held out.
    random_state : int
        It fixes which groups those are.

    Returns
    -------
    DataFrame
        ``verdicts`` with a ``group`` and a ``split``, which is ``'training'`` or ``'evaluation'``.
    """
    require_columns(verdicts, {'qid': ''}, 'A table of verdicts')
    share = PROBABILITY.check('evaluation_share', evaluation_share)
    qids = text_ids(verdicts['qid'], 'qid').tolist()
    group_of = _group_names(qids, links)
    groups = [group_of[qid] for qid in qids]
    names = sorted(set(groups))
    if len(names) < 2:
        raise ValueError('A split needs two or more groups of topics that share no document; load more topics.')
    count = int(np.clip(round(share * len(names)), 1, len(names) - 1))
    order = keyed_rng('manifest', NATURAL.check('random_state', random_state)).permutation(len(names))
    held_out = {names[place] for place in order[:count]}
    return verdicts.assign(group=groups, split=['evaluation' if group in held_out else 'training' for group in groups])


def _group_names(qids: list[str], links: pd.DataFrame) -> dict[str, str]:
    from scipy.cluster.hierarchy import DisjointSet

    require_columns(links, {'qid': '', 'docno': ''}, 'A table of links')
    joined = DisjointSet(qids)
    first: dict[str, str] = {}
    for qid, docno in zip(text_ids(links['qid'], 'qid'), text_ids(links['docno'], 'docno'), strict=True):
        joined.add(qid)
        joined.merge(qid, first.setdefault(docno, qid))
    return {qid: name for group in joined.subsets() for name in [min(group)] for qid in group}
