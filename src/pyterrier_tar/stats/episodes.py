"""Training episodes, all stepped at once as arrays, and the test that ends training early."""

import collections
import math

import numpy as np

from .arrays import Bools, Floats


class Episodes:
    """One endless run of episodes for each training review.

    ``states[run, i]`` is seen after ``i + 1`` windows, and ``rewards[run, i]`` is earned by reading that window. Each
    window read is paid once; stopping earns nothing. ``returns`` holds the total of each run's latest episode.
    """

    def __init__(self, states: Floats, rewards: Floats):
        self.states, self._totals = states, rewards.cumsum(axis=1)
        self._runs = np.arange(len(states))
        self._window = np.zeros(len(states), dtype=np.int64)
        self.returns: Floats = np.zeros(len(states))

    def observe(self) -> Floats:
        """The present state of each run."""
        return self.states[self._runs, self._window]

    def step(self, stops: Bools) -> tuple[Floats, Bools]:
        """Each run's reward, and whether its episode ended. If so, the next has begun."""
        paid = np.where(self._window, self.returns, 0)
        self._window += ~stops
        self.returns = self._totals[self._runs, self._window]
        ended = stops | (self._window == self.states.shape[1])
        self._window[ended] = 0
        return self.returns - paid, ended


class EarlyStopping:
    """Halts training once more than ``patience`` scores in a row have failed to beat the best by 0.001.

    A score is the mean return of the latest 100 episodes, taken after each rollout of ``rollout_steps``. Without
    ``rollout_steps`` it is the return of each episode of the last run alone, as in the authors' released code.
    """

    def __init__(self, patience: float = math.inf, rollout_steps: int | None = None):
        self._patience, self._rollout_steps = patience, rollout_steps
        self._best, self._waited, self._steps = -math.inf, 0, 0
        self._recent: collections.deque[float] = collections.deque(maxlen=100)

    def halts(self, returns: Floats, ended: Bools) -> bool:
        """Whether to halt, given each run's return so far and whether its episode has just ended."""
        if self._rollout_steps is None:
            return bool(ended[-1]) and self._stalled(returns[-1])
        self._recent.extend(returns[ended].tolist())
        self._steps += 1
        due = self._steps % self._rollout_steps == 0 and len(self._recent) > 0
        return due and self._stalled(sum(self._recent) / len(self._recent))

    def _stalled(self, score: float) -> bool:
        self._best, self._waited = (score, 0) if score > self._best + 0.001 else (self._best, self._waited + 1)
        return self._waited > self._patience
