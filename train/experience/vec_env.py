"""A Stable-Baselines3 `VecEnv` over batched tables: the learner in one seat, its opponents inside."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from ...agents.one_seat import OneSeatTables
from ...common.tensor_file import Tensors
from ...envs.game.actions import action_array
from ...envs.rewards import write_stakes
from ...envs.tables import check_actions
from ..config.plans import Payoff, TablePlan
from .critic_features import HIDDEN_FEATURES, write_hidden_features
from .league import League
from .sb3 import BatchedVecEnv
from .stored_tables import restore_tables, stored_tables
from .user_reward import UserReward


class Step(NamedTuple):
    rewards: np.ndarray
    terminated: np.ndarray
    truncated_rows: np.ndarray
    # What the truncated tables showed before they were reset, to bootstrap from.
    final_observations: np.ndarray
    final_masks: np.ndarray


class TablesVecEnv(BatchedVecEnv):
    """Each environment is one seat's own trajectory, so its return is that seat's payoff.

    With `reveals`, the columns from `policy_inputs` on are for the critic alone.
    """

    def __init__(self, plan: TablePlan, payoff: Payoff, league: League, *, reveals: bool = False) -> None:
        self.plan, self.payoff, self.league, self.encoding = plan, payoff, league, plan.encoding
        self.tables = OneSeatTables(
            plan.count,
            plan.games,
            league.agents,
            payoff.reward,
            pick_opponents=league.pick,
            share_exponent=plan.share_exponent,
            logged=self.encoding.needs_views or any(agent.needs_views for agent in league.fixed),
            tallied=bool(payoff.function),
        )
        self._function = UserReward(payoff.function) if payoff.function else None
        self.policy_inputs, self._reveals = self.encoding.layout(plan.games[0][0]).size, reveals
        self._episode_steps = np.zeros(plan.count, np.int64)
        self._totals = np.zeros(3)  # rewards, episodes and steps since the last summary
        self.render_mode = None
        self.observation_size = self.policy_inputs + self._reveals * HIDDEN_FEATURES
        shape = (self.observation_size,)
        super().__init__(plan.count, spaces.Box(-np.inf, np.inf, shape), spaces.Discrete(self.encoding.actions))

    def _observe(self) -> None:
        batch = self.tables.batch
        self.observations, self.masks = self.encoding.observe(batch, batch.rows)
        if self._reveals:
            hidden = np.zeros((self.num_envs, HIDDEN_FEATURES), np.float32)
            write_hidden_features(batch.tables, hidden)
            self.observations = np.concatenate([self.observations, hidden], axis=1)

    def reset(self) -> np.ndarray:
        plan = self.plan if self._seeds[0] is None else dataclasses.replace(self.plan, seed=self._seeds[0])
        self.tables.start(self.tables.batch.rows, plan.first_seeds())
        self._episode_steps[:] = 0
        self._observe()
        return self.observations

    def advance(self, actions: np.ndarray) -> Step:
        """`step` without a dict for each table. The new `observations` and `masks` are attributes."""
        payoff, tables, batch = self.payoff, self.tables, self.tables.batch
        actions = action_array(actions, self.num_envs)
        ids = self.encoding.decode(batch, batch.rows, actions)
        check_actions(batch, actions, ids, lambda: self.masks)
        stakes = np.ones(self.num_envs, np.float32)
        if payoff.equal_stakes:
            write_stakes(batch.tables, self.plan.share_exponent, stakes)
        rewards, round_ended, finished = tables.step(ids)
        rewards /= stakes
        if self._function:
            rewards = self._function(ids, rewards, batch.tallies[batch.rows, tables.seats])
            batch.tallies[:] = 0
        terminated = round_ended if payoff.ends_with_round else finished

        self._episode_steps = np.where(terminated, 0, self._episode_steps + 1)
        truncated = np.flatnonzero(self._episode_steps == (payoff.max_steps or -1))
        if len(truncated):
            self._observe()
            self._episode_steps[truncated] = 0
        step = Step(rewards, terminated, truncated, self.observations[truncated], self.masks[truncated])

        ended = np.flatnonzero(finished)
        won = batch.tables["winner"][ended] == tables.seats[ended]
        self.league.note_results(tables.facing[ended], won, batch.tables["players"][ended])
        self._totals += np.array([rewards.sum(), terminated.sum() + len(truncated), self.num_envs])
        tables.start(np.concatenate([ended, truncated]))
        self._observe()
        return step

    def summary(self) -> dict[str, float]:
        """Episode statistics since the last call."""
        (rewards, episodes, steps), self._totals = self._totals, np.zeros(3)
        return {"rollout/ep_rew_mean": rewards / episodes, "rollout/ep_len_mean": steps / episodes} if episodes else {}

    def _arrays(self) -> Tensors:
        tables = self.tables
        return {
            "episode_steps": self._episode_steps,
            "totals": self._totals,
            **({"tallies": tables.batch.tallies} if self._function else {}),
            **{name: getattr(tables, name) for name in ("seats", "facing", "paid", "paid_round")},
        }

    def state(self) -> Tensors:
        return self._arrays() | stored_tables(self.tables.batch.tables) | {"log": self.tables.batch.log}

    def restore(self, tensors: Tensors) -> None:
        for name, array in self._arrays().items():
            array[...] = tensors[name]
        restore_tables(self.tables.batch.tables, tensors)
        self.tables.batch.log = tensors["log"].copy()
        self.tables.seat_players(self.tables.batch.rows)
        self._observe()

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        step = self.advance(self._actions)
        dones = step.terminated.copy()
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row, observation in zip(step.truncated_rows, step.final_observations, strict=True):
            dones[row], infos[row] = True, {"TimeLimit.truncated": True, "terminal_observation": observation}
        return self.observations, step.rewards, dones, infos

    def action_masks(self) -> np.ndarray:
        return self.masks.astype(bool)
