"""The quality of a whole ranking, whatever rule reads it."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..replay.parameters import check_targets
from ..replay.topic import Topic
from ..stats.exact import ceil
from .formulas import PERCENTS, found_by_percent, order_quality
from .qrels import judged_topics
from .rows import rows_table

RECALLS = [f'recall@{percent}%' for percent in PERCENTS]
_EXAMPLE = Topic('', np.array([True, False]))


def ranking_metrics(
    ranked: pd.DataFrame, qrels: pd.DataFrame, collection_size: Any = None, *, targets: float | Iterable[float] = 0.95
) -> pd.DataFrame:
    """One row a ranked topic: CLEF's measures, ASReview's, and the work saved at each recall in ``targets``.

    Without ``collection_size``, as an argument or a column, the collection is the judged pool or, if that is shorter,
    the ranking. A topic with nothing relevant has missing values.
    """
    levels = check_targets(targets)
    qids, rows = [], []
    for topic, judged in judged_topics(ranked, qrels, collection_size):
        topic.collection_size = topic.collection_size or max(len(judged), len(topic))
        qids.append(topic.qid)
        rows.append(topic_ranking_metrics(topic, levels))
    return rows_table(qids, rows, rows[0] if rows else topic_ranking_metrics(_EXAMPLE, levels))


def topic_ranking_metrics(topic: Topic, targets: Sequence[float] = (0.95,)) -> dict[str, Any]:
    """The row of ``ranking_metrics`` for one topic."""
    size, total = topic.collection_size or len(topic), topic.relevant_total or len(topic.hits)
    counts = {'n_relevant': total, 'collection_size': size}
    if not total:
        return dict.fromkeys(topic_ranking_metrics(_EXAMPLE, targets), math.nan) | counts
    quality = order_quality(topic.hits, total, size)
    recalls = found_by_percent(topic.hits, len(topic), size) / total
    return {
        **counts,
        **quality,
        'norm_last_rel': quality['last_rel'] / size,
        **_savings(topic, total, size, targets),
        **dict(zip(RECALLS, recalls.tolist(), strict=True)),
    }


def _savings(topic: Topic, total: int, size: int, targets: Sequence[float]) -> dict[str, float]:
    """Measures that need a rank for every relevant document; those that are not ranked come last in the collection."""
    unranked = total - len(topic.hits)
    size = max(size, len(topic) + unranked)
    ranks = [*topic.hits.tolist(), *range(size - unranked + 1, size + 1)]
    irrelevant = size - total or math.nan
    discovery = sum(ranks) / total
    row = {'time_to_discovery': discovery, 'asreview_loss': (discovery - (total + 1) / 2) / irrelevant}
    for target in targets:
        needed, level = max(int(ceil(target * total)), 1), f'@{100 * target:.10g}%'
        depth = ranks[needed - 1]
        tnr = 1 - (depth - needed) / irrelevant
        row |= {
            f'wss{level}': target - depth / size,
            f'tnr{level}': tnr,
            f'norm_precision{level}': tnr * needed / depth,
        }
    return row
