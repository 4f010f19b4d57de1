"""All that one player may know, and nothing else."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.jit import kernel
from .actions import ACTIONS, Event, public_event
from .cards import NO_CARD, cards_in
from .engine import legal_actions
from .hidden import redact
from .rules import Rules
from .scoring import from_halves
from .state import NOBODY, PHASES, TABLE, tables_from_bytes

_FIELDS = [
    "seat",
    "dealer",
    "round",
    "phase",
    "to_act",
    "low",
    "hand",
    "discard_pile",
    "stock_size",
    "lives",
    "in_game",
    "points",
    "turns",
    "knocker",
    "events",
    "legal_actions",
    "known_hands",
    "known_stock",
    "given_up",
]

_event = functools.cache(public_event)


@kernel
def _copy_redacted(tables: np.ndarray, row: int, seat: int, copy: np.ndarray) -> int:
    copy[0] = tables[row]
    redact(copy[0], seat)
    return legal_actions(copy[0]) if copy[0].seat == seat else 0


@functools.lru_cache(maxsize=4096)
def actions_in(actions: int) -> tuple[int, ...]:
    """The members of a bit set of actions."""
    return tuple(action for action in range(ACTIONS) if actions >> action & 1)


class View:
    """A read-only snapshot of the game from one seat. Environments make these; agents read them."""

    __slots__ = ("_events", "_legal", "_rules", "_seat", "_table")

    def __init__(self, tables: np.ndarray, row: int, seat: int, rules: Rules, events: Sequence[int]) -> None:
        # The hidden cards are overwritten in this copy, so even a prying agent finds nothing.
        self._table = np.empty(1, TABLE)
        self._legal = _copy_redacted(tables, row, seat, self._table)
        self._seat, self._rules, self._events = seat, rules, tuple(events)

    def _value(self, field: str) -> Any:
        return self._table[field][0].tolist()

    def _by_seat(self, field: str) -> list[int]:
        return self._value(field)[: self.players]

    @property
    def seat(self) -> int:
        return self._seat

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def players(self) -> int:
        """Seats at the table, counting those that are out."""
        return self._value("players")

    @property
    def dealer(self) -> int:
        return self._value("dealer")

    @property
    def round(self) -> int:
        return self._value("round")

    @property
    def phase(self) -> str:
        """`turn`, `discard`, `widow`, `call` or `match_over`."""
        return PHASES[self._value("phase")]

    @property
    def to_act(self) -> int | None:
        return None if self._value("winner") != NOBODY else self._value("seat")

    @property
    def low(self) -> bool:
        """Whether this is a low round."""
        return self._value("low")

    @property
    def hand(self) -> tuple[int, ...]:
        """Three cards; four, the new one last, before a discard; none before the deal or when out."""
        return tuple(card for card in self._table["hands"][0, self._seat].tolist() if card != NO_CARD)

    @property
    def discard_pile(self) -> tuple[int, ...]:
        """Oldest first."""
        return tuple(self._value("pile")[: self._value("pile_size")])

    @property
    def stock_size(self) -> int:
        return self._value("stock_size")

    @property
    def lives(self) -> tuple[int, ...]:
        """Tokens, so a player on the county has 0."""
        return tuple(max(lives - self._rules.county, 0) for lives in self._by_seat("lives"))

    @property
    def in_game(self) -> tuple[bool, ...]:
        return tuple(lives > 0 for lives in self._by_seat("lives"))

    @property
    def points(self) -> tuple[float, ...]:
        return tuple(map(from_halves, self._by_seat("points")))

    @property
    def turns(self) -> tuple[int, ...]:
        """Turns that each seat has completed in this round."""
        return tuple(self._by_seat("turns"))

    @property
    def knocker(self) -> int | None:
        knocker = self._value("knocker")
        return None if knocker == NOBODY else knocker

    @property
    def events(self) -> tuple[Event, ...]:
        """This round's decisions, in order."""
        return tuple(map(_event, self._events))

    @property
    def legal_actions(self) -> tuple[int, ...]:
        """Empty when another player is to act."""
        return actions_in(self._legal)

    @property
    def known_hands(self) -> tuple[tuple[int, ...], ...]:
        """For each seat, the cards that everyone knows it holds."""
        return tuple(map(cards_in, self._by_seat("known")))

    @property
    def known_stock(self) -> tuple[int, ...]:
        """A turned-over stock, next card first; otherwise empty."""
        if self._rules.stock != "turn_over" or not self._value("stock_cycles"):
            return ()
        return tuple(reversed(self._value("stock")[: self.stock_size]))

    @property
    def given_up(self) -> tuple[int, ...]:
        """The hand that this player swapped for the widow, if any."""
        return tuple(self._value("widow")) if self._value("swapper") == self._seat else ()

    def to_dict(self) -> dict[str, Any]:
        """Every field as plain data."""
        fields = {name: getattr(self, name) for name in _FIELDS}
        return fields | {
            "rules": self._rules.model_dump(),
            "events": [event._asdict() for event in self.events],
        }

    def __getstate__(self) -> tuple[Any, ...]:
        return self._table.tobytes(), self._legal, self._seat, self._rules, self._events

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        table, self._legal, self._seat, self._rules, self._events = state
        self._table = tables_from_bytes(table)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.__getstate__())

    def __repr__(self) -> str:
        return f"View(rules={self._rules}, {', '.join(f'{name}={getattr(self, name)}' for name in _FIELDS)})"


def redacted_table(view: View) -> np.ndarray:
    """The view as an array of one table, for compiled code. Stand-ins fill the hidden places."""
    return view._table


def packed_events(view: View) -> tuple[int, ...]:
    return view._events
