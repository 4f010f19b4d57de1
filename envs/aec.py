"""The PettingZoo environment: one match, one decision a step."""

import secrets
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from ..common.errors import IllegalActionError, InputError, brief
from ..common.jit import kernel
from ..common.values import choose, whole_number
from .encodings import EncodingSpec, load_encoding
from .encodings.base import FIRST_ROW, CompiledEncoding
from .encodings.global_state import global_states, state_layout
from .game.actions import ACTIONS, action_id
from .game.match import Match
from .game.rng import match_seeds
from .game.rules import RulesSpec, load_rules
from .game.state import check_players
from .game.view import View
from .rendering.modes import RENDER_MODES, render
from .rewards import collect, has_finished, reward_id


@kernel
def _collect(tables: np.ndarray, reward: int, paid: np.ndarray, owed: np.ndarray) -> int:
    """Fill `owed`, and return the seats that have finished as a bit set."""
    collect(tables[0], reward, paid, owed)
    finished = 0
    for seat in range(tables[0].players):
        finished |= has_finished(tables[0], seat) << seat
    return finished


class ThirtyOneEnv(AECEnv):
    """31 for PettingZoo's AEC API. It checks its own input, so it needs none of the usual wrappers.

    Args:
        max_steps: truncate the match after this many decisions.
        render_seat: draw the table as this seat sees it; by default all cards are up.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "thirty_one_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": 2,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        players: int = 2,
        rules: RulesSpec = "texas",
        encoding: EncodingSpec = "cards",
        reward: str = "win",
        render_mode: str | None = None,
        *,
        max_steps: int | None = None,
        render_seat: int | None = None,
    ) -> None:
        super().__init__()
        self.players, self.rules, self.encoding = (
            check_players(players),
            load_rules(rules),
            load_encoding(encoding),
        )
        self.render_mode = None if render_mode is None else choose("render mode", render_mode, RENDER_MODES)
        self.render_seat = None if render_seat is None else whole_number("render_seat", render_seat, 0, players - 1)
        self.max_steps = None if max_steps is None else whole_number("max_steps", max_steps, 1)
        self.possible_agents = [f"player_{seat}" for seat in range(self.players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._reward = reward_id(reward)
        self._size = self.encoding.layout(self.players).size
        self._match: Match | None = None
        self._seed, self._matches = secrets.randbits(64), 0

        low, high = self.encoding.bounds
        self.action_spaces = {agent: spaces.Discrete(self.encoding.actions) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(low, high, (self._size,), np.float32),
                action_mask=spaces.Box(0, 1, (self.encoding.actions,), np.int8),
            )
            for agent in self._seats
        }
        self.state_space = spaces.Box(-1, 1, (state_layout(self.players).size,), np.float32)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    @property
    def match(self) -> Match:
        """The match being played, hidden cards and all."""
        if self._match is None:
            raise InputError("call reset() before using the environment")
        return self._match

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a match; without a seed, the next one after the last seed. Options: `dealer` and `decks`."""
        options = {} if options is None else options
        if not isinstance(options, Mapping):
            raise InputError(f"options must be a mapping, not {brief(options)}")
        seed, index = (self._seed, self._matches) if seed is None else (seed, 0)
        decks = options.get("decks")
        match = Match(
            self.players,
            self.rules,
            dealer=options.get("dealer"),
            decks=() if decks is None else decks,
            engine_seed=int(match_seeds(seed, "play", 1, index)[0]),
        )
        self._match, self._seed, self._matches = match, seed, index + 1
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._paid, self._owed = np.zeros(self.players), np.zeros(self.players)
        self._steps = self._rounds_reported = 0
        self._rewards_are_set = self._someone_is_leaving = False
        # The rewards for a dealt 31 wait for the first step, unless a stacked deck has put someone out.
        self._settlement_is_due = bool(match.results)
        if match.results and (match.is_over or not all(match.results[-1].in_game)):
            self._settle()
        self._select_agent()
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        match = self.match
        if not self.agents:
            raise InputError("the match is over; call reset()")
        if self._someone_is_leaving:
            self._remove(self.agent_selection, action)
        else:
            self.step_action_id(self._decode(match, action))

    def step_action_id(self, action: int) -> None:
        """Like `step`, but with an action id of the game, as agents give them, whatever the encoding."""
        if self._someone_is_leaving:
            raise IllegalActionError(f"{self.agent_selection} has finished; call step(None)")
        round_ended, agent = self.match.play(action), self.agent_selection
        self._cumulative_rewards[agent] = 0.0
        self._clear_rewards()
        if self.infos[agent]:
            self.infos[agent] = {}
        if round_ended or self._settlement_is_due:
            self._settle()
        self._steps += 1
        if self._steps == self.max_steps:
            self.truncations = {agent: not terminated for agent, terminated in self.terminations.items()}
        self._select_agent()
        if self.render_mode == "human":
            self.render()

    def _decode(self, match: Match, action: Any) -> int:
        encoding = self.encoding
        action = action_id(action, encoding.actions)
        if isinstance(encoding, CompiledEncoding):
            decoded = encoding.decode_one(match.tables, action)
        else:
            decoded = encoding.action_ids(match.view())[action]
        if encoding.actions != ACTIONS and decoded not in match.legal_actions:
            legal = np.flatnonzero(self.observe(self.agent_selection)["action_mask"]).tolist()
            raise IllegalActionError(f"action {action} is illegal for {self.agent_selection}; legal actions: {legal}")
        return decoded

    def _clear_rewards(self) -> None:
        if self._rewards_are_set:
            self.rewards = dict.fromkeys(self.agents, 0.0)
            self._rewards_are_set = False

    def _settle(self) -> None:
        """Pay and report the rounds that have ended since the last call."""
        match = self.match
        finished = _collect(match.tables, self._reward, self._paid, self._owed)
        results = tuple(match.results[self._rounds_reported :])
        self._rounds_reported += len(results)
        owed = self._owed.tolist()
        for agent in self.agents:
            seat = self._seats[agent]
            self.rewards[agent] = owed[seat]
            self._cumulative_rewards[agent] += owed[seat]
            self.terminations[agent] = bool(finished >> seat & 1)
            self.infos[agent] = {"rounds": self.infos[agent].get("rounds", ()) + results}
        self._rewards_are_set, self._settlement_is_due = True, False

    def _select_agent(self) -> None:
        """Players who have finished come first, to take their leave with `step(None)`."""
        self._someone_is_leaving = True in self.terminations.values() or self._steps == self.max_steps
        if self._someone_is_leaving and self.agents:
            self.agent_selection = next(a for a in self.agents if self.terminations[a] or self.truncations[a])
        elif (seat := self.match.to_act) is not None:
            self.agent_selection = self.possible_agents[seat]

    def _remove(self, agent: str, action: Any) -> None:
        if action is not None:
            raise IllegalActionError(f"{agent} has finished, so its only valid action is None, not {brief(action)}")
        self.agents.remove(agent)
        for by_agent in (
            self.rewards,
            self._cumulative_rewards,
            self.terminations,
            self.truncations,
            self.infos,
        ):
            del by_agent[agent]
        self._clear_rewards()
        self._select_agent()

    def _seat(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise InputError(f"unknown agent {brief(agent)}; they are player_0 to player_{self.players - 1}") from None

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        encoding, seat = self.encoding, self._seat(agent)
        if isinstance(encoding, CompiledEncoding):
            observations, masks = (
                np.empty((1, self._size), np.float32),
                np.empty((1, encoding.actions), np.int8),
            )
            type(encoding).write(self.match.tables, FIRST_ROW, seat, observations, masks)
            observation, mask = observations[0], masks[0]
        else:
            observation, mask = encoding.observe_view(self.match.view(seat))
        if self._someone_is_leaving:
            mask[:] = 0
        return {"observation": observation, "action_mask": mask}

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        self.match  # noqa: B018 (raises before a reset)
        return super().agent_iter(max_iter)

    def view(self, agent: str) -> View:
        """All that `agent` may know."""
        return self.match.view(self._seat(agent))

    def state(self) -> np.ndarray:
        """The table with its hidden cards, laid out as `state_layout(players)`."""
        return global_states(self.match.tables, self.players)[0]

    def render(self) -> str | np.ndarray | None:
        return render(self.match, self.render_mode, self.render_seat)

    def close(self) -> None:
        """There is nothing to release."""


env = ThirtyOneEnv
