"""PPO on one seat's trajectory at each table."""

import numpy as np
import torch

from ...config.plans import Workshop
from ...experience.vec_env import TablesVecEnv
from ...networks.mlp import MLP
from ..learner import DivergedError
from .learner import ActorCritic, PPOLearner, Rollouts
from .schema import PPOConfig


class OneSeatPPO(PPOLearner):
    def __init__(self, config: PPOConfig, workshop: Workshop) -> None:
        env = TablesVecEnv(workshop.tables, config.payoff(), workshop.league, reveals=config.critic_sees_cards)
        rollouts = Rollouts((config.rollout_steps, config.tables), env.observation_size, 1, 0, workshop)
        sizes, dtype = [env.observation_size, *config.net_arch, 1], getattr(torch, config.precision)
        super().__init__(
            config, workshop, env, ActorCritic(workshop, lambda random: MLP(sizes, 0.1, dtype, random)), rollouts
        )

    def _values(self, observations: torch.Tensor | np.ndarray) -> np.ndarray:
        return self.policy.critic(torch.as_tensor(observations, device=self.device)).numpy(force=True)[:, 0]

    def _sample(self, log_probabilities: np.ndarray) -> np.ndarray:
        if not np.isfinite(log_probabilities).all():
            raise DivergedError("the policy's output is NaN")
        cumulative = np.exp(log_probabilities).cumsum(axis=0)
        return (cumulative <= self.random.random(self.n_envs) * cumulative[-1]).sum(axis=0)

    def collect(self, progress: float) -> None:
        env, buffer, every_table = self.tables, self.rollout_buffer, np.arange(self.n_envs)
        values, rewards, dones = (
            buffer.values[..., 0],
            np.zeros_like(buffer.advantages),
            np.zeros(buffer.actions.shape, bool),
        )
        for time in range(self.n_steps):
            inputs = buffer.inputs[time].copy_(torch.from_numpy(env.observations))
            masks = buffer.masks[time].copy_(torch.from_numpy(env.masks))
            log_probabilities = self.policy.log_probabilities(buffer.split(inputs)[0], masks).numpy(force=True)
            values[time] = self._values(inputs)
            buffer.actions[time] = actions = self._sample(log_probabilities)
            buffer.log_probs[time] = log_probabilities[actions, every_table]

            step = env.advance(actions)
            rewards[time], dones[time] = step.rewards, step.terminated
            if len(step.truncated_rows):
                rewards[time, step.truncated_rows] += self.gamma * self._values(step.final_observations)
                dones[time, step.truncated_rows] = True
            self.count_step(actions=actions, rewards=step.rewards, dones=dones[time], new_obs=env.observations)
        following, advantage = self._values(env.observations), 0
        for time in reversed(range(self.n_steps)):
            goes_on = 1 - dones[time].astype(np.float32)
            surprise = rewards[time] + self.gamma * following * goes_on - values[time]
            buffer.advantages[time] = advantage = surprise + self.gamma * self.gae_lambda * goes_on * advantage
            following = values[time]
        buffer.returns[..., 0] = buffer.advantages + values
