"""What a ranker records for rules: probabilities, features, and columns with an entry for each round."""

from typing import Any

import numpy as np

from ..pools.columns import as_numbers
from ..replay.facts import Input
from ..replay.views import Pool
from ..stats.arrays import Floats
from ..stats.exact import NOISE

ROUND = Input('round', 'Every simulated ranker records it.', ahead=True, optional=True)
ROUND_SCORES = Input(
    'round_scores',
    "The 'cal' ranker, tar.CAL, records it; or pass score_snapshots with columns qid, docno, index and score.",
    ahead=True,
)


def as_probabilities(column: Any, name: str, advice: str = '') -> Floats:
    """A column, or a matrix, of numbers from 0 to 1."""
    values = as_numbers(column, name, advice) if np.ndim(column) == 1 else column
    # Complete breaks ties by lowering scores a little, so a tied 0 may lie just below 0.
    if not (values.min(initial=0) >= -NOISE and values.max(initial=0) <= 1):
        wrong = values[~((values >= -NOISE) & (values <= 1))][0]
        raise ValueError(f'{name} must hold probabilities from 0 to 1, not {wrong:g}. {advice}'.strip())
    return values


def feature_matrix(pool: Pool) -> Any:
    """The ``features`` column with one row a document: dense, unless the vectors given are sparse."""
    from scipy import sparse

    rows = list(pool.column('features'))
    try:
        matrix = (
            sparse.vstack(rows, 'csr') if sparse.issparse(rows[0]) else np.array(rows, float).reshape(len(rows), -1)
        )
    except (TypeError, ValueError):
        matrix = np.array([])
    if not matrix.shape[-1] or not np.isfinite(matrix.sum()):
        raise ValueError(f'features must hold finite vectors of one length in every row of topic {pool.qid!r}.')
    return matrix
