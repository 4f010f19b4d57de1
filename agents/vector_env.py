"""Gymnasium's `VectorEnv`: one seat at each of many tables, stepped in compiled code."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..common.errors import InputError, brief
from ..common.values import choose, plain, whole_number
from ..envs.encodings import EncodingSpec, load_encoding
from ..envs.game.actions import DRAW, action_array
from ..envs.game.batch import first_illegal
from ..envs.game.match import Match
from ..envs.game.rng import match_seeds
from ..envs.game.rules import RulesSpec, load_rules
from ..envs.game.state import check_players
from ..envs.rendering.modes import RENDER_MODES, render
from ..envs.rewards import forfeited_standing, reward_id
from ..envs.tables import MOST_TABLES, check_actions, require_tables
from .gym_env import load_opponents
from .one_seat import OneSeatTables
from .specs import AgentSpec

_MODES = {mode.value.lower(): mode for mode in AutoresetMode}


class OneSeatVectorEnv(VectorEnv):
    """The arguments are those of `OneSeatEnv`, and the infos those of `thirtyone/ThirtyOne-v1`, as arrays."""

    def __init__(
        self,
        num_envs: int = 1,
        players: int = 2,
        rules: RulesSpec = "texas",
        opponents: AgentSpec | Sequence[AgentSpec] = "guide",
        encoding: EncodingSpec = "cards",
        reward: str = "win",
        render_mode: str | None = None,
        *,
        on_illegal: str = "raise",
        seat: int | None = None,
        max_steps: int | None = None,
        max_episode_steps: int | None = None,  # as `make_vec` passes it
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        self.num_envs, game = (
            whole_number("num_envs", num_envs, 1, MOST_TABLES),
            (check_players(players), load_rules(rules)),
        )
        self.encoding, self._reward = load_encoding(encoding), reward_id(reward)
        self.render_mode = None if render_mode is None else choose("render mode", render_mode, RENDER_MODES)
        self._forfeits = choose("on_illegal value", on_illegal, ("raise", "lose")) == "lose"
        limits = (whole_number("max_steps", limit, 1) for limit in (max_steps, max_episode_steps) if limit is not None)
        self._max_steps = min(limits, default=-1)
        mode = str(getattr(autoreset_mode, "value", autoreset_mode)).replace("_", "")
        self.autoreset_mode = _MODES[choose("autoreset mode", mode, _MODES)]
        self.metadata = {"autoreset_mode": self.autoreset_mode, "render_modes": list(RENDER_MODES), "render_fps": 2}
        require_tables(self.num_envs, size := self.encoding.layout(game[0]).size)
        self.single_observation_space = spaces.Box(*self.encoding.bounds, (size,), np.float32)
        self.single_action_space = spaces.Discrete(self.encoding.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._tables = OneSeatTables(
            self.num_envs,
            [game],
            load_opponents(opponents, *game),
            self._reward,
            seat=None if seat is None else whole_number("seat", seat, 0, game[0] - 1),
            logged=self.encoding.needs_views or bool(render_mode),
        )
        self._steps, self._has_ended = np.zeros(self.num_envs, np.int64), np.zeros(self.num_envs, bool)
        self._masks: np.ndarray | None = None

    def _start(self, rows: np.ndarray, seeds: np.ndarray | None = None) -> None:
        self._tables.start(rows, seeds)
        self._steps[rows], self._has_ended[rows] = 0, False

    def _info(self, rows: np.ndarray, masks: np.ndarray, forfeited: np.ndarray) -> dict[str, Any]:
        seats = self._tables.seats[rows]
        return {
            "action_mask": masks,
            "seat": seats,
            "is_success": self._tables.batch.tables["winner"][rows] == seats,
            "illegal_action": forfeited[rows],
        }

    def _look(self, rows: np.ndarray, forfeited: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        batch, ended = self._tables.batch, np.flatnonzero(self._has_ended[rows])
        batch.tables["seat"][rows[ended]] = self._tables.seats[rows[ended]]  # the last view is the learner's too
        observations, masks = self.encoding.observe(batch, rows)
        masks[ended, DRAW] |= ~masks[ended].any(axis=1)
        return observations, self._info(rows, masks, forfeited)

    def _look_at_all(self, forfeited: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        observations, info = self._look(self._tables.batch.rows, forfeited)
        self._masks = info["action_mask"]
        return observations, info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict[str, Any]]:
        """`seed` is one for all, or a list. The option `reset_mask` says which tables to start afresh."""
        options, seed = dict(options or {}), plain(seed)
        chosen = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if options or chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise InputError(f"the only option is reset_mask, {self.num_envs} bools")
        if self._masks is None and not chosen.all():
            raise InputError("the first reset() must start every table")
        if isinstance(seed, list) and len(seed) != self.num_envs:
            raise InputError(f"give one seed or {self.num_envs}, not {brief(seed)}")
        if seed is not None and not isinstance(seed, list):
            super().reset(seed=whole_number("seed", seed, 0))
        seeds = match_seeds(int(self.np_random.integers(2**63)), "play", self.num_envs)
        for row, own in enumerate(seed if isinstance(seed, list) else ()):
            seeds[row] = seeds[row] if own is None else match_seeds(own, "play", 1)[0]
        self._start(np.flatnonzero(chosen), seeds[chosen])
        return self._look_at_all(np.zeros(self.num_envs, bool))

    def _legal_ids(self, actions: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The game's action ids for those of the rows that do not forfeit, and those rows."""
        batch, masks = self._tables.batch, self.action_masks
        ids = self.encoding.decode(batch, rows, actions[rows])
        if first_illegal(batch.tables, rows, ids) < 0:
            return ids, rows
        in_range = (actions[rows] >= 0) & (actions[rows] < self.encoding.actions)
        checked = ~in_range if self._forfeits else slice(None)  # only a move against the rules forfeits
        check_actions(batch, actions, ids[checked], masks, rows[checked])
        is_legal = masks()[rows, actions[rows]]
        return ids[is_legal], rows[is_legal]

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """If an action is refused, no table moves. That of a table whose match has just ended is ignored."""
        tables, restarting = self._tables, np.flatnonzero(self._has_ended)
        if self._masks is None or (len(restarting) and self.autoreset_mode == AutoresetMode.DISABLED):
            raise InputError("no match is running at some tables; call reset()")
        actions = actions[:, 0] if getattr(actions, "shape", None) == (self.num_envs, 1) else actions
        ids, rows = self._legal_ids(action_array(actions, self.num_envs), np.flatnonzero(forfeited := ~self._has_ended))
        rewards, _, terminated = tables.step(ids, rows)
        forfeited[rows] = False
        for row in np.flatnonzero(forfeited):
            earned = np.nan_to_num(tables.paid[row])
            rewards[row] = (
                forfeited_standing(tables.batch.tables[row:], int(tables.seats[row]), self._reward, earned) - earned
            )
        self._steps += 1
        self._start(restarting)
        terminated |= forfeited
        truncated = (self._steps == self._max_steps) & ~terminated
        self._has_ended, final = terminated | truncated, {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and self._has_ended.any():
            final, forfeited = self._finish(forfeited), np.zeros_like(forfeited)
        observations, info = self._look_at_all(forfeited)
        return observations, rewards, terminated, truncated, info | final

    def _finish(self, forfeited: np.ndarray) -> dict[str, Any]:
        """Start the next matches, and return the last observations and infos of those that ended."""
        ended, rows = self._has_ended.copy(), np.flatnonzero(self._has_ended)
        observations, info = self._look(rows, forfeited)
        final_obs, final_info = np.full(self.num_envs, None), {}
        for row, observation in zip(rows.tolist(), observations, strict=True):
            final_obs[row] = observation
        for key, values in info.items():
            final_info[key], final_info[f"_{key}"] = np.zeros((self.num_envs, *values.shape[1:]), values.dtype), ended
            final_info[key][rows] = values
        self._start(rows)
        return {"final_obs": final_obs, "_final_obs": ended, "final_info": final_info, "_final_info": ended}

    def action_masks(self) -> np.ndarray:
        if self._masks is None:
            raise InputError("call reset() before using the environment")
        return self._masks.astype(bool)

    def render(self) -> Any:
        """Each table as the learner sees it."""
        views = (self._tables.batch.view(row, int(seat)) for row, seat in enumerate(self._tables.seats))
        return tuple(render(Match.sample(view, 0), self.render_mode, view.seat) for view in views)
