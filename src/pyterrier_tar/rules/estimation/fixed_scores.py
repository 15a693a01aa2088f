"""Reading one model's scores for a whole ranking."""

from ...pools.columns import as_numbers
from ...replay.facts import Input
from ...replay.views import Pool
from ...stats.arrays import Floats

IMPUTED = Input('score_imputed', '', ahead=True, optional=True)
"""Declare this beside a score, so that placeholders are refused."""


def fixed_scores(pool: Pool, name: str, column: str) -> Floats:
    """The declared input ``name``, which the frame calls ``column``, as a finite number for every document."""
    advice = 'Use a ranker that scores every document of the pool with one model.'
    if column == 'score' and pool.has(IMPUTED.name) and (pool.column(IMPUTED.name) == 1).any():
        raise ValueError(f'Some scores of topic {pool.qid!r} are placeholders, marked score_imputed. {advice}')
    return as_numbers(pool.column(name), f'{column} of topic {pool.qid!r}', advice).astype(float, copy=False)
