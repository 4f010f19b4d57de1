"""A match with explicit chance nodes: the caller, not a seed, chooses the first dealer and each card as it comes."""

from typing import Any, Self

import numpy as np

from ...common.compilation.jit import kernel
from . import engine
from .actions import CALL_HIGH, DRAW
from .match import Match
from .rules import Rules
from .state import CALLING, DEALER_PICKS, NOBODY, ROUND_OVER, TABLE, blank_table
from .view import View, packed_events

_DEAL = -1  # a pseudo-action: the deal, while it waits for its cards to be chosen


@kernel
def _prepare(tables: np.ndarray, dealer: int) -> None:
    engine.prepare_match(tables[0], np.uint64(0), dealer)
    tables[0].phase, tables[0].seat = CALLING, dealer


@kernel
def _advance(tables: np.ndarray, action: int) -> tuple[int, bool]:
    """Deal or play an action. Returns the packed event, and whether a new round has been prepared."""
    table, event = tables[0], 0
    if action == _DEAL:
        engine.begin_round(table)
    else:
        event = engine.play(table, action)
    is_new = table.phase == ROUND_OVER and engine.pass_the_deal(table)
    if is_new:
        table.phase, table.seat = CALLING, table.dealer  # as the table looks before any deal
    return event, is_new


@kernel
def _cards_needed(tables: np.ndarray, action: int) -> int:
    table = tables[0]
    if action == DRAW:
        return 0 if engine.stock_is_known(table) else 1
    deals = action >= CALL_HIGH or (action == _DEAL and table.rules.goal != DEALER_PICKS)
    return (3 * table.players_in + 3 * table.rules.widow + 1) * deals


class ExplicitChanceMatch:
    """A match for OpenSpiel, whose states alternate between chance and decisions. It checks no input."""

    def __init__(self, players: int, rules: Rules) -> None:
        self.tables, self.rules, self.has_dealer = blank_table(players, rules), rules, False
        self.cards: list[int] = []  # chosen so far, for the action that waits
        self._events: list[int] = []
        self._waiting: int | None = _DEAL
        _prepare(self.tables, 0)

    @classmethod
    def like(cls, match: Match, view: View) -> Self:
        """Return a copy of a match in progress. `view` is any view of it, and supplies the round's events."""
        copy = cls(match.players, match.rules)
        copy.tables, copy._events, copy._waiting, copy.has_dealer = (
            match.tables.copy(),
            list(packed_events(view)),
            None,
            True,
        )
        return copy

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, tables=state["tables"].view(TABLE))

    @property
    def awaits_chance(self) -> bool:
        """Whether the next thing to happen is a chance outcome."""
        return self._waiting is not None

    @property
    def to_act(self) -> int:
        """The seat that decides next."""
        return int(self.tables["seat"][0])

    @property
    def decisions(self) -> int:
        """The number of decisions made in the match."""
        return int(self.tables["decisions"][0])

    @property
    def winner(self) -> int | None:
        """The winner's seat, or None."""
        return None if (winner := int(self.tables["winner"][0])) == NOBODY else winner

    def view(self, seat: int) -> View:
        """Return what the seat may know."""
        return View(self.tables, 0, seat, self.rules, self._events)

    def _stock(self) -> np.ndarray:
        return self.tables["stock"][0, : self.tables["stock_size"][0]]

    def chance_outcomes(self) -> list[int]:
        """Return the possible first dealers or, after that, the possible next cards. All are equally likely."""
        return (
            sorted(set(self._stock().tolist()) - set(self.cards))
            if self.has_dealer
            else list(range(self.tables["players"][0]))
        )

    def apply_chance_outcome(self, outcome: int) -> None:
        """Choose one of `chance_outcomes`."""
        if self.has_dealer:
            self.cards.append(outcome)
        else:
            self.has_dealer = True
            _prepare(self.tables, outcome)
        self.play(self._waiting)

    def play(self, action: int | None) -> None:
        """Play an action. One that brings out cards is held back until they have been chosen."""
        while action is not None and len(self.cards) == _cards_needed(self.tables, action):
            self._stock()[:] = self.chance_outcomes() + self.cards[::-1] if self.cards else self._stock()
            event, is_new_round = _advance(self.tables, action)
            self._events = [] if is_new_round else self._events + [event] * (action != _DEAL)
            self.cards, action = [], _DEAL if is_new_round else None
        self._waiting = action
