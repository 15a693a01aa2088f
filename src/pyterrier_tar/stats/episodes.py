"""Training episodes, all stepped at once as arrays, and the tests that end training early."""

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
        self._place = np.zeros(len(states), dtype=np.int64)
        self.returns: Floats = np.zeros(len(states))

    def observe(self) -> Floats:
        """The present state of each run."""
        return self.states[self._runs, self._place]

    def step(self, stops: Bools) -> tuple[Floats, Bools]:
        """Each run's reward, and whether its episode ended. If so, the next has begun."""
        paid = np.where(self._place, self.returns, 0)
        self._place += ~stops
        self.returns = self._totals[self._runs, self._place]
        ended = stops | (self._place == self.states.shape[1])
        self._place[ended] = 0
        return self.returns - paid, ended


class Plateau:
    """Says when more than ``patience`` scores in a row have failed to beat the best by 0.001."""

    def __init__(self, patience: float):
        self._patience, self._best, self._waited = patience, -math.inf, 0

    def reached(self, score: float) -> bool:
        """Take one more score."""
        if score > self._best + 0.001:
            self._best, self._waited = score, 0
        else:
            self._waited += 1
        return self._waited > self._patience


class EarlyStopping:
    """Watches each step of training. This base never halts it."""

    def halts(self, returns: Floats, ended: Bools) -> bool:
        """Whether to halt, given each run's return so far and whether its episode has just ended."""
        return False


class LastRun(EarlyStopping):
    """The released test: the episodes of the last run alone."""

    def __init__(self, patience: int):
        self._plateau = Plateau(patience)

    def halts(self, returns: Floats, ended: Bools) -> bool:
        return bool(ended[-1]) and self._plateau.reached(returns[-1])


class RecentMean(EarlyStopping):
    """The mean return of the latest 100 episodes, tested after each rollout of ``n_steps``."""

    def __init__(self, patience: int, n_steps: int):
        self._plateau, self._n_steps, self._steps = Plateau(patience), n_steps, 0
        self._recent: collections.deque[float] = collections.deque(maxlen=100)

    def halts(self, returns: Floats, ended: Bools) -> bool:
        self._recent.extend(returns[ended].tolist())
        self._steps += 1
        due = self._steps % self._n_steps == 0 and len(self._recent) > 0
        return due and self._plateau.reached(sum(self._recent) / len(self._recent))
