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
from stable_baselines3.common.vec_env import VecEnv
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from .arrays import Array, Floats
from .episodes import EarlyStopping, Episodes
from .networks import Network, activations, actor_slopes, gradient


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


class QuickPPO(PPO):
    """PPO with an ``MlpPolicy`` and two actions, which takes the same updates from a closed-form gradient.

    The networks are so small that autograd and the handling of twelve tensors cost far more than the arithmetic.
    ``actor`` and ``critic`` share their memory with the policy and with the one tensor that the optimiser holds.
    """

    def __init__(self, environments: Environments, **options: Any):
        super().__init__('MlpPolicy', environments, device='cpu', **options)
        policy, hidden = self.policy, self.policy.mlp_extractor
        actor, critic = [*hidden.policy_net[::2], policy.action_net], [*hidden.value_net[::2], policy.value_net]
        tensors = [tensor for layer in actor + critic for tensor in (layer.weight, layer.bias)]
        self._weights = torch.nn.utils.parameters_to_vector(tensors).detach()
        torch.nn.utils.vector_to_parameters(self._weights, tensors)
        self._optimiser = torch.optim.Adam([self._weights], **policy.optimizer_kwargs, fused=True)
        self.actor, self.critic = (
            [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in network]
            for network in (actor, critic)
        )

    def train(self) -> None:
        self._update_learning_rate(self._optimiser)
        for _ in range(self.n_epochs):
            for batch in self.rollout_buffer.get(self.batch_size):
                slopes = self._gradient(batch)
                slopes *= min(1, self.max_grad_norm / (np.linalg.norm(slopes) + 1e-6))
                self._weights.grad = torch.from_numpy(slopes)
                self._optimiser.step()

    def _gradient(self, batch: Any) -> Floats:
        states, returns = batch.observations.numpy(), batch.returns.numpy()[:, None]
        choices = batch.actions.numpy().ravel(), batch.old_log_prob.numpy(), batch.advantages.numpy()
        acting, valuing = activations(self.actor, states), activations(self.critic, states)
        at_logits = actor_slopes(acting[-1], *choices, self.clip_range(1), self.ent_coef)
        at_values = (valuing[-1] - returns) * (2 * self.vf_coef / len(states))
        parts = gradient(self.actor, acting, at_logits), gradient(self.critic, valuing, at_values)
        return np.concatenate(parts, dtype=np.float32)


def train(
    episodes: Episodes, stopping: EarlyStopping, timesteps: int, label: str | None, **options: Any
) -> tuple[Network, int]:
    """The trained actor, and the steps taken. ``options`` go to PPO, and ``label`` names the progress bar, if any."""
    bar = tqdm(desc=label, total=timesteps, unit='step', leave=False, delay=2, mininterval=1, disable=not label)
    with _isolated(), bar:

        def goes_on(step: dict[str, Any], _: Any) -> bool:
            bar.update(len(step['dones']))
            return not stopping.halts(episodes.returns, step['dones'])

        model = QuickPPO(Environments(episodes), **options)
        model.set_logger(Logger(None, []))
        model.learn(timesteps, goes_on, log_interval=None)
    return model.actor, model.num_timesteps


@contextlib.contextmanager
def _isolated() -> Iterator[None]:
    """Use one thread, which is quickest at this size, and undo PPO's seeding of the global generators."""
    threads, generators = torch.get_num_threads(), (random.getstate(), np.random.get_state())
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1), torch.random.fork_rng(devices=[]), warnings.catch_warnings():
            warnings.filterwarnings('ignore', 'You have specified a mini-batch size')  # a short last one is published
            yield
    finally:
        torch.set_num_threads(threads)
        random.setstate(generators[0])
        np.random.set_state(generators[1])
