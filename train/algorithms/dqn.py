"""Deep Q-learning (Mnih and others, arXiv 1312.5602), with illegal actions masked everywhere.

One seat plays ε-greedily, and its steps go into a replay buffer. Minibatches from that buffer minimise

    (Q(s, a) - R - γⁿ · Q_target(s', a*))²

R is the discounted sum of the next n rewards, s' the state after them, and a* the best legal action there. With
`double` the online network picks a* (arXiv 1509.06461). With `duelling`, Q is a state's value plus the action's centred
advantage (arXiv 1511.06581).
"""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...agents.neural.mlp import layers_from_tensors, layers_to_tensors
from ...common.machine import format_bytes, require_memory
from ...common.tensor_file import Tensors
from ..config.algorithms import DQNConfig
from ..experience.replay_buffer import (
    ReplayBuffer,
    Transitions,
    bytes_per_transition,
    empty_transitions,
    n_step_transitions,
)
from ..experience.stream import SelfPlayStream
from ..networks.optimiser import Optimiser
from ..networks.plans import NetworkPlan
from ..networks.policies import policy_network, weight_generator
from .base import Algorithm, LearnerContext, interpolate

_COPIES_WHILE_SAVING = 3  # the buffer, and two that safetensors makes


class _QNetwork(nn.Module):
    def __init__(self, plan: NetworkPlan, duelling: bool, random: torch.Generator) -> None:
        super().__init__()
        self.duelling = duelling
        # Any kind of network, but resume states store it under this name.
        self.mlp = policy_network(plan, random, extra_outputs=duelling)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        outputs = self.mlp(observations)
        if not self.duelling:
            return outputs
        advantages, value = outputs[:, :-1], outputs[:, -1:]
        return advantages + (value - advantages.mean(1, keepdim=True))

    def tensors(self) -> Tensors:
        """Return the weights for a checkpoint. The duelling heads are linear, so they fold into one plain layer."""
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
    def __init__(self, context: LearnerContext, duelling: bool) -> None:
        super().__init__()
        random = weight_generator(context.random)
        self.q_net, self.q_net_target = (_QNetwork(context.network, duelling, random) for _ in range(2))
        self.update_target()
        self.to(context.network.device)
        self.optimizer = Optimiser(
            self.q_net.parameters(), self.q_net.mlp.hidden_matrices(), context.optimiser, context.group
        )

    def update_target(self) -> None:
        self.q_net_target.load_state_dict(self.q_net.state_dict())


def best_legal(values: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    """Return each row's legal action with the highest value."""
    # Even an overflowed value must rank above an illegal action.
    return torch.where(masks, values.nan_to_num(), -torch.inf).argmax(1)


class DQN(Algorithm):
    """Double duelling DQN with n-step returns, in one seat."""

    Config = DQNConfig
    not_saved = ("q_net", "q_net_target", "exploration_rate", "_steps", "_buffer_bytes")

    def __init__(self, config: DQNConfig, context: LearnerContext) -> None:
        super().__init__(config, context)
        sizes = self.plan.inputs, self.plan.actions
        self._buffer_bytes = config.buffer_size * bytes_per_transition(*sizes)
        require_memory(
            _COPIES_WHILE_SAVING * (self._buffer_bytes + config.steps_per_rollout * bytes_per_transition(*sizes)),
            f"saving a replay buffer of {format_bytes(self._buffer_bytes)}",
            "lower buffer_size",
        )
        self.replay = ReplayBuffer(config.buffer_size, *sizes)
        self._steps = empty_transitions((config.rollout_steps, config.tables), *sizes)
        self.policy, self.exploration_rate = _Networks(context, config.duelling), 1.0
        self.q_net, self.q_net_target = self.policy.q_net, self.policy.q_net_target
        self.optimiser = self.policy.optimizer

    def make_stream(self) -> SelfPlayStream:
        context = self.context
        return SelfPlayStream(context.tables, self.config.reward_plan(), context.league, "one", shows_hands=False)

    def memory_note(self) -> str:
        size, peak = format_bytes(self._buffer_bytes), format_bytes(_COPIES_WHILE_SAVING * self._buffer_bytes)
        return f"the replay buffer of {self.config.buffer_size:,} steps takes {size} of memory, {peak} while saving"

    def weights(self) -> Tensors:
        return self.q_net.tensors()

    def start_from(self, weights: Tensors) -> None:
        self.q_net.load_tensors(weights)
        self.policy.update_target()

    @torch.no_grad()
    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Choose ε-greedily among the legal actions, for each table separately."""
        actions = best_legal(self.q_net(self.tensor(observations)), self.tensor(masks != 0)).numpy(force=True)
        exploring = np.flatnonzero(self.random.random(len(masks)) < self.exploration_rate)
        actions[exploring] = (masks[exploring] * (1 + self.random.random(masks[exploring].shape))).argmax(axis=1)
        return actions

    def collect(self, progress: float) -> Transitions:
        """Play a rollout, and return its n-step transitions."""
        config, stream, steps = self.config, self.stream, self._steps
        decayed = min(progress / config.exploration_fraction, 1)
        rate = interpolate(config.exploration_initial_eps, config.exploration_final_eps, decayed)
        self.exploration_rate = 1.0 if self.num_timesteps < config.learning_starts else rate
        self.logger.record("rollout/exploration_rate", self.exploration_rate)
        episode_ends = np.zeros(steps.actions.shape, bool)
        for time in range(len(episode_ends)):
            seen = stream.observation
            # torch converts to half precision many times faster than NumPy does.
            torch.from_numpy(steps.observations[time]).copy_(torch.from_numpy(seen.observations))
            steps.actions[time] = self.choose(seen.observations, seen.masks)
            step = stream.step(steps.actions[time])
            rewards = step.rewards[stream.batch.rows, seen.seats]
            steps.returns[time], steps.discounts[time] = rewards, config.gamma * ~step.terminated
            torch.from_numpy(steps.next_observations[time]).copy_(torch.from_numpy(stream.observation.observations))
            steps.next_masks[time], episode_ends[time] = stream.observation.masks, step.terminated
            if final := step.final_observation:
                steps.next_observations[time, step.truncated_rows] = final.observations
                steps.next_masks[time, step.truncated_rows], episode_ends[time, step.truncated_rows] = final.masks, True
            self.count_step(steps.actions[time], rewards, episode_ends[time])
        return n_step_transitions(steps, episode_ends, self.config.n_step)

    @torch.no_grad()
    def targets(self, batch: Transitions) -> torch.Tensor:
        """Return R + γⁿ · Q_target(s', a*) for each transition."""
        next_observations = self.tensor(batch.next_observations).to(self.q_net.mlp.compute_dtype)
        values = self.q_net_target(next_observations)
        best = best_legal(
            self.q_net(next_observations) if self.config.double else values, self.tensor(batch.next_masks)
        )
        return self.tensor(batch.returns) + self.tensor(batch.discounts) * values.gather(1, best[:, None])[:, 0]

    def update(self, rollout: Transitions, progress: float) -> None:
        """Replay `replay_ratio` steps for each one played, and copy the target network when that is due."""
        config, interval = self.config, max(self.config.target_update_interval, self.config.tables)
        self.replay.add(rollout)
        if self.num_timesteps >= config.learning_starts:
            self._replay(max(round(config.tables * config.rollout_steps * config.replay_ratio / config.batch_size), 1))
        if self.num_timesteps // interval > (self.num_timesteps - config.steps_per_rollout) // interval:
            self.policy.update_target()

    def _replay(self, gradient_steps: int) -> None:
        self.q_net_target.eval()
        losses, means = [], []
        for _ in range(gradient_steps):
            batch = self.replay.sample(self.config.batch_size, self.random)
            values = self.q_net(self.tensor(batch.observations)).gather(1, self.tensor(batch.actions)[:, None])[:, 0]
            # The loss is squared, not the usual Huber loss, because returns here are bounded and their mean is what
            # counts.
            loss = functional.mse_loss(values, self.targets(batch))
            self.optimiser.descend(loss, self.config.max_grad_norm)
            losses.append(loss.item())
            means.append(values.mean().item())
        self.logger.record("train/loss", np.mean(losses))
        self.logger.record("train/q_mean", np.mean(means))
