"""PPO with a hand-written gradient, which saves about two minutes on a default fit of GRLStop to 28 topics.

The networks are so small that autograd costs several times more than the arithmetic. A test holds the result to that of
Stable-Baselines3's own update.
"""

from typing import Any

import numpy as np
import torch
from scipy.special import expit, log_expit
from stable_baselines3 import PPO
from stable_baselines3.common.type_aliases import RolloutBufferSamples
from stable_baselines3.common.vec_env import VecEnv

from .arrays import Floats

Network = list[tuple[Floats, Floats]]
"""Each layer's weights, with one row an output, and its biases. Every layer but the last ends in a tanh."""


class QuickPPO(PPO):
    """PPO for an ``MlpPolicy`` with two actions, whose learning rate follows its schedule over ``total_timesteps``.

    ``actor`` and ``critic`` share their memory with the policy, and with the one tensor that the optimiser holds.
    """

    def __init__(self, environments: VecEnv, total_timesteps: int, **options: Any):
        super().__init__('MlpPolicy', environments, device='cpu', **options)
        self._planned_steps = total_timesteps
        policy, hidden = self.policy, self.policy.mlp_extractor
        actor, critic = [*hidden.policy_net[::2], policy.action_net], [*hidden.value_net[::2], policy.value_net]
        tensors = [tensor for layer in actor + critic for tensor in (layer.weight, layer.bias)]
        self._weights = torch.nn.utils.parameters_to_vector(tensors).detach()
        torch.nn.utils.vector_to_parameters(self._weights, tensors)
        self._optimiser = torch.optim.Adam([self._weights], **policy.optimizer_kwargs, fused=True)
        arrays = [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in actor + critic]
        self.actor, self.critic = arrays[: len(actor)], arrays[len(actor) :]

    def train(self) -> None:
        self._optimiser.param_groups[0]['lr'] = self.lr_schedule(1 - self.num_timesteps / self._planned_steps)
        for _ in range(self.n_epochs):
            for batch in self.rollout_buffer.get(self.batch_size):
                states, returns = batch.observations.numpy(), batch.returns.numpy()[:, None]
                acting, valuing = _activations(self.actor, states), _activations(self.critic, states)
                parts = _gradient(self.actor, acting, self._slopes_at_logits(acting[-1], batch))
                parts += _gradient(self.critic, valuing, (valuing[-1] - returns) * (2 * self.vf_coef / len(states)))
                gradient = np.concatenate(parts, dtype=np.float32)
                gradient *= min(1, self.max_grad_norm / (np.linalg.norm(gradient) + 1e-6))
                self._weights.grad = torch.from_numpy(gradient)
                self._optimiser.step()

    def _slopes_at_logits(self, logits: Floats, batch: RolloutBufferSamples) -> Floats:
        """The slopes of the mean clipped surrogate loss, less the entropy bonus."""
        stops, advantages, odds = batch.actions.numpy().ravel(), batch.advantages.numpy(), logits[:, 1] - logits[:, 0]
        if len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std(ddof=1) + 1e-8)
        chance, ratio = expit(odds), np.exp(log_expit((2 * stops - 1) * odds) - batch.old_log_prob.numpy())
        unclipped = np.sign(advantages) * (ratio - 1) <= self.clip_range(1)
        slope = advantages * ratio * unclipped * (chance - stops) + self.ent_coef * odds * chance * (1 - chance)
        return np.stack((-slope, slope), axis=1) / len(slope)


def _activations(network: Network, states: Floats) -> list[Floats]:
    """What goes into each layer, and then what comes out of the last."""
    values = [states]
    for weights, biases in network[:-1]:
        values.append(np.tanh(values[-1] @ weights.T + biases))
    return [*values, values[-1] @ network[-1][0].T + network[-1][1]]


def _gradient(network: Network, activations: list[Floats], slopes: Floats) -> list[Floats]:
    """The gradient for each layer's weights and biases, given the loss's ``slopes`` at the outputs."""
    parts: list[Floats] = []
    for (weights, _), inputs in zip(network[::-1], activations[-2::-1], strict=True):
        parts[:0] = (slopes.T @ inputs).ravel(), slopes.sum(axis=0)
        slopes = (slopes @ weights) * (1 - inputs**2)
    return parts
