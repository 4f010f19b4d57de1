"""sb3-contrib's MaskablePPO. The update is SB3's; the data path is batched."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from ....agents.neural.network import Layer
from ....common.machine import format_bytes, require_memory
from ...config.plans import NetworkPlan
from ...experience.vec_env import TablesVecEnv
from ...networks.mlp import ILLEGAL, MLP
from ..learner import DivergedError, SB3Learner, between
from .schema import PPOConfig


class _Policy(MaskableActorCriticPolicy):
    """A separate actor and critic, without the distribution objects that cost SB3 more than these networks do."""

    def __init__(self, *spaces: Any, plan: NetworkPlan, random: torch.Generator) -> None:
        self._design = plan, random
        super().__init__(*spaces)

    def _build(self, lr_schedule: Any) -> None:
        plan, random = self._design
        self.policy_inputs, dtype = plan.inputs, getattr(torch, plan.precision)
        self.actor = MLP([self.policy_inputs, *plan.hidden, plan.actions], 0.01, dtype, random)
        self.critic = MLP([self.features_dim, *plan.hidden, 1], 0.1, dtype, random)
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=plan.device != "mps")

    def log_probabilities(self, observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        """As `[actions, rows]`: torch vectorises along the last axis, and there are few actions."""
        logits = self.actor(observations[:, : self.policy_inputs])
        return torch.where(masks, logits, ILLEGAL).T.contiguous().log_softmax(0)

    def predict_values(self, obs: Any) -> torch.Tensor:
        return self.critic(obs).flatten()

    def evaluate_actions(self, obs: Any, actions: torch.Tensor, action_masks: Any = None) -> Any:
        log_probabilities = self.log_probabilities(obs, action_masks)
        entropy = -(log_probabilities.exp() * log_probabilities).sum(0)
        return self.predict_values(obs), log_probabilities.gather(0, actions[None])[0], entropy


class _Rollouts(MaskableRolloutBuffer):
    """Keeps observations as tensors of the network's type, and is filled in place rather than rebuilt."""

    def __init__(self, *args: Any, dtype: torch.dtype, random: np.random.Generator, **kwargs: Any) -> None:
        self._dtype, self._random = dtype, random
        super().__init__(*args, **kwargs)

    def reset(self) -> None:
        shape = self.buffer_size, self.n_envs
        self.inputs = torch.empty(*shape, *self.obs_shape, dtype=self._dtype, device=self.device)
        self.masks = torch.empty(*shape, int(self.action_space.n), dtype=torch.bool, device=self.device)  # type: ignore[attr-defined]
        self.actions = np.zeros(shape, np.int64)
        self.rewards, self.values, self.log_probs, self.advantages, self.episode_starts = np.zeros((5, *shape), "f4")

    def get(self, batch_size: int | None = None) -> Iterator[MaskableRolloutBufferSamples]:  # type: ignore[override]
        numbers = self.actions, self.values, self.log_probs, self.advantages, self.returns
        columns = [
            self.inputs,
            *(torch.as_tensor(array, device=self.device) for array in numbers),
            self.masks,
        ]
        order = torch.as_tensor(self._random.permutation(self.actions.size), device=self.device)
        # Near-equal parts, since a last part of one step could not be normalised.
        for rows in order.tensor_split(max(len(order) // (batch_size or len(order)), 1)):
            yield MaskableRolloutBufferSamples(*(column.flatten(0, 1).index_select(0, rows) for column in columns))


class PPOLearner(SB3Learner, MaskablePPO):
    policy: _Policy
    rollout_buffer: _Rollouts

    def __init__(self, config: PPOConfig, plan: NetworkPlan, env: TablesVecEnv, random: np.random.Generator) -> None:
        self.config, dtype = config, getattr(torch, config.precision)
        self._rollout_bytes = config.steps_per_rollout * (env.observation_size * dtype.itemsize + 100)
        require_memory(self._rollout_bytes, "a rollout", "lower tables or rollout_steps")
        MaskablePPO.__init__(
            self,
            _Policy,
            n_steps=config.rollout_steps,
            n_epochs=config.n_epochs,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            vf_coef=config.vf_coef,
            rollout_buffer_class=_Rollouts,
            rollout_buffer_kwargs={"dtype": dtype, "random": random},
            **self.set_up(config, plan, env, random),
        )

    def memory_note(self) -> str:
        return f"each rollout of {self.config.steps_per_rollout:,} steps takes {format_bytes(self._rollout_bytes)}"

    def layers(self) -> list[Layer]:
        return self.policy.actor.layers()

    def start_from(self, layers: list[Layer]) -> None:
        self.policy.actor.load_layers(layers)

    def iterate(self, progress: float) -> None:
        self._current_progress_remaining = 1 - progress
        self.ent_coef = between(self.config.ent_coef, self.config.final_ent_coef, progress)
        self.logger.record("train/ent_coef", self.ent_coef)
        self.collect()
        self.train()

    def _values(self, observations: np.ndarray) -> torch.Tensor:
        return self.policy.predict_values(torch.as_tensor(observations, device=self.device))

    def _sample(self, log_probabilities: np.ndarray) -> np.ndarray:
        if not np.isfinite(log_probabilities).all():
            raise DivergedError("the policy's output is NaN")
        cumulative = np.exp(log_probabilities).cumsum(axis=0)
        return (cumulative <= self.random.random(self.n_envs) * cumulative[-1]).sum(axis=0)

    @torch.no_grad()
    def collect(self) -> None:
        env, buffer, every_table = self.tables, self.rollout_buffer, np.arange(self.n_envs)
        done = np.zeros(self.n_envs, bool)
        for time in range(self.n_steps):
            inputs = buffer.inputs[time].copy_(torch.from_numpy(env.observations))
            masks = buffer.masks[time].copy_(torch.from_numpy(env.masks))
            log_probabilities = self.policy.log_probabilities(inputs, masks).numpy(force=True)
            buffer.values[time] = self.policy.predict_values(inputs).numpy(force=True)
            buffer.actions[time] = actions = self._sample(log_probabilities)
            buffer.log_probs[time], buffer.episode_starts[time] = (
                log_probabilities[actions, every_table],
                done,
            )

            step = env.advance(actions)
            buffer.rewards[time], done = step.rewards, step.terminated.copy()
            if len(step.truncated_rows):
                future = self._values(step.final_observations).numpy(force=True)
                buffer.rewards[time, step.truncated_rows] += self.gamma * future
                done[step.truncated_rows] = True
        buffer.compute_returns_and_advantage(self._values(env.observations), done)
        self.num_timesteps += buffer.actions.size
