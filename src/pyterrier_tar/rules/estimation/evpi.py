"""Stopping when more information is no longer worth the cost of screening for it."""

import dataclasses
from typing import Literal

import numpy as np

from ...replay import ARRAY_BLOCK, Facts, Floats, Input, Ints, Judgement, Pool, Seen, StoppingRule, grid
from ...replay.parameters import Column, Count, NonNegative, Positive
from ...stats.exact import NOISE
from ..records import as_probabilities

WindowPolicy = Literal['greedy', 'smooth', 'batch']


class ValueOfInformation(StoppingRule):
    """The test that the EVPI rules share. They differ in the window of documents that they weigh.

    The rules take their parameters in different orders, so each declares its own, and ``self`` is typed as any of them.

    Parameters
    ----------
    screening_cost : float
        The cost of screening one document, in the units of ``benefit`` and ``loss``.
    benefit : float
        The gain from acting on the review if that is right.
    loss : float
        The loss from acting on the review if that is wrong.
    window : int
        The number of documents weighed at once. A window starts at the row just read, and uses that row's belief.
    probability_column : str
        The column with each document's forecast probability of being relevant.
    posterior_column : str
        The column with the belief, as of each row, that acting on the review is right.
    """

    block = 16 * ARRAY_BLOCK
    inputs = (
        Input('forecast', "Give each document's probability of relevance.", 'probability_column', ahead=True),
        Input('belief', 'Give the probability, as of each row, that acting is right.', 'posterior_column'),
    )

    def checkpoints(self: 'EVPIRule', pool: Pool) -> Ints:
        return grid(pool.length, self.initial_documents, self.window if self.policy == 'batch' else 1)

    def judge(self: 'EVPIRule', seen: Seen, target: Floats) -> Judgement:
        sums = seen.pool.once('forecast sums', lambda: _forecast_sums(seen.pool, self.probability_column))
        start = seen.n - 1
        end = np.minimum(start + (1 if self.policy == 'greedy' else self.window), seen.pool.length)
        belief = as_probabilities(seen.column('belief'), self.posterior_column)[start]
        evpi = np.minimum(self.benefit * belief, self.loss * (1 - belief))
        value, cost = evpi * (sums[end] - sums[start]), self.screening_cost * (end - start)
        return {
            'policy': self.policy,
            'evpi': evpi,
            'expected_value': value,
            'value_threshold': cost,
            'fired': value <= cost * (1 + NOISE),
        }


class EVPI(ValueOfInformation):
    """Stops when the expected value of perfect information is no more than the cost of screening for it.

    It has no recall target. You supply the forecasts, the beliefs and the payoffs.

    Parameters
    ----------
    policy : {'greedy', 'smooth', 'batch'}
        Whether to weigh one document at a time, a sliding window, or whole windows.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews().assign(posterior=0.8)
    >>> tar.EVPI(0.01).stop_report(reviews)['stop'].tolist()
    [642, 438, 12, 4]
    """

    screening_cost: NonNegative
    benefit: Positive = 1.0
    loss: Positive = 1.0
    policy: WindowPolicy = 'greedy'
    window: Count = 1
    initial_documents: Count = 1
    probability_column: Column = 'score'
    posterior_column: Column = 'posterior'

    facts = Facts(
        'estimation',
        'policy',
        'the value of the information in the window is no more than its screening cost',
        'min(benefit * q_n, loss * (1 - q_n)) * sum(p_i, i in W) <= screening_cost * |W|; W = rows n to n + window - 1',
        source='Fletcher and Stevenson (2026)',
        url='https://doi.org/10.1145/3805712.3809548',
        assumption='The forecasts are calibrated and use no later label; the beliefs and payoffs are your own.',
        statistic=('expected_value', 'value_threshold'),
    )


class EVPIGreedy(EVPI):
    """``EVPI`` that weighs one document at a time.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews().assign(posterior=0.8)
    >>> tar.EVPIGreedy(0.01).stop_report(reviews)['stop'].tolist()
    [642, 438, 12, 4]
    """

    policy: WindowPolicy = dataclasses.field(default='greedy', init=False)
    window: Count = dataclasses.field(default=1, init=False)

    facts = EVPI.facts


class EVPISmooth(ValueOfInformation):
    """``EVPI`` that weighs a ``window`` of documents after every document.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews().assign(posterior=0.8)
    >>> tar.EVPISmooth(0.01, window=20).stop_report(reviews)['stop'].tolist()
    [632, 429, 12, 2]
    """

    screening_cost: NonNegative
    window: Count = 50
    benefit: Positive = 1.0
    loss: Positive = 1.0
    initial_documents: Count = 1
    probability_column: Column = 'score'
    posterior_column: Column = 'posterior'

    policy = 'smooth'
    facts = EVPI.facts


class EVPIBatch(EVPISmooth):
    """``EVPI`` that commits to a whole ``window`` of documents, and decides again after it.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews().assign(posterior=0.8)
    >>> tar.EVPIBatch(0.01, window=20).stop_report(reviews)['stop'].tolist()
    [641, 441, 12, 21]
    """

    policy = 'batch'
    facts = EVPI.facts


EVPIRule = EVPI | EVPISmooth


def _forecast_sums(pool: Pool, column: str) -> Floats:
    """The sum of the forecasts before each row, and of them all."""
    advice = 'Calibrate raw scores first, or name another probability_column.'
    forecasts = as_probabilities(pool.column('forecast'), f'{column} of topic {pool.qid!r}', advice)
    return np.concatenate(([0], forecasts.cumsum(dtype=float)))
