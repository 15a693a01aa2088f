"""Bin-Hezam and Stevenson's GRLStop."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np

from ...pools.columns import as_numbers
from ...replay.facts import Facts, Input
from ...replay.parameters import Constraint, Count, NonNegative, OrNone, Positive, Share, Target, check_targets
from ...replay.views import Pool, Seen
from ...stats.arrays import Floats, Ints
from ...stats.episodes import EarlyStopping, LastRun, RecentMean
from ...stats.logistic import tail_predictions
from ...stats.rewards import grlstop_rewards
from ..records import feature_matrix
from .base import ASSUMPTION, STATISTIC, STOPS_WHEN, Minibatch, PolicyRule, Seed, Steps, Windows


class Targets(Constraint):
    """One recall target or several, kept as a rising tuple."""

    def check(self, name: str, value: Any) -> Any:
        try:
            return tuple(sorted(check_targets(value)))
        except ValueError as error:
            raise ValueError(f'{name}: {error}') from None

    def refused(self) -> list[Any]:
        return [[], [0.8, 90]]


class GRLStop(PolicyRule):
    """A policy that also sees a classifier's forecast for each unread window, the window's number and the target.

    The classifier is refitted after each window on ``features``, else on ``score``; either must be known before the
    review starts. One policy learns ``target_recall`` and all of ``train_target_recalls``. ``recall_power`` and
    ``cost_power`` of 4 and 0.25 favour recall, and the reverse favours cost. Training needs the ``grl`` extra.
    """

    target_recall: Target
    train_target_recalls: Annotated[Sequence[float] | None, OrNone(Targets())] = None
    n_windows: Windows = 100
    total_timesteps: Count = 20_000_000
    n_steps: Steps = 10
    batch_size: Minibatch = None
    learning_rate: Positive = 0.0003
    ent_coef: NonNegative = 0.1
    gamma: Share = 0.99
    gae_lambda: Share = 0.98
    clip_range: Positive = 0.1
    n_epochs: Count = 10
    recall_power: Positive = 1.0
    cost_power: Positive = 1.0
    random_state: Seed = 0
    deterministic: bool = True
    early_stopping: Literal['released', 'rollout', None] = 'released'
    early_stopping_patience: Count = 100
    verbose: bool = True

    inputs = (
        Input('features', 'Give each document a vector of the same length.', ahead=True, optional=True),
        Input('score', "Give each document its ranker's score, or a vector in 'features'.", ahead=True, optional=True),
    )
    facts = Facts(
        'learned',
        'policy',
        STOPS_WHEN,
        'state = (relevance rate of each window read, predicted rate of the rest, window - 1, target); '
        'r_n > 0 and P(stop | state) > threshold',
        'Bin-Hezam and Stevenson (2025)',
        'https://doi.org/10.1145/3726302.3729879',
        ASSUMPTION,
        STATISTIC,
    )

    def rates(self, seen: Seen) -> Floats:
        features = seen.pool.once('features', lambda: _features(seen.pool))
        rates, edges, labels = self.read_rates(seen), self.edges(seen.pool), seen.labels
        for row, (look, n) in enumerate(zip(seen.look, seen.n, strict=True)):
            unread = edges[look + 1 :] - n
            predicted = unread.searchsorted(tail_predictions(features, labels[:n]).nonzero()[0], 'right')
            rates[row, look + 1 :] = np.bincount(predicted, minlength=len(unread))[1:] / np.diff(unread)
        return rates

    def states(self, rates: Floats, looks: Ints, target: float) -> Floats:
        return np.column_stack((rates, looks, np.full(len(looks), target))).astype(np.float32)

    def rewards(self, reached: Ints) -> Floats:
        return grlstop_rewards(reached, self.n_windows, self.recall_power, self.cost_power)

    def training_targets(self) -> list[float]:
        return sorted({self.target_recall, *(self.train_target_recalls or ())})

    def ppo_options(self, runs: int) -> dict[str, Any]:
        return super().ppo_options(runs) | {'batch_size': self.batch_size or max(runs * self.n_steps // 4, 2)}

    def halting(self, runs: int) -> EarlyStopping:
        if self.early_stopping == 'rollout':
            return RecentMean(self.early_stopping_patience, self.n_steps)
        return LastRun(10 * self.n_steps * runs) if self.early_stopping else EarlyStopping()


def _features(pool: Pool) -> Any:
    """The feature vectors, or else the scores, with one row a document."""
    if pool.truncated:
        raise ValueError(
            f'GRLStop forecasts the unread documents, but topic {pool.qid!r} ranks only {pool.length} of its '
            f'{pool.size}. Put tar.Complete(dataset) before it.'
        )
    if not pool.has('features'):
        return as_numbers(pool.column('score'), 'score').astype(float)[:, None]
    return feature_matrix(pool)
