"""Drawing a sample for people to screen."""

from typing import Any

import numpy as np
import pandas as pd

from ...pools.columns import as_whole_numbers, group_rows, keyed_ids, require_columns, require_distinct
from ...replay.parameters import SIZE, OneOf, for_topic
from ...replay.topic import TRAJECTORY, ranked_rows
from ...stats.arrays import Floats
from ...stats.controls import triangular_draws

CANDIDATES = {'qid': TRAJECTORY['qid'], 'docno': 'It names each document of the collection.'}


def sample_control(
    candidates: pd.DataFrame,
    size: Any = None,
    random_state: Any = None,
    *,
    collection_size: Any = None,
    sampling: str = 'uniform',
) -> pd.DataFrame:
    """An unlabelled random worklist of ``qid``, ``docno`` and ``sample_order``, drawn from whole collections.

    ``size`` is a number, a mapping from qid to number, or ``None`` for every document in random order. With
    ``sampling='triangular'``, for ``SDSampling`` only, ``size`` draws with replacement favour the top of the ranking,
    and the distinct documents come with their ``inclusion_probability``.
    """
    uniform = OneOf(('uniform', 'triangular')).check('sampling', sampling) == 'uniform'
    require_columns(candidates, CANDIDATES | ({} if uniform else {'rank': TRAJECTORY['rank']}), 'sample_control')
    topics = group_rows(candidates['qid']) if uniform else dict(ranked_rows(candidates))
    size = SIZE.check('size', size)
    if isinstance(size, dict) and (unknown := size.keys() - topics.keys()):
        raise ValueError(f'size names topic {min(unknown)!r}, which has no candidates.')
    _check_pools(candidates, topics, SIZE.check('collection_size', collection_size))
    rng, every_row = np.random.default_rng(random_state), np.arange(len(candidates))
    drawn = [every_row[:0]]
    chances: list[Floats] = [np.empty(0)]
    for qid, rows in topics.items():
        own = every_row[rows]
        count = for_topic(size, qid, 'size') or len(own)
        if count > len(own):
            raise ValueError(f'size is {count} for topic {qid!r}, which has only {len(own)} candidates.')
        if uniform:
            drawn.append(rng.permutation(own)[:count])
        else:
            offsets, chance = triangular_draws(len(own), count, rng)
            drawn.append(own[offsets])
            chances.append(chance)
    chosen = np.concatenate(drawn)
    columns = {name: candidates[name].array.take(chosen) for name in CANDIDATES}
    columns['sample_order'] = np.concatenate([every_row[: len(own)] for own in drawn])
    return pd.DataFrame(columns | ({} if uniform else {'inclusion_probability': np.concatenate(chances)}), copy=False)


def _check_pools(candidates: pd.DataFrame, topics: dict[str, Any], given: Any) -> None:
    """Each topic must list its whole collection, each document once."""
    docnos, keys = keyed_ids(candidates['docno'], 'docno')
    stated = 'collection_size' in candidates
    column = as_whole_numbers(candidates['collection_size'], 'collection_size') if stated else None
    for qid, rows in topics.items():
        own = docnos[rows]
        require_distinct(own, qid, 'the candidates', own if keys is None else keys[rows])
        for size in (for_topic(given, qid, 'collection_size'), None if column is None else column[rows].max()):
            if size not in (None, len(own)):
                raise ValueError(
                    f'Topic {qid!r} has {len(own)} candidates, but its collection_size is {size}. A sample speaks only '
                    'for the documents it was drawn from, so pass the whole collection, as tar.Complete gives it.'
                )
