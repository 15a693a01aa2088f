"""Stopping when more information is no longer worth the cost of screening for it."""

import dataclasses
from typing import Literal

import numpy as np

from ...pools.columns import as_numbers
from ...replay.facts import Facts, Input
from ...replay.parameters import Count, NonNegative, Positive
from ...replay.rule import ARRAYS, Judgement, StoppingRule
from ...replay.schedules import grid
from ...replay.views import Pool, Seen
from ...stats.arrays import Floats, Ints
from ...stats.exact import NOISE
from ..records import Column, probabilities
from .fixed_scores import IMPUTED, fixed_scores

Policy = Literal['greedy', 'smooth', 'batch']


class EVPI(StoppingRule):
    """Weighs the expected value of perfect information against ``screening_cost``, with no recall target.

    You supply each document's forecast of relevance and, as of each row, the belief that acting on the review is right,
    which gains ``benefit`` if so and costs ``loss`` if not. A window starts at the row just read and uses that row's
    belief. ``'greedy'`` looks at one row, ``'smooth'`` at a sliding ``window``, and ``'batch'`` at whole windows.
    """

    screening_cost: NonNegative
    benefit: Positive = 1.0
    loss: Positive = 1.0
    policy: Policy = 'greedy'
    window: Count = 1
    initial_documents: Count = 1
    probability_column: Column = 'score'
    posterior_column: Column = 'posterior'

    block = 16 * ARRAYS
    inputs = (
        Input('forecast', "Give each document's probability of relevance.", 'probability_column', ahead=True),
        Input('belief', 'Give the probability, as of each row, that acting is right.', 'posterior_column'),
        IMPUTED,
    )
    facts = Facts(
        'estimation',
        'policy',
        'the value of the information in the window is no more than its screening cost',
        'min(benefit * q_n, loss * (1 - q_n)) * sum(p_i, i in W) <= screening_cost * |W|; W = rows n to n + window - 1',
        'Fletcher and Stevenson (2026)',
        'https://doi.org/10.1145/3805712.3809548',
        'The forecasts are calibrated and use no later label; the beliefs and payoffs are your own.',
        ('expected_value', 'value_threshold'),
    )

    def checkpoints(self, pool: Pool) -> Ints:
        return grid(pool.length, self.initial_documents, self.window if self.policy == 'batch' else 1)

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        sums = seen.pool.once('forecast sums', lambda: self._forecast_sums(seen.pool))
        start = seen.n - 1
        end = np.minimum(start + (1 if self.policy == 'greedy' else self.window), seen.pool.length)
        beliefs = as_numbers(seen.column('belief'), self.posterior_column)
        belief = probabilities(beliefs, self.posterior_column)[start]
        evpi = np.minimum(self.benefit * belief, self.loss * (1 - belief))
        value, cost = evpi * (sums[end] - sums[start]), self.screening_cost * (end - start)
        return {
            'policy': self.policy,
            'evpi': evpi,
            'expected_value': value,
            'value_threshold': cost,
            'fired': value <= cost * (1 + NOISE),
        }

    def _forecast_sums(self, pool: Pool) -> Floats:
        forecasts = fixed_scores(pool, 'forecast', self.probability_column)
        advice = 'Calibrate raw scores first, or name another probability_column.'
        return np.concatenate(([0], probabilities(forecasts, self.probability_column, advice).cumsum()))


class EVPIGreedy(EVPI):
    """``EVPI`` that weighs one document at a time."""

    policy: Policy = dataclasses.field(default='greedy', init=False)
    window: Count = dataclasses.field(default=1, init=False)

    facts = EVPI.facts


class Windowed(StoppingRule):
    """Puts ``window`` second in a signature, when listed as the last base class."""

    screening_cost: NonNegative
    window: Count


class EVPISmooth(EVPI, Windowed):
    """``EVPI`` that weighs the next ``window`` of documents after every document."""

    window: Count = 50
    policy: Policy = dataclasses.field(default='smooth', init=False)

    facts = EVPI.facts


class EVPIBatch(EVPISmooth):
    """``EVPI`` that commits to a whole ``window`` of documents, and decides again after it."""

    policy: Policy = dataclasses.field(default='batch', init=False)

    facts = EVPI.facts
