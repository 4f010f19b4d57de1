"""Double duelling DQN with n-step returns, masked in warm-up, exploration, greedy play and targets."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ....agents.neural.network import layers_from_tensors, layers_to_tensors
from ....common.machine import format_bytes, require_memory
from ....common.tensor_file import Tensors, prefixed, under
from ...config.plans import NetworkPlan, Workshop
from ...experience.transitions import (
    TransitionBuffer,
    Transitions,
    bytes_per_transition,
    empty_transitions,
    n_step_transitions,
)
from ...experience.vec_env import TablesVecEnv
from ...networks.optimiser import Optimiser
from ...networks.policies import policy_network, weight_generator
from ..learner import Learner, between
from .schema import DQNConfig

_COPIES_WHILE_SAVING = 3  # the buffer, and two that safetensors makes


class _QNetwork(nn.Module):
    def __init__(self, plan: NetworkPlan, duelling: bool, random: torch.Generator) -> None:
        super().__init__()
        self.duelling = duelling
        self.mlp = policy_network(plan, random, extra_outputs=duelling)  # of any kind; resume states use this name

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        outputs = self.mlp(observations)
        if not self.duelling:
            return outputs
        advantages, value = outputs[:, :-1], outputs[:, -1:]
        return advantages + (value - advantages.mean(1, keepdim=True))

    def tensors(self) -> Tensors:
        """The duelling heads are linear, so they fold into one plain layer."""
        if not self.duelling:
            return self.mlp.tensors()
        *hidden, head = layers_from_tensors(self.mlp.tensors())
        weight, bias = (part[:-1] + (part[-1] - part[:-1].mean(axis=0)) for part in head)
        return layers_to_tensors([*hidden, (weight, bias)])

    def load_tensors(self, tensors: Tensors) -> None:
        if self.duelling:
            *hidden, head = layers_from_tensors(tensors)
            weight, bias = (np.concatenate([part, part.mean(axis=0, keepdims=True)]) for part in head)
            tensors = layers_to_tensors([*hidden, (weight, bias)])
        self.mlp.load_tensors(tensors)


class _Networks(nn.Module):
    def __init__(self, workshop: Workshop, duelling: bool) -> None:
        super().__init__()
        random = weight_generator(workshop.random)
        self.q_net, self.q_net_target = (_QNetwork(workshop.network, duelling, random) for _ in range(2))
        self.update_target()
        self.to(workshop.network.device)
        self.optimizer = Optimiser(
            self.q_net.parameters(), self.q_net.mlp.hidden_matrices(), workshop.optimiser, workshop.team
        )

    def update_target(self) -> None:
        self.q_net_target.load_state_dict(self.q_net.state_dict())


def best_legal(values: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    # Even an overflowed value must rank above an illegal action.
    return torch.where(masks, values.nan_to_num(), -torch.inf).argmax(1)


class DQNLearner(Learner):
    def __init__(self, config: DQNConfig, workshop: Workshop) -> None:
        self.set_up(workshop)
        self.config, sizes = config, (self.plan.inputs, self.plan.actions)
        self._buffer_bytes = config.buffer_size * bytes_per_transition(*sizes)
        require_memory(
            _COPIES_WHILE_SAVING * (self._buffer_bytes + config.steps_per_rollout * bytes_per_transition(*sizes)),
            f"saving a replay buffer of {format_bytes(self._buffer_bytes)}",
            "lower buffer_size",
        )
        self.buffer = TransitionBuffer(config.buffer_size, *sizes)
        self._steps = empty_transitions((config.rollout_steps, config.tables), *sizes)
        self.tables = TablesVecEnv(workshop.tables, config.payoff(), workshop.league)
        self.policy, self.exploration_rate = _Networks(workshop, config.duelling), 1.0
        self.q_net, self.q_net_target = self.policy.q_net, self.policy.q_net_target

    def memory_note(self) -> str:
        size, peak = format_bytes(self._buffer_bytes), format_bytes(_COPIES_WHILE_SAVING * self._buffer_bytes)
        return f"the replay buffer of {self.config.buffer_size:,} steps takes {size} of memory, {peak} while saving"

    def weights(self) -> Tensors:
        return self.q_net.tensors()

    def start_from(self, weights: Tensors) -> None:
        self.q_net.load_tensors(weights)
        self.policy.update_target()

    def state(self) -> Tensors:
        return super().state() | prefixed("replay", self.buffer.state())

    def restore(self, tensors: Tensors) -> None:
        super().restore(tensors)
        self.buffer.restore(under("replay", tensors))

    @torch.no_grad()
    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """ε-greedy among the legal actions, decided for each table separately."""
        actions = best_legal(self.q_net(self.tensor(observations)), self.tensor(masks != 0)).numpy(force=True)
        exploring = np.flatnonzero(self.random.random(len(masks)) < self.exploration_rate)
        actions[exploring] = (masks[exploring] * (1 + self.random.random(masks[exploring].shape))).argmax(axis=1)
        return actions

    def collect(self, progress: float) -> None:
        config, env, steps = self.config, self.tables, self._steps
        fallen = min(progress / config.exploration_fraction, 1)
        rate = between(config.exploration_initial_eps, config.exploration_final_eps, fallen)
        self.exploration_rate = 1.0 if self.num_timesteps < config.learning_starts else rate
        self.logger.record("rollout/exploration_rate", self.exploration_rate)
        episode_ends = np.zeros(steps.actions.shape, bool)
        for time in range(len(episode_ends)):
            # torch converts to half precision many times faster than NumPy does.
            torch.from_numpy(steps.observations[time]).copy_(torch.from_numpy(env.observations))
            steps.actions[time] = self.choose(env.observations, env.masks)
            step = env.advance(steps.actions[time])
            steps.returns[time], steps.discounts[time] = step.rewards, config.gamma * ~step.terminated
            torch.from_numpy(steps.next_observations[time]).copy_(torch.from_numpy(env.observations))
            steps.next_masks[time], episode_ends[time] = env.masks, step.terminated
            steps.next_observations[time, step.truncated_rows] = step.final_observations
            steps.next_masks[time, step.truncated_rows] = step.final_masks
            episode_ends[time, step.truncated_rows] = True
            self.count_step(
                actions=steps.actions[time], rewards=step.rewards, dones=episode_ends[time], new_obs=env.observations
            )
        self.buffer.add(n_step_transitions(steps, episode_ends, self.config.n_step))

    @torch.no_grad()
    def targets(self, batch: Transitions) -> torch.Tensor:
        following = self.tensor(batch.next_observations).to(self.q_net.mlp.compute_dtype)
        values = self.q_net_target(following)
        best = best_legal(self.q_net(following) if self.config.double else values, self.tensor(batch.next_masks))
        return self.tensor(batch.returns) + self.tensor(batch.discounts) * values.gather(1, best[:, None])[:, 0]

    def improve(self, progress: float) -> None:
        config, interval = self.config, max(self.config.target_update_interval, self.config.tables)
        if self.num_timesteps >= config.learning_starts:
            self.logger.record("train/learning_rate", self.policy.optimizer.schedule(progress))
            self._replay(max(round(config.tables * config.rollout_steps * config.replay_ratio / config.batch_size), 1))
        if self.num_timesteps // interval > (self.num_timesteps - config.steps_per_rollout) // interval:
            self.policy.update_target()

    def _replay(self, gradient_steps: int) -> None:
        self.q_net_target.eval()
        losses, means = [], []
        for _ in range(gradient_steps):
            batch = self.buffer.sample(self.config.batch_size, self.random)
            values = self.q_net(self.tensor(batch.observations)).gather(1, self.tensor(batch.actions)[:, None])[:, 0]
            # Squared, not the usual Huber loss: returns here are bounded, and it is their mean that counts.
            loss = functional.mse_loss(values, self.targets(batch))
            self.policy.optimizer.descend(loss, self.config.max_grad_norm)
            losses.append(loss.item())
            means.append(values.mean().item())
        self.logger.record("train/loss", np.mean(losses))
        self.logger.record("train/q_mean", np.mean(means))
