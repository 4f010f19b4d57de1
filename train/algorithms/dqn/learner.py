"""Stable-Baselines3's DQN, masked in warm-up, exploration, greedy play and targets, which SB3's own is not."""

from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.utils import polyak_update
from stable_baselines3.dqn.policies import DQNPolicy
from torch import nn
from torch.nn import functional

from ....agents.neural.network import Layer
from ....common.machine import format_bytes, require_memory
from ....common.tensor_file import Tensors, prefixed, under
from ...config.plans import NetworkPlan
from ...experience.transitions import (
    TransitionBuffer,
    Transitions,
    bytes_per_transition,
    empty_transitions,
    n_step_transitions,
)
from ...experience.vec_env import TablesVecEnv
from ...networks.mlp import MLP
from ..learner import SB3Learner
from .schema import DQNConfig

_COPIES_WHILE_SAVING = 3  # the buffer, and two that safetensors makes


class _QNetwork(nn.Module):
    def __init__(self, plan: NetworkPlan, duelling: bool, random: torch.Generator) -> None:
        super().__init__()
        self.duelling = duelling
        sizes = [plan.inputs, *plan.hidden, plan.actions + duelling]
        self.mlp = MLP(sizes, 0.01, getattr(torch, plan.precision), random)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        outputs = self.mlp(observations)
        if not self.duelling:
            return outputs
        advantages, value = outputs[:, :-1], outputs[:, -1:]
        return advantages + (value - advantages.mean(1, keepdim=True))

    def set_training_mode(self, mode: bool) -> None:
        self.train(mode)

    def layers(self) -> list[Layer]:
        """The duelling heads are linear, so they fold into one plain layer."""
        *hidden, head = self.mlp.layers()
        if self.duelling:
            weight, bias = (part[:-1] + (part[-1] - part[:-1].mean(axis=0)) for part in head)
            head = weight, bias
        return [*hidden, head]

    def load_layers(self, layers: list[Layer]) -> None:
        *hidden, head = layers
        if self.duelling:
            weight, bias = (np.concatenate([part, part.mean(axis=0, keepdims=True)]) for part in head)
            head = weight, bias
        self.mlp.load_layers([*hidden, head])


class _Policy(DQNPolicy):
    def __init__(self, *spaces: Any, plan: NetworkPlan, duelling: bool, random: torch.Generator) -> None:
        self._design = plan, duelling, random
        observations, actions, schedule = spaces
        super().__init__(observations, actions, schedule, optimizer_kwargs={"fused": plan.device != "mps"})

    def make_q_net(self) -> Any:
        return _QNetwork(*self._design)


def best_legal(values: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    # Even an overflowed value must rank above an illegal action.
    return torch.where(masks, values.nan_to_num(), -torch.inf).argmax(1)


class DQNLearner(SB3Learner, DQN):
    q_net: Any
    q_net_target: Any

    def __init__(self, config: DQNConfig, plan: NetworkPlan, env: TablesVecEnv, random: np.random.Generator) -> None:
        self.config, sizes = config, (plan.inputs, plan.actions)
        self._buffer_bytes = config.buffer_size * bytes_per_transition(*sizes)
        require_memory(
            _COPIES_WHILE_SAVING * (self._buffer_bytes + config.steps_per_rollout * bytes_per_transition(*sizes)),
            f"saving a replay buffer of {format_bytes(self._buffer_bytes)}",
            "lower buffer_size",
        )
        self.buffer = TransitionBuffer(config.buffer_size, *sizes)
        self._steps = empty_transitions((config.rollout_steps, config.tables), *sizes)
        shared = self.set_up(config, plan, env, random)
        shared["policy_kwargs"]["duelling"] = config.duelling
        DQN.__init__(
            self,
            _Policy,
            buffer_size=1,  # SB3's buffer has no place for masks
            learning_starts=config.learning_starts,
            target_update_interval=max(config.target_update_interval, config.tables),
            exploration_initial_eps=config.exploration_initial_eps,
            exploration_final_eps=config.exploration_final_eps,
            exploration_fraction=config.exploration_fraction,
            **shared,
        )

    def memory_note(self) -> str:
        size, peak = format_bytes(self._buffer_bytes), format_bytes(_COPIES_WHILE_SAVING * self._buffer_bytes)
        return f"the replay buffer of {self.config.buffer_size:,} steps takes {size} of memory, {peak} while saving"

    def layers(self) -> list[Layer]:
        return self.q_net.layers()

    def start_from(self, layers: list[Layer]) -> None:
        self.q_net.load_layers(layers)
        self.q_net_target.load_layers(layers)

    def state(self) -> Tensors:
        return super().state() | prefixed("replay", self.buffer.state())

    def restore(self, tensors: Tensors) -> None:
        super().restore(tensors)
        self.buffer.restore(under("replay", tensors))

    def iterate(self, progress: float) -> None:
        config, before = self.config, self.num_timesteps
        self._current_progress_remaining = 1 - progress
        self.exploration_rate = 1.0 if before < self.learning_starts else self.exploration_schedule(1 - progress)
        self.logger.record("rollout/exploration_rate", self.exploration_rate)
        self.collect()
        if self.num_timesteps >= self.learning_starts:
            updates = round(config.steps_per_rollout * config.replay_ratio / config.batch_size)
            self.train(max(updates, 1), config.batch_size)
        if self.num_timesteps // self.target_update_interval > before // self.target_update_interval:
            polyak_update(self.q_net.parameters(), self.q_net_target.parameters(), 1.0)

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, device=self.device)

    @torch.no_grad()
    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """ε-greedy among the legal actions, decided for each table separately."""
        actions = best_legal(self.q_net(self._tensor(observations)), self._tensor(masks != 0)).numpy(force=True)
        exploring = np.flatnonzero(self.random.random(len(masks)) < self.exploration_rate)
        actions[exploring] = (masks[exploring] * (1 + self.random.random(masks[exploring].shape))).argmax(axis=1)
        return actions

    def collect(self) -> None:
        env, steps = self.tables, self._steps
        episode_ends = np.zeros(steps.actions.shape, bool)
        for time in range(len(episode_ends)):
            # torch converts to half precision many times faster than NumPy does.
            torch.from_numpy(steps.observations[time]).copy_(torch.from_numpy(env.observations))
            steps.actions[time] = self.choose(env.observations, env.masks)
            step = env.advance(steps.actions[time])
            steps.returns[time], steps.discounts[time] = step.rewards, self.gamma * ~step.terminated
            torch.from_numpy(steps.next_observations[time]).copy_(torch.from_numpy(env.observations))
            steps.next_masks[time], episode_ends[time] = env.masks, step.terminated
            steps.next_observations[time, step.truncated_rows] = step.final_observations
            steps.next_masks[time, step.truncated_rows] = step.final_masks
            episode_ends[time, step.truncated_rows] = True
        self.buffer.add(n_step_transitions(steps, episode_ends, self.config.n_step))
        self.num_timesteps += episode_ends.size

    @torch.no_grad()
    def targets(self, batch: Transitions) -> torch.Tensor:
        following = self._tensor(batch.next_observations).to(self.q_net.mlp.compute_dtype)
        values = self.q_net_target(following)
        best = best_legal(self.q_net(following) if self.config.double else values, self._tensor(batch.next_masks))
        return self._tensor(batch.returns) + self._tensor(batch.discounts) * values.gather(1, best[:, None])[:, 0]

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        self._update_learning_rate(self.policy.optimizer)
        losses, means = [], []
        for _ in range(gradient_steps):
            batch = self.buffer.sample(batch_size, self.random)
            values = self.q_net(self._tensor(batch.observations)).gather(1, self._tensor(batch.actions)[:, None])[:, 0]
            # Squared, not SB3's Huber loss: returns here are bounded, and it is their mean that counts.
            loss = functional.mse_loss(values, self.targets(batch))
            self.policy.optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.q_net.parameters(), self.max_grad_norm)
            self.policy.optimizer.step()
            losses.append(loss.item())
            means.append(values.mean().item())
        self.logger.record("train/loss", np.mean(losses))
        self.logger.record("train/q_mean", np.mean(means))
