"""31 for OpenSpiel, on our engine. Importing this registers `python_thirty_one`. It needs the extra `openspiel`.

Every card that leaves a shuffled stock is a chance node, and actions are the game's action ids. An episode is a match,
with the returns of the reward `win`, or the one round that `ExactGame` has, with its payoffs.
"""

from collections.abc import Callable, Collection
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..common.errors import IllegalActionError, InputError
from ..common.extras import require
from ..common.values import choose
from .encodings import load_encoding
from .game.actions import ACTIONS, action_name
from .game.cards import CARDS, card_name
from .game.dealing import ExplicitChanceMatch, ExplicitChanceRound
from .game.match import Match
from .game.private_histories import private_histories
from .game.rules import SMALL_PRESETS, Rules, load_rules
from .game.state import check_players
from .game.view import View
from .rendering.recall import position_text, with_decision

pyspiel = require("pyspiel", "openspiel")

__all__ = ["OpenSpielAgent", "ThirtyOneGame", "ThirtyOneState"]

MOST_DECISIONS = 100_000  # OpenSpiel needs a bound; a match that reaches it is drawn
_TABLES = {"match": ExplicitChanceMatch, "round": ExplicitChanceRound}
_MOST_LIVES_LOST = 2  # in a round
_MOST_CACHED = 100_000  # information states whose probabilities exact analysis keeps
_TYPE = pyspiel.GameType(
    short_name="python_thirty_one",
    long_name="Thirty-One",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=9,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification={"players": 2, "rules": "texas", "episode": "auto"},
)


class ThirtyOneState(pyspiel.State):  # type: ignore[name-defined]
    """A state of `python_thirty_one`. Its methods are those of OpenSpiel's `State`.

    Args:
        game: The game that it belongs to.
    """

    def __init__(self, game: "ThirtyOneGame") -> None:
        super().__init__(game)
        self.table = _TABLES[game.episode](game.num_players(), game.rules)
        self.is_one_round = game.is_one_round
        self.histories = [""] * game.num_players()  # what each player saw and did at its decisions

    def view(self, player: int) -> View:
        """Return what `player` may know, as our agents are given it."""
        return self.table.view(self._seat_of(player))

    def _seat_of(self, player: int) -> int:
        return (player + self.table.first_seat) % self.table.players

    def _player_in(self, seat: int) -> int:
        return (seat - self.table.first_seat) % self.table.players

    def is_terminal(self) -> bool:
        return self.table.is_over or self.table.decisions >= MOST_DECISIONS

    def current_player(self) -> int:
        if self.is_terminal():
            return pyspiel.PlayerId.TERMINAL
        return pyspiel.PlayerId.CHANCE if self.table.awaits_chance else self._player_in(self.table.to_act)

    def _legal_actions(self, player: int) -> list[int]:
        return list(self.view(player).legal_actions)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self.table.chance_outcomes().items())

    def _apply_action(self, action: int) -> None:
        if self.table.awaits_chance:
            _require_among(action, self.table.chance_outcomes())
            self.table.apply_chance_outcome(action)
            return
        player = self._player_in(self.table.to_act)
        view = self.view(player)
        _require_among(action, view.legal_actions)
        self.histories[player] = with_decision(self.histories[player], view, action, self.is_one_round)
        self.table.play(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != pyspiel.PlayerId.CHANCE:
            return action_name(action, self.view(player))
        return card_name(action) if self.table.has_dealer else f"dealer {action}"

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "ThirtyOneState":
        """Deal the hidden cards afresh, as information-set search needs.

        Args:
            player: The player to whom the new state looks the same.
            sampler: Gives uniform numbers from 0 to 1.

        Returns:
            A state without `history()`, in which the others recall nothing, so that it gives nothing away.

        Raises:
            InputError: No player is to act.
        """
        if self.current_player() < 0:
            raise InputError("only a state in which a player is to act can be resampled")
        return _state_like(self.get_game(), self.view(player), self.histories[player], int(sampler() * 2**53))

    def returns(self) -> list[float]:
        players = range(self.table.players)
        if not self.table.is_over:
            return [0.0 for _ in players]
        payoffs = self.table.payoffs()
        return [payoffs[self._seat_of(player)] for player in players]

    def __str__(self) -> str:
        positions = [position_text(self.view(player), self.is_one_round) for player in range(self.table.players)]
        return "\n".join([*positions, f"coming {self.table.cards}"])


def _require_among(action: int, legal: Collection[int]) -> None:
    if action not in legal:
        raise IllegalActionError(f"action {action} is illegal in this state")


def _state_like(game: Any, view: View, history: str, seed: int) -> ThirtyOneState:
    """Return a state that agrees with a seat's view and its history."""
    state = game.new_initial_state()
    state.table = _TABLES[game.episode].like(Match.sample(view, seed), view)
    state.histories[state._player_in(view.seat)] = history
    return state


class _Observer:
    """OpenSpiel's observer. With perfect recall the string covers the whole episode, but the tensor only this round."""

    def __init__(self, players: int, perfect_recall: bool) -> None:
        self._encoding = load_encoding("history" if perfect_recall else "cards")
        self._perfect_recall = perfect_recall
        self.tensor = np.zeros(self._encoding.layout(players).size, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: ThirtyOneState, player: int) -> None:
        self.tensor[:] = self._encoding.encode(state.view(player))

    def string_from(self, state: ThirtyOneState, player: int) -> str:
        position = position_text(state.view(player), state.is_one_round)
        return state.histories[player] + position if self._perfect_recall else position


class ThirtyOneGame(pyspiel.Game):  # type: ignore[name-defined]
    """31 as an OpenSpiel game. Its methods are those of OpenSpiel's `Game`.

    Args:
        params: `players`; `rules`, as a preset's name or a YAML file; and `episode`, which is `match` or `round`. By
            default that is `round` for `tiny`, `small` and `medium`.

    Raises:
        InputError: A parameter is not valid.
    """

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        self._set_up(params or {}, load_rules((params or {}).get("rules", "texas")))

    def _set_up(self, params: dict[str, Any], rules: Rules) -> None:
        players = check_players(params.get("players", 2))
        rules.check_players(players)
        episode = choose("episode", params.get("episode", "auto"), ("auto", *_TABLES))
        if episode == "auto":
            episode = "round" if rules in map(load_rules, SMALL_PRESETS) else "match"
        if episode == "round" and rules.target_points:
            raise InputError("a round's payoff is in lives, so rules with target_points need the episode match")

        least = -1 / (players - 1)
        most = 1.0
        if episode == "round":
            most = float(min(rules.lives + rules.county, _MOST_LIVES_LOST))
            least = -most
        info = pyspiel.GameInfo(ACTIONS, CARDS, players, least, most, 0.0, MOST_DECISIONS)
        super().__init__(_TYPE, info, params | {"episode": episode})
        self.rules = rules
        self.episode = episode
        self.is_one_round = episode == "round"

    def __reduce__(self) -> tuple[Any, ...]:
        # OpenSpiel's own pickling skips `__init__`. The rules go along, since their file may be out of reach.
        return _game_with, (self.get_parameters(), self.rules)

    def new_initial_state(self) -> ThirtyOneState:
        return ThirtyOneState(self)

    def max_chance_nodes_in_history(self) -> int:
        return 32 * MOST_DECISIONS

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> _Observer:
        """Return OpenSpiel's observer for `iig_obs_type`, which must be one player's view. It takes no `params`."""
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if params or not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise ValueError("python_thirty_one offers only what one player sees, and takes no parameters")
        return _Observer(self.num_players(), kind.perfect_recall)


def _game_with(params: dict[str, Any], rules: Rules) -> ThirtyOneGame:
    game = ThirtyOneGame.__new__(ThirtyOneGame)
    game._set_up(params, rules)
    return game


class OpenSpielAgent:
    """Plays an OpenSpiel policy as an agent.

    The policy is given a state that looks the same from its seat, with the hidden cards dealt afresh. A policy for
    one round plays every round as if it were the first.

    Args:
        policy: An object with `action_probabilities(state)`.
        name: The agent's name in reports.
        game: The policy's game. By default it is `policy.game`.
    """

    def __init__(self, policy: Any, name: str = "openspiel", game: Any = None) -> None:
        self.policy = policy
        self.name = name
        self._game = game or policy.game
        self._is_one_round = self._game.is_one_round

    def check_table(self, players: int) -> None:
        """Raise `ValueError` unless the policy's game has so many `players`."""
        if players != self._game.num_players():
            raise ValueError(f"its game has {self._game.num_players()} players")

    def initial_state(self, view: View) -> str:
        """Return the empty history with which the match of `view` starts."""
        return ""

    def act(self, view: View, recall: str) -> tuple[int, str]:
        """Sample a move for `view`. `recall` is the seat's history, which is returned with the move added."""
        if self._is_one_round and all(event.seat != view.seat for event in view.events):
            recall = ""
        by_action = self._probabilities(view, recall, np.random.randint(2**31))
        action = int(np.random.choice(list(by_action), p=list(by_action.values())))
        return action, with_decision(recall, view, action, self._is_one_round)

    def _probabilities(self, view: View, history: str, seed: int) -> dict[int, float]:
        weights = self.policy.action_probabilities(_state_like(self._game, view, history, seed))
        total = sum(map(float, weights.values()))
        # A table lists every action, with 0 for the illegal ones.
        return {action: float(weight) / total for action, weight in weights.items() if weight}

    def averaged_over_histories(self) -> Any:
        """Return an agent without a memory that plays a match's first round as this one does, for exact analysis.

        OpenSpiel's information state also tells in which order the seat drew its cards. Each such history counts by
        how likely the policy is to have played it.
        """
        known: dict[str, dict[int, float]] = {}

        def policy_in(view: View, history: str) -> dict[int, float]:
            if len(known) > _MOST_CACHED:
                known.clear()
            key = history + position_text(view, self._is_one_round)
            if key not in known:
                known[key] = self._probabilities(view, history, 0)
            return known[key]

        def probabilities(view: View) -> dict[int, float]:
            totals = dict.fromkeys(view.legal_actions, 0.0)
            for steps in private_histories(view):
                history = ""
                reach = 1.0
                for earlier, action in steps:
                    reach *= policy_in(earlier, history).get(action, 0)
                    if not reach:
                        break
                    history = with_decision(history, earlier, action, self._is_one_round)
                if reach:
                    for action, share in policy_in(view, history).items():
                        totals[action] += reach * share
            return totals if any(totals.values()) else dict.fromkeys(totals, 1.0)

        return SimpleNamespace(act=self.act, probabilities=probabilities, samples=True)


pyspiel.register_game(_TYPE, ThirtyOneGame)
