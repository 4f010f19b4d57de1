"""Game records: a readable file from which a match replays exactly."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ..agents.base import check_game
from ..agents.default_game import rules_for
from ..agents.seating import play_match
from ..agents.specs import AgentSpec, load_agent
from ..common.errors import InputError, brief
from ..common.files import read_text
from ..common.formats import check_version
from ..common.outputs import Output
from ..common.values import as_list
from ..envs.game.actions import ACTIONS, KNOCK, STAND, action_name, public_event
from ..envs.game.batch import Batch
from ..envs.game.cards import card_names, parse_cards
from ..envs.game.match import Match
from ..envs.game.round_result import RoundResult
from ..envs.game.rules import Rules, RulesSpec, load_rules

FORMAT = "thirtyone game record"
FORMAT_VERSION = 1

_ACTION_IDS = {action_name(action).lower(): action for action in range(ACTIONS)} | {STAND: KNOCK}


@dataclass(frozen=True)
class GameRecord:
    """A match, finished or not, from which it replays exactly.

    Attributes:
        rules: The rules of the game.
        names: The players' names, by seat.
        engine_seed: The seed of the shuffles.
        actions: Every action id played, in order.
        dealer: The first dealer, if that was not left to the seed.
        decks: Any stacked decks of the first rounds.
    """

    rules: Rules
    names: tuple[str, ...]
    engine_seed: int
    actions: tuple[int, ...]
    dealer: int | None = None
    decks: tuple[tuple[int, ...], ...] = ()

    @classmethod
    def from_match(cls, match: Match, names: Sequence[str] | None = None) -> Self:
        """Record a match.

        Args:
            match: A `Match`, such as an environment's `unwrapped.match`.
            names: A name for each seat. By default they are `player_0` and so on.

        Returns:
            The record so far.

        Raises:
            InputError: The match came from `Match.sample`, or the names do not fit the seats.
        """
        if match.engine_seed is None:
            raise InputError("a sampled match has no beginning, so it cannot be recorded")
        names = [f"player_{seat}" for seat in range(match.players)] if names is None else names
        if len(names) != match.players:
            raise InputError(f"the match has {match.players} players, but {len(names)} names were given")
        decks = tuple(map(tuple, match.decks))
        return cls(match.rules, tuple(names), match.engine_seed, tuple(match.actions), match.first_dealer, decks)

    @classmethod
    def from_batch(cls, batch: Batch, row: int, names: Sequence[str]) -> Self:
        """Record the match at one `row` of a logged `batch`, with these `names` by seat."""
        actions = tuple(public_event(event).action for event in batch.match_events(row))
        return cls(batch.rules(row), tuple(names), int(batch.tables["seed"][row]), actions)

    def start(self) -> Match:
        """Return the match before its first decision."""
        return Match(len(self.names), self.rules, dealer=self.dealer, decks=self.decks, engine_seed=self.engine_seed)

    def positions(self) -> Iterator[tuple[Match, int | None]]:
        """Step through the match.

        Yields:
            The match before each action, with that action, and last the final position with None. The match is one
            object that moves on, so copy it to keep a position.

        Raises:
            InputError: A recorded move is not legal.
        """
        match = self.start()
        for number, action in enumerate(self.actions, 1):
            yield match, action
            try:
                match.play(action)
            except InputError as error:
                raise InputError(f"move {number} cannot be played: {error}") from None
        yield match, None

    def replay(self) -> Match:
        """Return the match after its last recorded action."""
        *_, (match, _) = self.positions()
        return match

    def to_dict(self) -> dict[str, Any]:
        """Return the record as plain data, with each round's moves and result."""
        moves: dict[int, list[str]] = defaultdict(list)
        for match, action in self.positions():
            if action is not None:
                view = match.view() if action == KNOCK else None  # only a view tells a knock from standing
                moves[len(match.results)].append(f"{match.to_act}: {action_name(action, view)}")
        results: list[dict[str, Any] | None] = [_result_dict(result) for result in match.results]
        if not match.is_over:
            results.append(None)
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "players": list(self.names),
            "rules": self.rules.model_dump(),
            "seed": f"{self.engine_seed:#018x}",  # as text, since many JSON readers round large ints
            "dealer": self.dealer,
            "decks": [card_names(deck) for deck in self.decks],
            "rounds": [{"moves": moves[number], "result": result} for number, result in enumerate(results)],
            "winner": match.winner,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the record to `path` as JSON. Raises `InputError` rather than replace a file of another kind."""
        Output.checked(path, "game record").write(self.to_json())

    def to_json(self) -> str:
        """Return the text of the record's file."""
        return _layout(self.to_dict()) + "\n"

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a record, and check that its moves lead to the results that it states.

        Args:
            path: The file.

        Returns:
            The record.

        Raises:
            InputError: The file is no game record, is damaged, or is of a newer format.
        """
        return cls.from_json(read_text(path, 50_000_000), str(path))

    @classmethod
    def from_json(cls, text: str, path: str = "the record") -> Self:
        """Do as `load` on a file's `text`. `path` names it in any error."""
        try:
            return cls._from_dict(json.loads(text))
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: not a complete game record: {error.msg}") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except KeyError as error:
            raise InputError(f"{path} is a damaged game record: the entry {brief(error.args[0])} is missing") from None
        except (TypeError, ValueError, AttributeError, RecursionError) as error:
            raise InputError(f"{path} is a damaged game record: an entry has the wrong form") from error

    @classmethod
    def _from_dict(cls, data: Any) -> Self:
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise InputError("this is not a game record")
        check_version("the record", data["format_version"], FORMAT_VERSION)
        record = cls(
            rules=load_rules(dict(data["rules"])),
            names=tuple(map(str, data["players"])),
            engine_seed=int(data["seed"], 16),
            actions=tuple(_parse_move(move) for entry in data["rounds"] for move in entry["moves"]),
            dealer=data["dealer"],
            decks=tuple(tuple(parse_cards(deck)) for deck in data["decks"]),
        )
        replayed = record.to_dict()
        for number, (stated, found) in enumerate(zip(data["rounds"], replayed["rounds"], strict=False), 1):
            if stated["result"] != found["result"]:
                raise InputError(f"round {number} does not replay to the result that the record states")
        if data["winner"] != replayed["winner"]:
            raise InputError("the moves do not lead to the winner that the record states")
        return record


def _parse_move(move: str) -> int:
    words = " ".join(move.partition(":")[2].lower().split())
    if words not in _ACTION_IDS:
        raise InputError(f"unknown move {brief(move)}")
    return _ACTION_IDS[words]


def _result_dict(result: RoundResult) -> dict[str, Any]:
    return {
        "reason": result.reason,
        "hands": [card_names(hand) for hand in result.hands],
        "scores": list(result.scores),
        "lives_lost": list(result.lives_lost),
    }


def _layout(value: Any, indent: str = "") -> str:
    """Write JSON in which a list of plain values stays on one line."""
    inner = indent + "  "
    if isinstance(value, dict):
        lines = [f"{json.dumps(key)}: {_layout(item, inner)}" for key, item in value.items()]
        brackets = "{}"
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        lines = [_layout(item, inner) for item in value]
        brackets = "[]"
    else:
        return json.dumps(value, ensure_ascii=False)
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{brackets[1]}"


def record_match(agents: Sequence[AgentSpec], rules: RulesSpec | None = None, seed: int | None = None) -> GameRecord:
    """Play one match.

    Args:
        agents: An agent for each seat.
        rules: The rules of the game. By default the agents' own, if they have just one set, and else `texas`.
        seed: Fixes the deals. By default it is random.

    Returns:
        The match's record.

    Raises:
        InputError: An agent cannot be loaded, or cannot play this game.
    """
    seated = [load_agent(spec) for spec in as_list("agents", agents)]
    match = Match(len(seated), rules_for(seated, rules), seed=seed)
    for agent in seated:
        check_game(agent, match.players, match.rules)
    play_match(match, seated)
    return GameRecord.from_match(match, [agent.name for agent in seated])
