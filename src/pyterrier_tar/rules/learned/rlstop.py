"""Bin-Hezam and Stevenson's RLStop."""

from typing import Any, Literal

from ...replay.facts import Facts
from ...replay.parameters import Count, NonNegative, Positive, Share, Target
from ...replay.rule import ARRAYS
from ...replay.views import Seen
from ...stats.arrays import Floats, Ints
from ...stats.rewards import rlstop_rewards
from .base import ASSUMPTION, STATISTIC, STOPS_WHEN, PolicyRule, Seed, Steps, Windows


class RLStop(PolicyRule):
    """A policy, trained for one target, that sees the share of relevant documents in each window read.

    Up to the window ``T`` that reaches the target, window ``i`` earns ``1 - i / T``, or ``1 - (i - 1) / T`` with
    ``reward='released'``. The learning rate falls in a line to 0. Training needs the ``grl`` extra; replay does not.
    """

    target_recall: Target
    n_windows: Windows = 100
    reward: Literal['paper', 'released'] = 'paper'
    total_timesteps: Count = 100_000
    n_steps: Steps = 100
    batch_size: Steps = 100
    learning_rate: Positive = 0.0001
    ent_coef: NonNegative = 0.01
    gamma: Share = 0.99
    gae_lambda: Share = 0.98
    clip_range: Positive = 0.2
    n_epochs: Count = 8
    random_state: Seed = 0
    deterministic: bool = True
    verbose: bool = True

    block = ARRAYS
    facts = Facts(
        'learned',
        'policy',
        STOPS_WHEN,
        'state = (relevance rate of each window read, -1 for the rest); r_n > 0 and P(stop | state) > threshold',
        'Bin-Hezam and Stevenson (2024)',
        'https://doi.org/10.1145/3626772.3657911',
        ASSUMPTION,
        STATISTIC,
    )

    def rates(self, seen: Seen) -> Floats:
        return self.read_rates(seen)

    def rewards(self, reached: Ints) -> Floats:
        return rlstop_rewards(reached, self.n_windows, self.reward == 'released')

    def ppo_options(self, runs: int) -> dict[str, Any]:
        return super().ppo_options(runs) | {'learning_rate': lambda left: self.learning_rate * max(left, 0)}
