"""What RLStop and GRLStop share: windows of the ranking, a trained policy, and its folder."""

import os
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typing_extensions import Self

from ...extras import require
from ...replay.fitted import FittedRule
from ...replay.parameters import Number, OrNone
from ...replay.rule import Judgement
from ...replay.sample import keyed_rng
from ...replay.topic import Topic
from ...replay.views import Pool, Seen
from ...stats.arrays import Floats, Ints
from ...stats.episodes import EarlyStopping, Episodes
from ...stats.exact import ceil
from ...stats.point_process import window_edges
from .policy import Policy, read_policy, write_policy

STOPS_WHEN = 'something relevant has been found and the policy chooses to stop'
ASSUMPTION = 'New reviews and their ranker resemble those that the policy was trained on.'
STATISTIC = ('stop_probability', 'stop_threshold')

Windows = Annotated[int, Number(2, 1000, whole=True)]
Steps = Annotated[int, Number(2, whole=True)]
Minibatch = Annotated[int | None, OrNone(Number(2, whole=True))]
Seed = Annotated[int | None, OrNone(Number(0, 2**32 - 1, whole=True))]

PPO_OPTIONS = ('n_steps', 'batch_size', 'learning_rate', 'ent_coef', 'gamma', 'gae_lambda', 'clip_range', 'n_epochs')
REPLAY_OPTIONS = ('target_recall', 'deterministic', 'random_state', 'verbose')


class Settings:
    """The parameters that the base reads. Each rule declares them, in its own order and with its own defaults."""

    target_recall: float
    n_windows: int
    total_timesteps: int
    random_state: int | None
    deterministic: bool
    verbose: bool


class PolicyRule(FittedRule, Settings):
    """Cuts the pool into ``n_windows``, and asks a policy after each but the last. A smaller pool is read in full."""

    # What a rule writes

    def rates(self, seen: Seen) -> Floats:
        """For each checkpoint, a figure for every window."""
        raise NotImplementedError

    def states(self, rates: Floats, looks: Ints, target: float) -> Floats:
        """What the policy sees at each checkpoint."""
        return rates

    def rewards(self, reached: Ints) -> Floats:
        """The reward for each window, given the window at which each training review reaches its target."""
        raise NotImplementedError

    def training_targets(self) -> list[float]:
        """The targets that one policy learns."""
        return [self.target_recall]

    def ppo_options(self, runs: int) -> dict[str, Any]:
        """PPO's arguments for ``runs`` parallel episodes."""
        return {name: getattr(self, name) for name in PPO_OPTIONS} | {'seed': self.random_state}

    def halting(self, runs: int) -> EarlyStopping:
        """The test that ends training before ``total_timesteps``."""
        return EarlyStopping()

    # Replay

    def edges(self, pool: Pool) -> Ints:
        """The depth at which each window ends, after a leading 0."""
        size = pool.size if pool.truncated else pool.length
        return pool.once('edges', lambda: window_edges(np.array([size]), self.n_windows)[0])

    def checkpoints(self, pool: Pool) -> Ints:
        edges = self.edges(pool)
        return edges[1 : -1 if edges[-1] >= self.n_windows else 1]

    def read_rates(self, seen: Seen) -> Floats:
        """For each checkpoint, the share of each window read that is relevant, and -1 for the rest."""
        edges = self.edges(seen.pool)
        rates = np.diff(seen.found_at(edges)) / np.diff(edges)
        return np.where(np.arange(self.n_windows) <= seen.look[:, None], rates, -1).astype(np.float32)

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        targets = target[:, 0].tolist()
        self._require_targets(self.model, targets)
        rates = seen.pool.once((*seen.look.tolist(),), lambda: self.rates(seen))
        states = np.stack([self.states(rates, seen.look, one) for one in targets])
        chance, threshold = self.model.stop_probability(states), self._thresholds(seen)
        judged = {'fired': (chance > threshold) & (seen.found > 0)}
        if seen.explaining:
            judged |= {
                'window': seen.look + 1,
                'state': np.fromiter(map(tuple, states[0].tolist()), object),
                **dict(zip(STATISTIC, (chance, threshold), strict=True)),
                'action': np.where(chance > threshold, 'stop', 'continue'),
            }
        return judged

    def _thresholds(self, seen: Seen) -> Any:
        if self.deterministic:
            return 0.5
        return keyed_rng('actions', seen.pool.qid, self.random_state).random(self.n_windows)[seen.look]

    def _require_targets(self, policy: Policy, targets: list[float]) -> None:
        for target in targets:
            if min(abs(target - trained) for trained in policy.targets) > 1e-9:
                raise ValueError(
                    f'This policy was trained for target_recall {", ".join(map(str, policy.targets))}, not {target}. '
                    f'Fit {type(self).__name__}({target}) for that target.'
                )

    # Training and files

    def learn(self, topics: list[Topic]) -> Policy:
        require('stable_baselines3', 'grl')
        from ...stats.ppo import train

        episodes, label = self.episodes(topics), type(self).__name__ if self.verbose else None
        runs = len(episodes.states)
        actor, steps = train(episodes, self.halting(runs), self.total_timesteps, label, **self.ppo_options(runs))
        return Policy(actor, self.training_targets(), steps)

    def episodes(self, topics: list[Topic]) -> Episodes:
        """A run for each target and usable topic, in order of target and then of the window that reaches it."""
        usable = [topic for topic in topics if len(topic) >= self.n_windows and len(topic.hits)]
        if not usable:
            raise ValueError(
                f'{type(self).__name__} needs a training topic with a relevant document and at least '
                f'{self.n_windows} documents, one for each window. Give larger topics, or lower n_windows.'
            )
        runs, looks = [], np.arange(self.n_windows - 1)
        for topic in usable:
            pool = Pool(self, topic)
            depths = self.checkpoints(pool)
            rates = self.rates(Seen(pool, depths, depths, looks, explaining=False))
            for target in self.training_targets():
                reached = topic.found(depths).searchsorted(ceil(target * len(topic.hits))) + 1
                runs.append((target, reached, topic.qid, self.states(rates, looks, target)))
        _, windows, _, states = zip(*sorted(runs, key=lambda run: run[:3]), strict=True)
        return Episodes(np.array(states), self.rewards(np.array(windows)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy to a folder, as plain weights and JSON."""
        write_policy(Path(path), self.model, type(self).__name__, self.parameters())

    def load(self, path: str | os.PathLike[str]) -> Self:
        """Take the policy in a folder that ``save`` wrote, and the settings that it was trained with."""
        policy, name, saved = read_policy(Path(path))
        if (name, saved['n_windows']) != (type(self).__name__, self.n_windows):
            raise ValueError(f'Load the policy in {path} with {name}(..., n_windows={saved["n_windows"]}), not {self}.')
        self._require_targets(policy, [self.target_recall])
        trained = {name: value for name, value in saved.items() if name not in REPLAY_OPTIONS}
        self.__dict__ = self.clone(**trained).__dict__
        self.model_ = policy
        return self
