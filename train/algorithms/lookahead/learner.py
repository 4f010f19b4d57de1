"""Policy iteration in which a critic that sees all hands values the position after every move worth a thought.

The policy's outputs are fitted to the differences between those values. It sees only its own seat, so it learns
their mean over the hands that it cannot tell apart. No luck of later draws or moves enters, which makes a step
worth many of PPO's. Play is the softmax of the outputs, so self-play tends to a smoothed equilibrium.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from ....agents.neural.critic import Critic
from ....agents.neural.seat_values import by_place, by_seat
from ....common.machine import format_bytes, require_memory
from ....common.tensor_file import Tensors
from ....envs.game.actions import DRAW
from ....envs.game.batch import Batch
from ....envs.game.state import DISCARDING, NOBODY, ROUND_OVER
from ....envs.rewards import SHARE
from ...config.plans import Payoff, Workshop
from ...experience.all_seats import AllSeatsTables
from ...experience.draw_luck import draw_surprises, luck_in
from ...networks.optimiser import Optimiser
from ...networks.policies import Policy, critic_network, policy_network, weight_generator
from ..learner import Learner, between, sample_actions
from .schema import LookaheadConfig

LIVES_PER_LOGIT = 0.05  # a checkpoint holds logits, as one from PPO does
_LEAST_CHANCE = 0.03  # of valuing a move, so that one wrongly thought bad is found again
_SURELY_VALUED = 0.3  # a move with this weight in the loss; one with less is valued as much less often
_ROW_BLOCK = 128  # torch compiles a bfloat16 product anew for each count of rows, so counts are rounded up


def _in_blocks(count: int) -> int:
    return count + -count % _ROW_BLOCK


def _write_side_by_side(parts: Sequence[np.ndarray], out: torch.Tensor) -> None:
    for part, columns in zip(parts, out.split([part.shape[1] for part in parts], 1), strict=True):
        columns.copy_(torch.from_numpy(part))


class _Step(NamedTuple):
    order: np.ndarray
    actions: np.ndarray
    expected: np.ndarray  # by seat, over the policy's moves
    chosen: np.ndarray  # by seat, after the move played
    goes_on: np.ndarray
    explores: np.ndarray
    surprises: np.ndarray


class _Networks(nn.Module):
    def __init__(self, config: LookaheadConfig, workshop: Workshop, critic_inputs: int, places: int) -> None:
        super().__init__()
        random = weight_generator(workshop.random)
        self.actor = policy_network(workshop.network, random)
        self.critic = critic_network(config.critic_plan(), critic_inputs, places, config.precision, random)
        self.to(config.device)
        matrices = self.actor.hidden_matrices() + self.critic.hidden_matrices()
        self.optimizer = Optimiser(self.parameters(), matrices, workshop.optimiser, workshop.team)


class LookaheadLearner(Learner):
    config: LookaheadConfig
    tables: AllSeatsTables

    def __init__(self, config: LookaheadConfig, workshop: Workshop) -> None:
        self.set_up(workshop)
        self.config = config
        self.tables = AllSeatsTables(workshop.tables, Payoff(SHARE, True, True), workshop.league, config.odd_starts)
        shape, width = (config.rollout_steps, config.tables), self.plan.inputs + self.tables.hand_features
        self._critic_start = 0 if config.critic_reads_observation else self.plan.inputs
        self._rollout_bytes = config.steps_per_rollout * (4 * width + 200)
        require_memory(self._rollout_bytes, "a rollout", "lower tables or rollout_steps")
        self.policy = _Networks(config, workshop, width - self._critic_start, self.tables.places)
        self._inputs = torch.empty((*shape, width), dtype=self.policy.actor.compute_dtype, device=self.device)
        self._worth, self._weights = np.zeros((2, *shape, self.plan.actions), np.float32)
        self._returns, self._in_use = np.zeros((2, *shape, self.tables.places), np.float32)

    def memory_note(self) -> str:
        return f"each rollout of {self.config.steps_per_rollout:,} steps takes {format_bytes(self._rollout_bytes)}"

    def weights(self) -> Tensors:
        return self.policy.actor.tensors()

    def start_from(self, weights: Tensors) -> None:
        self.policy.actor.load_tensors(weights)

    def start_critic_from(self, critic: Critic) -> None:
        self.policy.critic.load_layers(critic.layers)

    def critic(self) -> Critic:
        return Critic(self.policy.critic.layers(), None if self._critic_start else self.plan.encoding, True)

    def _outputs(self, network: Policy, *parts: np.ndarray) -> np.ndarray:
        count, width = len(parts[0]), sum(part.shape[1] for part in parts)
        inputs = self._inputs.new_empty(_in_blocks(count), width)
        _write_side_by_side(parts, inputs[:count])
        inputs[count:] = 0
        return network(inputs)[:count].numpy(force=True)

    def _worth_by_policy(self, observations: np.ndarray) -> np.ndarray:
        return self._outputs(self.policy.actor, observations) * np.float32(LIVES_PER_LOGIT)

    def _play_replies(self, copies: Batch, origins: np.ndarray, temperature: float) -> None:
        """In self-play, finish the mover's turn and begin the next player's. Other agents reply by themselves."""
        tables, phases = self.tables, copies.tables["phase"]

        def play(is_due: np.ndarray) -> None:
            if len(rows := np.flatnonzero(is_due & tables.is_self_play(origins))):
                observations, masks = tables.encoding.observe(copies, rows)
                moves, _ = sample_actions(
                    self._worth_by_policy(observations) / np.float32(temperature), masks, self.random
                )
                tables.play_on(copies, rows, origins, tables.encoding.decode(copies, rows, moves))

        play(phases == DISCARDING)
        play(phases != ROUND_OVER)

    def _values_after(self, rows: np.ndarray, moves: np.ndarray, temperature: float) -> np.ndarray:
        """By seat: the reward where the round is over, and otherwise the critic's opinion."""
        tables, copies = self.tables, self.tables.batch.copy_of(rows)
        tables.play_on(copies, copies.rows, rows, tables.encoding.decode(copies, copies.rows, moves))
        if self.config.plays_replies:
            self._play_replies(copies, rows, temperature)
        values, ended = tables.outcomes(copies, rows)
        in_play = np.flatnonzero(~ended)
        hands, order = tables.critics_sight(copies, in_play, rows[in_play])
        observed = [] if self._critic_start else [tables.encoding.observe(copies, in_play)[0]]
        values[in_play] = by_seat(self._outputs(self.policy.critic, *observed, hands), order)
        return values

    def _step(self, time: int, temperature: float) -> _Step:
        tables, sight, every_table = self.tables, self.tables.sight, self.tables.batch.rows
        _write_side_by_side([sight.observations, sight.hands], self._inputs[time])
        outputs = self._worth_by_policy(sight.observations)
        actions, chances = sample_actions(outputs / np.float32(temperature), sight.masks, self.random)
        explores = np.zeros(len(actions), bool)
        if self.config.exploration:
            explores = self.random.random(len(actions)) < self.config.exploration
            actions[explores] = sample_actions(0 * outputs[explores], sight.masks[explores], self.random)[0]
        outputs[sight.masks == 0] = -np.inf
        weights = np.exp((outputs - outputs.max(1, keepdims=True)) / np.float32(self.config.compare_within))
        odds = np.minimum(weights / _SURELY_VALUED + _LEAST_CHANCE, 1) * sight.masks
        is_valued = self.random.random(odds.shape, np.float32) < odds
        is_valued[every_table, actions] = True
        rows, moves = np.nonzero(is_valued)
        values = self._values_after(rows, moves, temperature)
        self._worth[time] = 0
        self._worth[time, rows, moves] = values[np.arange(len(rows)), sight.order[rows, 0]]
        self._weights[time] = is_valued * np.maximum(weights, _SURELY_VALUED)
        # The move played is always valued, which a move's chance of being valued has to allow for.
        shares = chances[rows, moves] / (1 - (1 - odds[rows, moves]) * (1 - chances[rows, moves]))
        firsts = np.searchsorted(rows, every_table)
        expected = np.add.reduceat(values * shares[:, None], firsts) / np.add.reduceat(shares, firsts)[:, None]
        surprises = draw_surprises(tables.batch.tables) * is_valued[:, DRAW, None]
        rewards, ended = tables.advance(actions)
        self.count_step(actions=actions, rewards=rewards, dones=ended, new_obs=tables.sight.observations)
        return _Step(
            sight.order,
            actions,
            expected,
            values[moves == actions[rows]],
            ~ended[:, None],
            explores[:, None],
            surprises,
        )

    def collect(self, progress: float) -> None:
        config, every_table = self.config, self.tables.batch.rows
        temperature = between(config.temperature, config.final_temperature, progress)
        self.logger.record("train/temperature", temperature)
        steps = [self._step(time, temperature) for time in range(config.rollout_steps)]
        if config.removes_luck:
            draws = self._worth[..., DRAW]
            draws -= luck_in(draws.ravel(), np.concatenate([step.surprises for step in steps])).reshape(draws.shape)
        ahead = steps[-1].chosen
        for time, step in reversed(list(enumerate(steps))):
            surprise = (ahead - step.chosen) * step.goes_on
            ahead = step.expected + np.float32(config.td_lambda) * surprise * ~step.explores
            self._returns[time], self._in_use[time] = by_place(ahead, step.order), step.order != NOBODY
            self._worth[time, every_table, step.actions] += config.hindsight * surprise[every_table, step.order[:, 0]]

    def _policy_loss(self, inputs: torch.Tensor, worth: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        """The weighted variance, over a position's moves, of the outputs' errors."""
        errors = self.policy.actor(inputs[:, : self.plan.inputs]) * LIVES_PER_LOGIT - worth
        errors = errors - (errors * weights).sum(1, keepdim=True) / weights.sum(1, keepdim=True)
        return (weights * errors.square()).sum() / max(len(inputs), 1)

    def improve(self, progress: float) -> None:
        config, policy, losses = self.config, self.policy, []
        self.logger.record("train/learning_rate", policy.optimizer.schedule(progress))
        arrays = self._returns, self._in_use, self._worth, self._weights
        returns, in_use, worth, weights = (self.tensor(array).flatten(0, 1) for array in arrays)
        inputs, has_choice = self._inputs.flatten(0, 1), (weights > 0).sum(1) > 1
        order = self.tensor(self.random.permutation(len(inputs)))
        for rows in order.tensor_split(max(len(order) // config.batch_size, 1)):
            choices = rows[has_choice[rows]]
            rows = torch.cat([choices, rows[~has_choice[rows]]])
            choices = rows[: _in_blocks(len(choices))]  # a position with one move adds nothing to the loss
            shown = inputs.index_select(0, rows)
            errors = (policy.critic(shown[:, self._critic_start :]) - returns[rows]) * in_use[rows]
            value_loss = errors.square().mean()
            with torch.set_grad_enabled(self.num_timesteps > config.critic_head_start):
                policy_loss = self._policy_loss(shown[: len(choices)], worth[choices], weights[choices])
            policy.optimizer.descend(value_loss + policy_loss, config.max_grad_norm)
            losses.append((policy_loss.item(), value_loss.item()))
        for name, loss in zip(("loss", "value_loss"), np.mean(losses, axis=0), strict=True):
            self.logger.record(f"train/{name}", loss)
