"""31 for OpenSpiel, on our engine. Importing this registers `python_thirty_one`. It needs the extra `openspiel`.

The first dealer and every card that leaves a shuffled stock is a chance node. Actions are the game's action ids,
and returns are those of the reward `win`.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..common.errors import IllegalActionError, InputError
from ..common.extras import require
from .encodings import load_encoding
from .game.actions import ACTIONS, KNOCK, action_name, public_event
from .game.cards import CARDS, card_name, card_names
from .game.dealing import ExplicitChanceMatch
from .game.match import Match
from .game.private_histories import private_histories
from .game.rules import Rules, load_rules
from .game.state import check_players
from .game.view import View, packed_events

pyspiel = require("pyspiel", "openspiel")

__all__ = ["OpenSpielAgent", "ThirtyOneGame", "ThirtyOneState"]

MOST_DECISIONS = 100_000  # OpenSpiel needs a bound; a match that reaches it is drawn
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
    parameter_specification={"players": 2, "rules": "texas"},
)


def _position_text(view: View) -> str:
    """Describe the seat's position, with the events since its own last one."""
    events = view.events
    since = max((index + 1 for index, event in enumerate(events) if event.seat == view.seat), default=0)
    moves = ",".join(f"{event.seat} {action_name(event.action)}" for event in events[since:])
    standing = (
        view.points
        if view.rules.target_points
        else [lives + is_in for lives, is_in in zip(view.lives, view.in_game, strict=True)]
    )
    passed = [card_name(each & 63) for each in packed_events(view)[since:] if public_event(each).action <= KNOCK]
    cards = f"tops {' '.join(passed)} pile {card_names(view.discard_pile)} hand {card_names(sorted(view.hand))}"
    return f"seat {view.seat} round {view.round} dealer {view.dealer} standing {list(standing)} [{moves}] {cards}"


def _extended(history: str, view: View, action: int) -> str:
    """Return a seat's history with one more decision added."""
    return f"{history}{_position_text(view)} > {action_name(action, view)}\n"


class ThirtyOneState(pyspiel.State):  # type: ignore[name-defined]
    """A state of `python_thirty_one`. Its methods are those of OpenSpiel's `State`.

    Args:
        game: The game that it belongs to.
    """

    def __init__(self, game: "ThirtyOneGame") -> None:
        super().__init__(game)
        self.table = ExplicitChanceMatch(game.num_players(), game.rules)
        self.histories = [""] * game.num_players()  # what each seat saw and did at its decisions

    def is_terminal(self) -> bool:
        return self.table.winner is not None or self.table.decisions >= MOST_DECISIONS

    def current_player(self) -> int:
        if self.is_terminal():
            return pyspiel.PlayerId.TERMINAL
        return pyspiel.PlayerId.CHANCE if self.table.awaits_chance else self.table.to_act

    def _legal_actions(self, player: int) -> list[int]:
        return list(self.table.view(player).legal_actions)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        outcomes = self.table.chance_outcomes()
        return [(outcome, 1 / len(outcomes)) for outcome in outcomes]

    def _apply_action(self, action: int) -> None:
        if action not in (
            self.table.chance_outcomes() if self.table.awaits_chance else self._legal_actions(self.table.to_act)
        ):
            raise IllegalActionError(f"action {action} is illegal in this state")
        if self.table.awaits_chance:
            return self.table.apply_chance_outcome(action)
        seat = self.table.to_act
        self.histories[seat] = _extended(self.histories[seat], self.table.view(seat), action)
        self.table.play(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != pyspiel.PlayerId.CHANCE:
            return action_name(action, self.table.view(player))
        return card_name(action) if self.table.has_dealer else f"dealer {action}"

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "ThirtyOneState":
        """Deal the hidden cards afresh, as information-set search needs.

        Args:
            player: The seat to which the new state looks the same.
            sampler: Gives uniform numbers from 0 to 1.

        Returns:
            A state without `history()`, in which the other seats recall nothing, so that it gives nothing away.

        Raises:
            InputError: No player is to act.
        """
        if self.current_player() < 0:
            raise InputError("only a state in which a player is to act can be resampled")
        return _state_like(self.get_game(), self.table.view(player), self.histories[player], int(sampler() * 2**53))

    def returns(self) -> list[float]:
        winner, players = self.table.winner, len(self.histories)
        return [0.0 if winner is None else 1.0 if seat == winner else -1 / (players - 1) for seat in range(players)]

    def __str__(self) -> str:
        return "\n".join(
            [
                *(_position_text(self.table.view(seat)) for seat in range(len(self.histories))),
                f"coming {self.table.cards}",
            ]
        )


def _state_like(game: Any, view: View, history: str, seed: int) -> ThirtyOneState:
    """Return a state that agrees with a seat's view and its history."""
    state = game.new_initial_state()
    state.table, state.histories[view.seat] = ExplicitChanceMatch.like(Match.sample(view, seed), view), history
    return state


class _Observer:
    """OpenSpiel's observer. With perfect recall the string covers the whole match, but the tensor only this round."""

    def __init__(self, players: int, perfect_recall: bool) -> None:
        self._encoding, self._perfect_recall = load_encoding("history" if perfect_recall else "cards"), perfect_recall
        self.tensor = np.zeros(self._encoding.layout(players).size, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: ThirtyOneState, player: int) -> None:
        self.tensor[:] = self._encoding.encode(state.table.view(player))

    def string_from(self, state: ThirtyOneState, player: int) -> str:
        return state.histories[player] * self._perfect_recall + _position_text(state.table.view(player))


class ThirtyOneGame(pyspiel.Game):  # type: ignore[name-defined]
    """31 as an OpenSpiel game. Its methods are those of OpenSpiel's `Game`.

    Args:
        params: `players`, and `rules` as a preset's name or a YAML file.

    Raises:
        InputError: A parameter is not valid.
    """

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        self._set_up(params or {}, load_rules((params or {}).get("rules", "texas")))

    def _set_up(self, params: dict[str, Any], rules: Rules) -> None:
        rules.check_players(players := check_players(params.get("players", 2)))
        info = pyspiel.GameInfo(ACTIONS, CARDS, players, -1 / (players - 1), 1.0, 0.0, MOST_DECISIONS)
        super().__init__(_TYPE, info, params)
        self.rules = rules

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
    (game := ThirtyOneGame.__new__(ThirtyOneGame))._set_up(params, rules)
    return game


class OpenSpielAgent:
    """Plays an OpenSpiel policy as an agent.

    The policy is given a state that looks the same from its seat, with the hidden cards dealt afresh.

    Args:
        policy: An object with `action_probabilities(state)`.
        name: The agent's name in reports.
        game: The policy's game. By default it is `policy.game`.
    """

    def __init__(self, policy: Any, name: str = "openspiel", game: Any = None) -> None:
        self.policy, self.name, self._game = policy, name, game or policy.game

    def check_table(self, players: int) -> None:
        """Raise `ValueError` unless the policy's game has so many `players`."""
        if players != self._game.num_players():
            raise ValueError(f"its game has {self._game.num_players()} players")

    def initial_state(self, view: View) -> str:
        """Return the empty history with which the match of `view` starts."""
        return ""

    def act(self, view: View, recall: str) -> tuple[int, str]:
        """Sample a move for `view`. `recall` is the seat's history, which is returned with the move added."""
        by_action = self._probabilities(view, recall, np.random.randint(2**31))
        action = int(np.random.choice(list(by_action), p=list(by_action.values())))
        return action, _extended(recall, view, action)

    def _probabilities(self, view: View, history: str, seed: int) -> dict[int, float]:
        weights = self.policy.action_probabilities(_state_like(self._game, view, history, seed))
        return {action: float(weight) / sum(map(float, weights.values())) for action, weight in weights.items()}

    def averaged_over_histories(self) -> Any:
        """Return an agent without a memory that plays a match's first round as this one does, for exact analysis.

        OpenSpiel's information state also tells in which order the seat drew its cards. Each such history counts by
        how likely the policy is to have played it.
        """
        known: dict[str, dict[int, float]] = {}

        def policy_in(view: View, history: str) -> dict[int, float]:
            if len(known) > _MOST_CACHED:
                known.clear()
            if (key := history + _position_text(view)) not in known:
                known[key] = self._probabilities(view, history, 0)
            return known[key]

        def probabilities(view: View) -> dict[int, float]:
            totals = dict.fromkeys(view.legal_actions, 0.0)
            for steps in private_histories(view):
                history, reach = "", 1.0
                for earlier, action in steps:
                    reach = reach and reach * policy_in(earlier, history).get(action, 0)
                    history = _extended(history, earlier, action)
                for action, share in policy_in(view, history).items() if reach else ():
                    totals[action] += reach * share
            return totals if any(totals.values()) else dict.fromkeys(totals, 1.0)

        return SimpleNamespace(act=self.act, probabilities=probabilities, samples=True)


pyspiel.register_game(_TYPE, ThirtyOneGame)
