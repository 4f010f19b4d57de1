"""The PettingZoo environment: one match, one decision a step."""

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from ..common.errors import IllegalActionError, InputError, brief
from ..common.jit import frequent_kernel
from ..common.values import choose, whole_number
from .encodings import EncodingSpec, load_encoding
from .encodings.base import CompiledEncoding
from .encodings.global_state import global_states, state_layout
from .encodings.single import Observer
from .game.actions import ACTIONS, action_id
from .game.match import Match
from .game.rng import play_seed
from .game.round_result import RoundResult
from .game.rules import RulesSpec, load_rules
from .game.state import check_players
from .game.view import View
from .rendering.modes import RENDER_MODES, render
from .rewards import collect, has_finished, reward_id


@frequent_kernel
def _collect(tables: np.ndarray, reward: int, paid: np.ndarray, owed: np.ndarray) -> int:
    """Fill `owed`, and return the seats that have finished as a bit set."""
    collect(tables[0], reward, paid, owed)
    finished = 0
    for seat in range(tables[0].players):
        finished |= has_finished(tables[0], seat) << seat
    return finished


@dataclass
class _Turns:
    """What `agent_iter` returns. Its generator is faster than PettingZoo's own iterator."""

    game: "ThirtyOneEnv"
    most: int

    def __iter__(self) -> Iterator[str]:
        game, left = self.game, self.most
        while game.agents and left > 0:
            left -= 1
            yield game.agent_selection


class ThirtyOneEnv(AECEnv):
    """31 for PettingZoo's AEC API. It checks its own input, so it needs none of the usual wrappers.

    Args:
        players: The size of the table, from 2 to 9.
        rules: A preset's name, a mapping of options, a YAML file or `Rules`.
        encoding: What the players observe: an encoding's name, its class or `FILE.py:Class`.
        reward: `win`, `lives` or `share`.
        render_mode: `ansi`, `human`, `rgb_array` or None.
        max_steps: Truncate the match after this many decisions.
        render_seat: Draw the table as this seat sees it. By default all cards are up.

    Raises:
        InputError: An argument is not valid.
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
        self.rules.check_players(self.players)
        self.render_mode = None if render_mode is None else choose("render mode", render_mode, RENDER_MODES)
        self.render_seat = None if render_seat is None else whole_number("render_seat", render_seat, 0, players - 1)
        self.max_steps = None if max_steps is None else whole_number("max_steps", max_steps, 1)
        self.possible_agents = [f"player_{seat}" for seat in range(self.players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._reward = reward_id(reward)
        self._size = self.encoding.layout(self.players).size
        self._match: Match | None = None
        self._seed, self._matches = secrets.randbits(64), 0
        self._takes_ids = isinstance(self.encoding, CompiledEncoding) and self.encoding.actions == ACTIONS
        self._observer = Observer(self.encoding, self.players)
        self._paid, self._owed = np.zeros(self.players), np.zeros(self.players)
        self._leaving: list[str] = []  # agents that have finished, and must now call `step(None)`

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
        """Return the space of `agent`: a dict of `observation` and `action_mask`."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        """Return the discrete action space of `agent`, whose size depends on the encoding."""
        return self.action_spaces[agent]

    @property
    def match(self) -> Match:
        """The match being played, hidden cards and all."""
        if self._match is None:
            raise InputError("call reset() before using the environment")
        return self._match

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a match.

        Args:
            seed: Fixes the deals. Without one, this is the next match of the last seed given.
            options: `dealer` is the first dealer's seat, and `decks` the first rounds' decks, top card first.

        Raises:
            InputError: The seed or an option is not valid.
        """
        options = {} if options is None else options
        if options != {} and not isinstance(options, Mapping):
            raise InputError(f"options must be a mapping, not {brief(options)}")
        seed, index = (self._seed, self._matches) if seed is None else (seed, 0)
        decks = options.get("decks")
        match = Match(
            self.players,
            self.rules,
            dealer=options.get("dealer"),
            decks=() if decks is None else decks,
            engine_seed=play_seed(seed, index),
        )
        self._match, self._seed, self._matches = match, seed, index + 1
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._paid.fill(0)
        self._steps = self._rounds_reported = 0
        self._rewards_are_set, self._leaving = False, []
        # The rewards for a dealt 31 wait for the first step, unless a stacked deck has put someone out.
        self._settlement_is_due = bool(match.results)
        if match.results and (match.is_over or not all(match.results[-1].in_game)):
            self._settle()
        self._select_agent()
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        """Play for the selected agent.

        Args:
            action: One of the encoding's actions, or None for an agent that has finished.

        Raises:
            IllegalActionError: The action is not legal. Nothing has changed.
        """
        if self._leaving:
            return self._remove(action)
        match = self._match or self.match
        if not self.agents:
            raise InputError("the match is over; call reset()")
        self.step_action_id(action if self._takes_ids else self._decode(match, action))

    def step_action_id(self, action: int) -> None:
        """Do as `step`, but with the game's own action id, whatever the encoding.

        Args:
            action: An action id, as agents return them.

        Raises:
            IllegalActionError: The action is not legal. Nothing has changed.
        """
        if self._leaving:
            raise IllegalActionError(f"{self.agent_selection} has finished; call step(None)")
        match, agent = self._match or self.match, self.agent_selection
        round_ended = match.play(action)
        self._cumulative_rewards[agent] = 0.0
        if self._rewards_are_set:
            self._clear_rewards()
        if self.infos[agent]:
            self._clear_info(agent)
        if round_ended or self._settlement_is_due:
            self._settle()
        self._steps += 1
        if self._steps == self.max_steps:
            self.truncations = {agent: not terminated for agent, terminated in self.terminations.items()}
            self._leaving = self.agents.copy()
        self._select_agent()
        if self.render_mode == "human":
            self.render()

    def _clear_info(self, agent: str) -> None:
        self.infos[agent] = {}

    def _decode(self, match: Match, action: Any) -> int:
        encoding = self.encoding
        action = action_id(action, encoding.actions)
        if isinstance(encoding, CompiledEncoding):
            decoded = encoding.decode_one(match.tables, action)
        else:
            decoded = encoding.action_ids(match.view())[action]
        if encoding.actions != ACTIONS and decoded not in match.legal_actions:
            legal = np.flatnonzero(encoding.observe_view(match.view())[1]).tolist()
            raise IllegalActionError(f"action {action} is illegal for {self.agent_selection}; legal actions: {legal}")
        return decoded

    def _clear_rewards(self) -> None:
        self.rewards, self._rewards_are_set = dict.fromkeys(self.agents, 0.0), False

    def _settle(self) -> None:
        """Pay and report the rounds that have ended since the last call."""
        match = self.match
        finished = _collect(match.tables, self._reward, self._paid, self._owed)
        results, self._rounds_reported = tuple(match.results[self._rounds_reported :]), len(match.results)
        owed = self._owed.tolist()
        for agent in self.agents:
            seat = self._seats[agent]
            self.rewards[agent] = owed[seat]
            self._cumulative_rewards[agent] += owed[seat]
            if self._report(agent, results, finished >> seat & 1):
                self.terminations[agent] = True
                self._leaving.append(agent)
        self._rewards_are_set, self._settlement_is_due = True, False

    def _report(self, agent: str, results: tuple[RoundResult, ...], has_finished: int) -> int:
        """Put the results of these rounds in a player's info. Returns whether its episode is over."""
        self.infos[agent] = {"rounds": self.infos[agent].get("rounds", ()) + results}
        return has_finished

    def _select_agent(self) -> None:
        if self._leaving:
            self.agent_selection = self._leaving[0]
        elif (seat := self._match.to_act) is not None:  # type: ignore[union-attr]
            self.agent_selection = self.possible_agents[seat]

    def _remove(self, action: Any) -> None:
        if action is not None:
            raise IllegalActionError(
                f"{self.agent_selection} has finished, so its only valid action is None, not {brief(action)}"
            )
        self.agents.remove(agent := self._leaving.pop(0))
        del self._cumulative_rewards[agent], self.terminations[agent], self.truncations[agent], self.infos[agent]
        self._clear_rewards()
        self._select_agent()

    def _seat(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise InputError(f"unknown agent {brief(agent)}; they are player_0 to player_{self.players - 1}") from None

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        """Return the `observation` and the `action_mask` of `agent`, in new arrays."""
        seen = self._observer.observe(self._match or self.match, self._seat(agent))
        if self._leaving or not self.agents:
            seen["action_mask"].fill(0)
        return seen

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """Iterate over the agents as their turns come, for at most `max_iter` steps."""
        self.match  # noqa: B018 (raises before a reset)
        return _Turns(self, max_iter)  # type: ignore[return-value]

    def view(self, agent: str) -> View:
        """Return all that `agent` may know, as a `View`."""
        return self.match.view(self._seat(agent))

    def state(self) -> np.ndarray:
        """Return the table with its hidden cards, laid out as `state_layout(players)`."""
        return global_states(self.match.tables, self.players)[0]

    def render(self) -> str | np.ndarray | None:
        """Return the table as text or as an RGB array, or print it, as `render_mode` says."""
        return render(self.match, self.render_mode, self.render_seat)

    def close(self) -> None:
        """Do nothing, as there is nothing to release."""


env = ThirtyOneEnv
