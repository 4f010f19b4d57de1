"""Policy iteration by one-step lookahead, with a critic that sees all hands.

At each decision the table is copied for every action worth a thought, the action is played, and the critic V values
what follows: q(a) = V(state after a), or the reward if the round ends. The policy's outputs f are fitted to the
differences between those values, with weights w(a) that fall for actions that seem much worse than the best:

    policy loss = Σ_a w(a) · (f(a) - q(a) - c)²,  where c is the weighted mean of f(a) - q(a)

The policy sees only its own seat, so f tends to the mean of q over the hands that it cannot tell apart. Play is
softmax(f / temperature). The critic is fitted to Expected Sarsa(λ) returns:

    G = Σ_a π(a) · q(a)  +  λ · (G_next - q(action played))

No luck of later draws or moves enters q, which makes a step worth many of PPO's. The method is our own. It joins the
all-action update of Mean Actor Critic (Allen and others, arXiv 1709.00503) to a critic with hidden information (Pinto
and others, arXiv 1710.06542); for the returns see Sutton and Barto, Reinforcement Learning, second edition, 12.9.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from ...agents.neural.critic import Critic
from ...agents.neural.mlp import with_head_scaled
from ...agents.neural.seat_values import by_place, by_seat
from ...common.machine import format_bytes, require_memory
from ...common.tensor_file import Tensors
from ...envs.game.actions import DRAW
from ...envs.game.state import DISCARDING, NOBODY, ROUND_OVER
from ..config.algorithms import LookaheadConfig
from ..experience.control_variates import draw_control_variates, explained_by
from ..experience.plans import RewardPlan
from ..experience.stream import SelfPlayStream
from ..networks.policies import ActorCritic, Policy
from .base import Algorithm, LearnerContext, interpolate

LIVES_PER_LOGIT = 0.05  # f is the network's output times this, so that a checkpoint holds logits, as PPO's does
_LEAST_PROBABILITY = 0.03  # of valuing an action, so that one wrongly thought bad is found again
_ALWAYS_VALUED = 0.3  # an action with at least this weight is always valued, and a lighter one in proportion
_ROW_BLOCK = 128  # torch compiles a bfloat16 product anew for each number of rows, so that number is rounded up


class _Step(NamedTuple):
    value_seats: np.ndarray
    actions: np.ndarray
    expected_values: np.ndarray  # [table, seat]: q, averaged over the policy's actions
    chosen_values: np.ndarray  # [table, seat]: q of the action played
    goes_on: np.ndarray
    explores: np.ndarray
    control_variates: np.ndarray


class Lookahead(Algorithm):
    """Every seat learns. An episode is a round, and losing one life costs 1."""

    Config = LookaheadConfig
    config: LookaheadConfig

    def __init__(self, config: LookaheadConfig, context: LearnerContext) -> None:
        super().__init__(config, context)
        shape, width = (config.rollout_steps, config.tables), self.plan.inputs + self.stream.critic_size
        self._critic_start = 0 if config.critic_reads_observation else self.plan.inputs
        self._bytes = config.steps_per_rollout * (4 * width + 200)
        require_memory(self._bytes, "a rollout", "lower tables or rollout_steps")
        critic = [width - self._critic_start, *config.critic_arch, self.stream.critic_outputs]
        self.policy = ActorCritic(self.plan, critic, context.optimiser, self.group, self.random)
        self.optimiser = self.policy.optimizer
        self._inputs = torch.empty((*shape, width), dtype=self.policy.actor.compute_dtype, device=self.device)
        self._q_values, self._weights = np.zeros((2, *shape, self.plan.actions), np.float32)
        self._returns, self._in_use = np.zeros((2, *shape, self.stream.critic_outputs), np.float32)

    def make_stream(self) -> SelfPlayStream:
        context = self.context
        return SelfPlayStream(context.tables, RewardPlan(), context.league, exploring_starts=self.config.odd_starts)

    def saved_names(self) -> list[str]:
        return ["policy", "optimiser"]  # the other attributes hold one rollout

    def collect(self, progress: float) -> None:
        """Play a rollout, valuing the actions at each step, then go back through it for the critic's returns."""
        config, rows = self.config, self.stream.batch.rows
        temperature = np.float32(interpolate(config.temperature, config.final_temperature, progress))
        self.logger.record("train/temperature", temperature)
        steps = [self._step(time, temperature) for time in range(config.rollout_steps)]
        if config.removes_luck:
            draws, variates = self._q_values[..., DRAW], np.concatenate([step.control_variates for step in steps])
            draws -= explained_by(draws.ravel(), variates).reshape(draws.shape)
        returns = steps[-1].chosen_values
        for time, step in reversed(list(enumerate(steps))):
            td_errors = (returns - step.chosen_values) * step.goes_on
            returns = step.expected_values + np.float32(config.td_lambda) * td_errors * ~step.explores
            self._returns[time], self._in_use[time] = by_place(returns, step.value_seats), step.value_seats != NOBODY
            self._q_values[time, rows, step.actions] += config.hindsight * td_errors[rows, step.value_seats[:, 0]]

    def _step(self, time: int, temperature: np.float32) -> _Step:
        seen, tables = self.stream.observation, self.stream.batch.rows
        _write_side_by_side([seen.observations, seen.critic_features], self._inputs[time])
        outputs = self._policy_outputs(seen.observations)
        actions, probabilities = self.sample(outputs / temperature, seen.masks)
        explores = np.zeros(len(actions), bool)
        if self.config.exploration:
            explores = self.random.random(len(actions)) < self.config.exploration
            actions[explores] = self.sample(0 * outputs[explores], seen.masks[explores])[0]

        # Value the action played, and a random choice of the others in which the promising ones are sure to be.
        outputs[seen.masks == 0] = -np.inf
        weights = np.exp((outputs - outputs.max(1, keepdims=True)) / np.float32(self.config.compare_within))
        inclusion = np.minimum(weights / _ALWAYS_VALUED + _LEAST_PROBABILITY, 1) * seen.masks
        is_valued = self.random.random(inclusion.shape, np.float32) < inclusion
        is_valued[tables, actions] = True
        rows, moves = np.nonzero(is_valued)
        values = self._values_after(rows, moves, temperature)
        self._q_values[time] = 0
        self._q_values[time, rows, moves] = values[np.arange(len(rows)), seen.seats[rows]]
        self._weights[time] = is_valued * np.maximum(weights, _ALWAYS_VALUED)

        # Importance weights: an action was valued if it was picked above, or if it was played.
        importance = probabilities[rows, moves] / (1 - (1 - inclusion[rows, moves]) * (1 - probabilities[rows, moves]))
        firsts = np.searchsorted(rows, tables)
        expected = np.add.reduceat(values * importance[:, None], firsts) / np.add.reduceat(importance, firsts)[:, None]
        variates = draw_control_variates(self.stream.batch.tables) * is_valued[:, DRAW, None]
        step = self.stream.step(actions)
        self.count_step(actions, step.rewards, step.terminated)
        chosen = values[moves == actions[rows]]
        return _Step(
            seen.value_seats, actions, expected, chosen, ~step.terminated[:, None], explores[:, None], variates
        )

    def _values_after(self, rows: np.ndarray, moves: np.ndarray, temperature: np.float32) -> np.ndarray:
        """Return q as `[move, seat]`: the reward where the move ends the round, and otherwise the critic's value."""
        branch = self.stream.branch(rows)
        branch.play(branch.batch.rows, moves)
        phases = branch.batch.tables["phase"]
        if self.config.plays_replies:  # in self-play, finish the mover's turn and begin the next player's
            self._reply(branch, phases == DISCARDING, temperature)
            self._reply(branch, phases != ROUND_OVER, temperature)
        values, ended = branch.round_rewards()
        in_play = np.flatnonzero(~ended)
        features, value_seats = branch.critic_view(in_play)
        observed = [] if self._critic_start else [branch.encoding.observe(branch.batch, in_play)[0]]
        values[in_play] = by_seat(self._forward(self.policy.critic, *observed, features), value_seats)
        return values

    def _reply(self, branch: SelfPlayStream, is_due: np.ndarray, temperature: np.float32) -> None:
        if len(rows := np.flatnonzero(is_due & (branch.facing == 0))):
            observations, masks = branch.encoding.observe(branch.batch, rows)
            branch.play(rows, self.sample(self._policy_outputs(observations) / temperature, masks)[0])

    def _policy_outputs(self, observations: np.ndarray) -> np.ndarray:
        return self._forward(self.policy.actor, observations) * np.float32(LIVES_PER_LOGIT)

    def _forward(self, network: Policy, *parts: np.ndarray) -> np.ndarray:
        count, width = len(parts[0]), sum(part.shape[1] for part in parts)
        inputs = self._inputs.new_empty(_in_blocks(count), width)
        _write_side_by_side(parts, inputs[:count])
        inputs[count:] = 0
        return network(inputs)[:count].numpy(force=True)

    def update(self, rollout: None, progress: float) -> None:
        """Take one pass of gradient steps over the arrays that `collect` filled."""
        config, policy, losses = self.config, self.policy, []
        arrays = self._returns, self._in_use, self._q_values, self._weights
        returns, in_use, q_values, weights = (self.tensor(array).flatten(0, 1) for array in arrays)
        inputs, has_choice = self._inputs.flatten(0, 1), (weights > 0).sum(1) > 1
        order = self.tensor(self.random.permutation(len(inputs)))
        for rows in order.tensor_split(max(len(order) // config.batch_size, 1)):
            # A state with one valued action adds nothing to the policy's loss, so the actor skips nearly all of those.
            choices = rows[has_choice[rows]]
            rows = torch.cat([choices, rows[~has_choice[rows]]])
            choices, batch = rows[: _in_blocks(len(choices))], inputs.index_select(0, rows)
            value_loss = (
                ((policy.critic(batch[:, self._critic_start :]) - returns[rows]) * in_use[rows]).square().mean()
            )
            with torch.set_grad_enabled(self.num_timesteps > config.critic_head_start):
                policy_loss = self._policy_loss(batch[: len(choices)], q_values[choices], weights[choices])
            policy.optimizer.descend(value_loss + policy_loss, config.max_grad_norm)
            losses.append((policy_loss.item(), value_loss.item()))
        for name, loss in zip(("loss", "value_loss"), np.mean(losses, axis=0), strict=True):
            self.logger.record(f"train/{name}", loss)

    def _policy_loss(self, inputs: torch.Tensor, q_values: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        errors = self.policy.actor(inputs[:, : self.plan.inputs]) * LIVES_PER_LOGIT - q_values
        errors = errors - (errors * weights).sum(1, keepdim=True) / weights.sum(1, keepdim=True)
        return (weights * errors.square()).sum() / max(len(inputs), 1)

    def _to_logits(self) -> float:
        """Return the factor from the network's outputs to the logits of the policy that is being played."""
        config = self.config
        progress = min(self.num_timesteps / config.total_steps, 1)
        return LIVES_PER_LOGIT / interpolate(config.temperature, config.final_temperature, progress)

    def weights(self) -> Tensors:
        return with_head_scaled(super().weights(), self._to_logits()) if self.config.sample_moves else super().weights()

    def start_from(self, weights: Tensors) -> None:
        super().start_from(with_head_scaled(weights, 1 / self._to_logits()) if self.config.sample_moves else weights)

    def critic(self) -> Critic:
        return Critic(self.policy.critic.layers(), None if self._critic_start else self.plan.encoding, True)

    def memory_note(self) -> str:
        return f"each rollout of {self.config.steps_per_rollout:,} steps takes {format_bytes(self._bytes)}"


def _in_blocks(count: int) -> int:
    return count + -count % _ROW_BLOCK


def _write_side_by_side(parts: Sequence[np.ndarray], out: torch.Tensor) -> None:
    for part, columns in zip(parts, out.split([part.shape[1] for part in parts], 1), strict=True):
        columns.copy_(torch.from_numpy(part))
