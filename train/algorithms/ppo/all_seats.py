"""PPO on every decision at each table. The critic predicts every seat's return, and an advantage is the mover's own."""

import numpy as np
import torch

from ....agents.neural.critic import Critic
from ....agents.neural.seat_values import by_place, by_seat
from ....envs.game.state import NOBODY
from ...config.plans import Workshop
from ...experience.all_seats import AllSeatsTables
from ...networks.policies import critic_network
from ..learner import sample_actions
from .learner import ActorCritic, PPOLearner, Rollouts
from .schema import PPOConfig


class AllSeatsPPO(PPOLearner):
    tables: AllSeatsTables

    def __init__(self, config: PPOConfig, workshop: Workshop) -> None:
        tables = AllSeatsTables(workshop.tables, config.payoff(), workshop.league, config.odd_starts)
        critic, width = config.critic_plan(), workshop.network.inputs + tables.hand_features
        start = 0 if critic.reads_observation else workshop.network.inputs
        rollouts = Rollouts((config.rollout_steps, config.tables), width, tables.places, start, workshop)
        policy = ActorCritic(
            workshop, lambda random: critic_network(critic, width - start, tables.places, config.precision, random)
        )
        super().__init__(config, workshop, tables, policy, rollouts)

    def start_critic_from(self, critic: Critic) -> None:
        self.policy.critic.load_layers(critic.layers)

    def critic(self) -> Critic:
        encoding = self.plan.encoding if self.config.critic_reads_observation else None
        return Critic(self.policy.critic.layers(), encoding, self.config.equal_stakes)

    def _store_sight(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        sight = self.tables.sight
        inputs[:, : self.plan.inputs], inputs[:, self.plan.inputs :] = map(
            torch.from_numpy, (sight.observations, sight.hands)
        )
        return self.rollout_buffer.split(inputs)

    def _values(self, inputs: torch.Tensor) -> np.ndarray:
        return by_seat(self.policy.critic(inputs).numpy(force=True), self.tables.sight.order)

    def collect(self, progress: float) -> None:
        tables, buffer, steps = self.tables, self.rollout_buffer, []
        for time in range(self.n_steps):
            sight, (observations, critics_inputs) = tables.sight, self._store_sight(buffer.inputs[time])
            buffer.masks[time] = torch.from_numpy(sight.masks.view(bool))
            actions, chances = sample_actions(
                self.policy.actor(observations).numpy(force=True), sight.masks, self.random
            )
            buffer.actions[time], buffer.log_probs[time] = actions, np.log(chances[tables.batch.rows, actions])
            values = self._values(critics_inputs)
            rewards, ended = tables.advance(actions)
            steps.append((sight.order, values, rewards, np.float32(self.gamma) * ~ended[:, None]))
            self.count_step(actions=actions, rewards=rewards, dones=ended, new_obs=tables.sight.observations)
        ahead = self._values(self._store_sight(torch.empty_like(buffer.inputs[0]))[1])
        for time, (order, values, rewards, discounts) in reversed(list(enumerate(steps))):
            returns = rewards + discounts * ahead
            buffer.returns[time], buffer.values[time] = by_place(returns, order), by_place(values, order)
            buffer.in_use[time], ahead = order != NOBODY, values + self.gae_lambda * (returns - values)
        buffer.advantages[:] = buffer.returns[..., 0] - buffer.values[..., 0]
