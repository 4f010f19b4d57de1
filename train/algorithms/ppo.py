"""Proximal policy optimisation (Schulman and others, arXiv 1707.06347), with illegal actions masked.

Each rollout is played by the current policy. With the probability ratio r = π(a|s) / π_old(a|s) and the advantage A,
normalised in each minibatch, a few epochs of gradient steps then minimise

    -min(r·A, clip(r, 1 - ε, 1 + ε)·A)  -  ent_coef · entropy(π)  +  vf_coef · (V - return)²

A is the generalised advantage estimate (arXiv 1506.02438) of the seat that moved. The critic V may see the hidden
cards, which lowers the variance of A. The gradient steps are those of sb3-contrib's MaskablePPO.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples

from ...agents.neural.critic import Critic
from ...agents.neural.seat_values import by_place, by_seat
from ...common.machine import format_bytes, require_memory
from ...envs.game.state import NOBODY
from ..config.algorithms import PPOConfig
from ..experience.stream import Observation, SelfPlayStream
from ..networks.mlp import ILLEGAL
from ..networks.policies import ActorCritic
from .base import Algorithm, LearnerContext, interpolate

_LOWEST_LOG = -60.0  # `exp` is slow on logarithms that underflow
_SB3_KEYS = ("batch_size", "n_epochs", "gamma", "gae_lambda", "vf_coef", "max_grad_norm", "device")


class PPO(Algorithm, MaskablePPO):  # type: ignore[misc]
    """PPO in one seat or in all of them. The two differ only in the stream, and in what the critic reads."""

    Config = PPOConfig

    policy: Any
    rollout_buffer: Any

    def __init__(self, config: PPOConfig, context: LearnerContext) -> None:
        options = {key: getattr(config, key) for key in _SB3_KEYS} | {"n_steps": config.rollout_steps}
        MaskablePPO.__init__(self, "MlpPolicy", None, _init_setup_model=False, **options)  # type: ignore[arg-type]
        Algorithm.__init__(self, config, context)
        self._all_seats, stream = config.learning_seats == "all", self.stream
        width = self.plan.inputs + stream.critic_size
        critic_start = self.plan.inputs if self._all_seats and not config.critic_reads_observation else 0
        self.rollout_buffer = RolloutBuffer(config, context, width, critic_start, stream.critic_outputs)
        critic = [
            width - critic_start,
            *(config.critic_arch if self._all_seats else config.net_arch),
            stream.critic_outputs,
        ]
        self.policy = _MaskablePolicy(self.plan, critic, context.optimiser, self.group, self.random, eps=1e-5)
        self.optimiser = self.policy.optimizer
        self.action_space, self.n_envs = spaces.Discrete(self.plan.actions), config.tables
        self.clip_range = lambda _: config.clip_range
        self.lr_schedule = lambda remaining: self.policy.optimizer.schedule(1 - remaining)

    def make_stream(self) -> SelfPlayStream:
        config, context = self.config, self.context
        seats, odd_starts = config.learning_seats, config.odd_starts * (config.learning_seats == "all")
        reward = config.reward_plan()
        return SelfPlayStream(context.tables, reward, context.league, seats, config.critic_sees_cards, odd_starts)

    def saved_names(self) -> list[str]:
        return ["policy", "optimiser"]  # the other attributes are MaskablePPO's settings

    def collect(self, progress: float) -> "RolloutBuffer":
        """Play a rollout, then go back through it for every seat's λ-return and the mover's advantage."""
        stream, buffer, steps, rows = self.stream, self.rollout_buffer, [], self.stream.batch.rows
        for time in range(self.n_steps):
            seen = stream.observation
            actor_inputs, critic_inputs = buffer.inputs_for(seen, buffer.inputs[time])
            actions, probabilities = self.sample(self.policy.actor(actor_inputs).numpy(force=True), seen.masks)
            buffer.masks[time] = torch.from_numpy(seen.masks.view(bool))
            buffer.actions[time], buffer.log_probs[time] = actions, np.log(probabilities[rows, actions])
            values, step = self._values(seen, critic_inputs), stream.step(actions)
            rewards, dones = step.rewards.copy(), step.terminated.copy()
            if step.final_observation:  # a truncated episode would have gone on, so it is paid its value
                rewards[step.truncated_rows] += self.gamma * self._values(step.final_observation)
                dones[step.truncated_rows] = True
            steps.append((seen.value_seats, values, rewards, np.float32(self.gamma) * ~dones[:, None]))
            self.count_step(actions, step.rewards if self._all_seats else step.rewards[rows, seen.seats], dones)
        next_values = self._values(stream.observation)
        for time, (value_seats, values, rewards, discounts) in reversed(list(enumerate(steps))):
            returns = rewards + discounts * next_values
            buffer.returns[time], buffer.values[time] = by_place(returns, value_seats), by_place(values, value_seats)
            buffer.in_use[time], next_values = value_seats != NOBODY, values + self.gae_lambda * (returns - values)
        buffer.advantages[:] = buffer.returns[..., 0] - buffer.values[..., 0]
        return buffer

    def _values(self, seen: Observation, inputs: torch.Tensor | None = None) -> np.ndarray:
        inputs = self.rollout_buffer.inputs_for(seen)[1] if inputs is None else inputs
        return by_seat(self.policy.critic(inputs).numpy(force=True), seen.value_seats, self.stream.max_players)

    def update(self, rollout: "RolloutBuffer", progress: float) -> None:
        """Anneal the entropy bonus and the learning rate, and take MaskablePPO's gradient steps."""
        self.rollout_buffer, self._current_progress_remaining = rollout, 1 - progress
        self.ent_coef = interpolate(self.config.ent_coef, self.config.final_ent_coef, progress)
        self.logger.record("train/ent_coef", self.ent_coef)
        self.train()

    def critic(self) -> Critic | None:
        encoding = self.plan.encoding if self.config.critic_reads_observation else None
        return Critic(self.policy.critic.layers(), encoding, self.config.equal_stakes) if self._all_seats else None

    def memory_note(self) -> str:
        return (
            f"each rollout of {self.config.steps_per_rollout:,} steps takes {format_bytes(self.rollout_buffer.bytes)}"
        )


class _MaskablePolicy(ActorCritic):
    """What MaskablePPO asks of a policy, without the distribution objects that cost more than these networks do."""

    def set_training_mode(self, mode: bool) -> None:
        self.train(mode)

    def evaluate_actions(self, obs: Any, actions: torch.Tensor, action_masks: Any = None) -> Any:
        actor_inputs, critic_inputs, in_use = obs
        # Transposed to [actions, rows]: torch vectorises along the last axis, and there are few actions.
        log_probs = torch.where(action_masks, self.actor(actor_inputs), ILLEGAL).T.contiguous().log_softmax(0)
        values = self.critic(critic_inputs)
        entropy = -(log_probs.clamp(min=_LOWEST_LOG).exp() * log_probs * action_masks.T).sum(0)
        return values if in_use is None else values * in_use, log_probs.gather(0, actions[None])[0], entropy


class RolloutBuffer:
    """One rollout, as arrays `[time, table, ...]` that are filled in place.

    A row of `inputs` is the observation followed by the critic's features. The critic reads it from `critic_start` on.
    """

    def __init__(self, config: PPOConfig, context: LearnerContext, width: int, critic_start: int, outputs: int) -> None:
        plan, shape, self._random = context.network, (config.rollout_steps, config.tables), context.random
        self._actor_end, self._critic_start, dtype = plan.inputs, critic_start, getattr(torch, plan.precision)
        self.bytes = shape[0] * shape[1] * (width * dtype.itemsize + 100)
        require_memory(self.bytes * context.group.size, "a rollout", "lower tables or rollout_steps")
        self.inputs = torch.empty(*shape, width, dtype=dtype, device=plan.device)
        self.masks = torch.empty(*shape, plan.actions, dtype=torch.bool, device=plan.device)
        self.actions, self.in_use = np.zeros(shape, np.int64), np.ones((*shape, outputs), bool)
        self.log_probs, self.advantages = np.zeros((2, *shape), np.float32)
        self.values, self.returns = np.zeros((2, *shape, outputs), np.float32)

    def split(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the actor's columns of `inputs`, and the critic's."""
        return inputs[:, : self._actor_end], inputs[:, self._critic_start :]

    def inputs_for(self, seen: Observation, out: torch.Tensor | None = None) -> tuple[torch.Tensor, torch.Tensor]:
        """Write an observation to `out` or to new rows, and `split` them."""
        out = self.inputs.new_empty(len(seen.masks), self.inputs.shape[2]) if out is None else out
        out[:, : self._actor_end] = torch.from_numpy(seen.observations)
        out[:, self._actor_end :] = torch.from_numpy(seen.critic_features)
        return self.split(out)

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        """Yield the rollout in shuffled minibatches."""
        device, has_gaps = self.inputs.device, not self.in_use.all()
        arrays = self.inputs, self.masks, self.actions, self.log_probs, self.advantages, self.returns, self.in_use
        columns = [torch.as_tensor(array, device=device).flatten(0, 1) for array in arrays]
        order = torch.as_tensor(self._random.permutation(self.actions.size), device=device)
        # The parts are of near-equal size, since advantages cannot be normalised in a last part of one step.
        for rows in order.tensor_split(max(len(order) // batch_size, 1)):
            inputs, masks, actions, log_probs, advantages, returns, in_use = (c.index_select(0, rows) for c in columns)
            obs: Any = (*self.split(inputs), in_use if has_gaps else None)
            # The returns stand in for the old values, which SB3 needs only for value clipping, and that is off.
            yield MaskableRolloutBufferSamples(obs, actions, returns, log_probs, advantages, returns.flatten(), masks)
