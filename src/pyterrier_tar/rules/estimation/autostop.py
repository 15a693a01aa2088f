"""Li and Kanoulas's AutoStop: a Horvitz-Thompson estimate from documents drawn with replacement."""

from typing import Literal, NamedTuple

import numpy as np

from ...pools.columns import as_numbers, as_whole_numbers
from ...replay import Array, Count, Facts, Floats, Input, Ints, Judgement, Pool, Seen, Size, Target
from ...replay.parameters import Column
from ...stats.exact import at_least
from ...stats.horvitz_thompson import inverse_inclusion, pairwise_variance, sample_variance
from ..records import ROUND
from ..snapshots import CheckpointFrame, RecordRule

RANKER_ADVICE = "The 'cal-autostop' ranker, tar.AutoStopCAL, records it."
SUM_TOLERANCE = 1e-5
"""By how much chances that were stored in single precision may sum to more than 1."""


class Design(NamedTuple):
    """Each document's single-draw chance under each distribution.

    An adaptive design has one distribution a round, with its ``ends`` and number of ``draws``. A fixed one has no
    ``ends``, and ``draws`` is the number made by each row.
    """

    chances: Floats
    draws: Ints
    ends: Ints | None = None

    def drawn(self, n: Ints) -> Array:
        """How many draws each distribution had supplied at each checkpoint."""
        return self.draws[None, n - 1] if self.ends is None else self.draws[:, None] * (self.ends[:, None] <= n)


class AutoStop(RecordRule):
    """Estimates the relevant total from documents drawn at random with replacement, listed in order of first draw.

    If the distribution changes each round, as ``AutoStopCAL`` records it, the checks are at the ends of rounds from
    ``initial_documents`` on. Each round's distribution is then taken as fixed, which is not unbiased.

    Parameters
    ----------
    condition : {'loose', 'strict_v1', 'strict_v2'}
        ``'loose'`` uses the Horvitz-Thompson estimate as it is. The strict ones add a standard deviation: from the
        variance over pairs of documents (``v1``), or from the spread of single documents' estimates (``v2``).
    probability_column : str
        The column with each document's chance in one draw, as one number or one for each round.
    draw_column : str, optional
        For a fixed distribution, the column that numbers, from 1, the draw that first gave each row. Without it, no
        draw is taken to have repeated.
    review_checkpoints : DataFrame, optional
        The ``qid`` and ``index`` (depth) of each checkpoint, in place of the regular ones.

    Examples
    --------
    >>> sample = pd.DataFrame({'qid': 'q', 'rank': [0, 1, 2], 'label': [1, 1, 0]})
    >>> sample['sampling_probability'] = [0.4, 0.3, 0.1]
    >>> trace = tar.AutoStop(0.7, initial_documents=3).stop_trace(sample)
    >>> trace['estimated_total'].round(2).item(), trace['fired'].item()
    (2.8, True)
    """

    target_recall: Target
    condition: Literal['loose', 'strict_v1', 'strict_v2'] = 'loose'
    batch_size: Count = 100
    initial_documents: Count = 100
    probability_column: Column = 'sampling_probability'
    collection_size: Size = None
    draw_column: Column | None = None
    review_checkpoints: CheckpointFrame | None = None

    block = 64
    inputs = (
        Input(
            'probability', f"It is a document's chance in one draw. {RANKER_ADVICE}", 'probability_column', ahead=True
        ),
        Input('draw', 'It numbers the draw that first gave each row.', 'draw_column', ahead=True),
        Input('round_draws', RANKER_ADVICE, ahead=True, optional=True),
        ROUND,
    )
    facts = Facts(
        'estimation',
        'estimator',
        'the relevant documents found reach the target share of the estimated total',
        'pi_i = 1 - prod_s (1 - p_is)^m_s; total = sum(y_i / pi_i) [+ sd]; r_n > 0 and r_n >= target total',
        source='Li and Kanoulas (2020)',
        url='https://doi.org/10.1145/3411755',
        assumption='The documents were drawn at random with the recorded probabilities.',
        statistic=('relevant_seen', 'required_relevant'),
    )

    def checkpoints(self, pool: Pool) -> Ints:
        ends, given = pool.once('design', lambda: self._design(pool)).ends, self._given_checkpoints(pool)
        if ends is None:
            return super().checkpoints(pool) if given is None else given
        if given is not None and not np.isin(given, ends).all():
            raise ValueError(f'The review_checkpoints of topic {pool.qid!r} must be ends of its rounds of draws.')
        return ends[ends >= self.initial_documents] if given is None else given

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        design = seen.pool.once('design', lambda: self._design(seen.pool))
        chances, draws = design.chances[seen.hits - 1].astype(float), design.drawn(seen.n).astype(float)
        weights = inverse_inclusion(chances, draws, seen.found)
        total = weights.sum(axis=0)
        variance: Floats = np.zeros(len(total))
        if self.condition == 'strict_v2':
            variance = sample_variance(weights, seen.n, seen.pool.size)
        elif self.condition == 'strict_v1':
            # The variance is costly, and cannot help a checkpoint that fails without it.
            for look in (at_least(seen.found, target.min() * total) | seen.explaining).nonzero()[0]:
                found = seen.found[look]
                variance[look] = pairwise_variance(chances[:found], draws[:, look], weights[:found, look])
            variance[seen.n == 1] = np.nan
        upper = total + np.sqrt(variance)
        return {
            'condition': self.condition,
            'draws': draws.sum(axis=0).astype(np.int64),
            'estimated_total': total,
            'estimated_total_upper': upper,
            'required_relevant': target * upper,
            'fired': (seen.found > 0) & at_least(seen.found, target * upper),
        }

    def _design(self, pool: Pool) -> Design:
        name = self.probability_column
        if pool.inputs.holds_arrays('probability'):
            ends, chances = pool.inputs.record('probability')
            design = Design(chances, pool.inputs.record('round_draws').values.sum(axis=0), ends)
        else:
            design = Design(as_numbers(pool.column('probability'), name)[:, None], self._first_draws(pool))
        chances = design.chances
        if not ((chances > 0).all() and (chances.sum(axis=0, dtype=float) <= 1 + SUM_TOLERANCE).all()):
            raise ValueError(
                f"{name} must be each document's chance in one draw: above 0, and summing to at most 1 over topic "
                f'{pool.qid!r}. It is not the chance of being in the sample.'
            )
        return design

    def _first_draws(self, pool: Pool) -> Ints:
        if self.draw_column is None:
            return np.arange(1, pool.length + 1)
        draws = as_whole_numbers(pool.column('draw'), self.draw_column)
        if draws[0] < 1 or (draws[1:] <= draws[:-1]).any():
            raise ValueError(
                f'{self.draw_column} must number, from 1, the draw that first gave each row of topic {pool.qid!r}, '
                'so it must rise from row to row.'
            )
        return draws
