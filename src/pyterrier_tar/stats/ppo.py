"""Training with the PPO of Stable-Baselines3. Only ``fit`` loads this module, which needs the ``grl`` extra."""

import contextlib
import random
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv
from tqdm.auto import tqdm

from .arrays import Array, Floats
from .episodes import EarlyStopping, Episodes


class Environments(VecEnv):
    """``Episodes`` as PPO sees them. Action 1 stops."""

    def __init__(self, episodes: Episodes):
        self.episodes = episodes
        runs, _, width = episodes.states.shape
        super().__init__(runs, spaces.Box(-1, width, (width,), np.float32), spaces.Discrete(2))

    def reset(self) -> Floats:
        return self.episodes.observe()

    def step_async(self, actions: Array) -> None:
        self._stops = actions == 1

    def step_wait(self) -> tuple[Any, ...]:
        rewards, ended = self.episodes.step(self._stops)
        return self.episodes.observe(), rewards, ended, self.reset_infos

    def get_attr(self, *args: Any, **kwargs: Any) -> list[None]:
        return [None] * self.num_envs

    set_attr = env_method = env_is_wrapped = close = get_attr  # there are no separate environments to ask


class FlatPolicy(ActorCriticPolicy):
    """PPO's ``MlpPolicy`` with all its weights in one tensor.

    The networks are so small that an update's time goes on handling twelve tensors, not on arithmetic.
    """

    def __init__(self, *args: Any, **kwargs: Any):
        super().__init__(*args, **kwargs)
        hidden = self.mlp_extractor
        modules = (hidden.policy_net, self.action_net, hidden.value_net, self.value_net)
        tensors = [tensor for module in modules for tensor in module.parameters()]
        self._shapes, self._sizes = [tensor.shape for tensor in tensors], [tensor.numel() for tensor in tensors]
        self.weights = torch.nn.Parameter(torch.nn.utils.parameters_to_vector(tensors).detach())
        self.optimizer = torch.optim.Adam([self.weights], **self.optimizer_kwargs, fused=True)  # PPO sets the rate
        del self.mlp_extractor, self.action_net, self.value_net

    def forward(self, obs: Any, deterministic: bool = False) -> tuple[Any, Any, Any]:
        log_chances, values = self._heads(obs)
        actions = torch.multinomial(log_chances.exp(), 1)
        return actions[:, 0], values, log_chances.gather(1, actions)[:, 0]

    def evaluate_actions(self, obs: Any, actions: Any) -> tuple[Any, Any, Any]:
        log_chances, values = self._heads(obs)
        return values, log_chances.gather(1, actions[:, None])[:, 0], -(log_chances.exp() * log_chances).sum(1)

    def predict_values(self, obs: Any) -> Any:
        return self._heads(obs)[1]

    def layers(self) -> list[Floats]:
        """The actor, as ``Policy`` holds it."""
        return [torch.column_stack(layer).detach().numpy().astype(float) for layer in self._networks()[0]]

    def _networks(self) -> tuple[list[Any], list[Any]]:
        """The weights and bias of each layer of the actor, and of the critic."""
        parts = self.weights.split_with_sizes(self._sizes)
        layers = [(parts[at].view(self._shapes[at]), parts[at + 1]) for at in range(0, len(parts), 2)]
        return layers[: len(layers) // 2], layers[len(layers) // 2 :]

    def _heads(self, obs: Any) -> tuple[Any, Any]:
        outputs = []
        for *hidden, last in self._networks():
            values = obs
            for layer in hidden:
                values = torch.nn.functional.linear(values, *layer).tanh()
            outputs.append(torch.nn.functional.linear(values, *last))
        return outputs[0].log_softmax(1), outputs[1]


def train(
    episodes: Episodes, stopping: EarlyStopping, timesteps: int, label: str | None, **options: Any
) -> tuple[list[Floats], int]:
    """The actor's layers, and the steps taken. ``options`` go to PPO, and ``label`` names the progress bar, if any."""
    with _isolated(), tqdm(desc=label, total=timesteps, unit='step', leave=False, delay=2, disable=not label) as bar:

        def goes_on(step: dict[str, Any], _: Any) -> bool:
            bar.update(len(step['dones']))
            return not stopping.halts(episodes.returns, step['dones'])

        model = PPO(FlatPolicy, Environments(episodes), device='cpu', **options)
        model.set_logger(Logger(None, []))
        model.learn(timesteps, goes_on, log_interval=None)
    return model.policy.layers(), model.num_timesteps


@contextlib.contextmanager
def _isolated() -> Iterator[None]:
    """Use one thread, which is quickest at this size, and undo PPO's seeding of the global generators."""
    threads, generators = torch.get_num_threads(), (random.getstate(), np.random.get_state())
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
            warnings.filterwarnings('ignore', 'You have specified a mini-batch size')  # a short last one is published
            yield
    finally:
        torch.set_num_threads(threads)
        random.setstate(generators[0])
        np.random.set_state(generators[1])
