"""Training and evaluation splits that keep related topics together."""

import numpy as np
import pandas as pd

from ..pools.columns import require_columns, text_ids
from ..replay.parameters import NATURAL, PROBABILITY
from ..replay.sample import keyed_rng


def grouped_manifest(
    verdicts: pd.DataFrame, links: pd.DataFrame, evaluation_share: float = 0.3, random_state: int = 0
) -> pd.DataFrame:
    """``verdicts`` with a ``group`` and a ``split``, which is ``'training'`` or ``'evaluation'``.

    ``links`` ties topics to documents by ``qid`` and ``docno``. Topics joined through shared documents form a group,
    named by its lowest qid, and ``evaluation_share`` of the groups are held out whole. Row order has no effect.
    """
    require_columns(verdicts, {'qid': ''}, 'A table of verdicts')
    share = PROBABILITY.check('evaluation_share', evaluation_share)
    qids = text_ids(verdicts['qid'], 'qid').tolist()
    leaders = _leaders(qids, links)
    groups = [leaders[qid] for qid in qids]
    names = sorted(set(groups))
    if len(names) < 2:
        raise ValueError('A split needs two or more groups of topics that share no document; load more topics.')
    count = int(np.clip(round(share * len(names)), 1, len(names) - 1))
    order = keyed_rng('manifest', NATURAL.check('random_state', random_state)).permutation(len(names))
    held_out = {names[place] for place in order[:count]}
    return verdicts.assign(group=groups, split=['evaluation' if group in held_out else 'training' for group in groups])


def _leaders(qids: list[str], links: pd.DataFrame) -> dict[str, str]:
    from scipy.cluster.hierarchy import DisjointSet

    require_columns(links, {'qid': '', 'docno': ''}, 'A table of links')
    joined = DisjointSet(qids)
    first: dict[str, str] = {}
    for qid, docno in zip(text_ids(links['qid'], 'qid'), text_ids(links['docno'], 'docno'), strict=True):
        joined.add(qid)
        joined.merge(qid, first.setdefault(docno, qid))
    return {qid: leader for group in joined.subsets() for leader in [min(group)] for qid in group}
