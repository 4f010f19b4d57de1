"""Play with explicit chance nodes: the caller, not a seed, chooses the first dealer and each card as it comes."""

import copy
import math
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
    tables[0].phase = CALLING  # as the table looks before any deal
    tables[0].seat = dealer


@kernel
def _advance(tables: np.ndarray, action: int, deals_again: bool) -> tuple[int, bool]:
    """Deal or play an action. Returns the packed event, and whether a new round has been prepared."""
    table = tables[0]
    event = 0
    if action == _DEAL:
        engine.begin_round(table)
    else:
        event = engine.play(table, action)
    is_new = deals_again and table.phase == ROUND_OVER and engine.pass_the_deal(table)
    if is_new:
        table.phase = CALLING
        table.seat = table.dealer
    return event, is_new


@kernel
def _cards_needed(tables: np.ndarray, action: int) -> int:
    table = tables[0]
    if action == DRAW:
        return 0 if engine.stock_is_known(table) else 1
    if action >= CALL_HIGH or (action == _DEAL and table.rules.goal != DEALER_PICKS):
        return 3 * table.players_in + 3 * table.rules.widow + 1
    return 0


class ExplicitChanceMatch:
    """A match for OpenSpiel, whose states alternate between chance and decisions. It checks no input."""

    _deals_again = True

    def __init__(self, players: int, rules: Rules) -> None:
        self.tables = blank_table(players, rules)
        self.rules = rules
        self.players = players
        self.has_dealer = False
        self.cards: list[int] = []  # chosen so far, for the action that waits
        self._events: list[int] = []
        self._waiting: int | None = _DEAL
        _prepare(self.tables, 0)

    @classmethod
    def like(cls, match: Match, view: View) -> Self:
        """Return a copy of a match in progress. `view` is any view of it, and supplies the round's events."""
        twin = cls(match.players, match.rules)
        twin.tables = match.tables.copy()
        twin.has_dealer = True
        twin._events = list(packed_events(view))
        twin._waiting = None
        return twin

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, tables=state["tables"].view(TABLE))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """OpenSpiel copies a state for every edge that it walks. The lists are never changed in place."""
        twin = copy.copy(self)
        twin.tables = self.tables.copy()
        return twin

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
    def is_over(self) -> bool:
        """Whether the episode has ended."""
        return bool(self.tables["winner"][0] != NOBODY)

    @property
    def first_seat(self) -> int:
        """The seat of OpenSpiel's player 0."""
        return 0

    def payoffs(self) -> list[float]:
        """Return each seat's payoff, once the episode has ended."""
        winner = self.tables["winner"][0]
        return [1.0 if seat == winner else -1 / (self.players - 1) for seat in range(self.players)]

    def view(self, seat: int) -> View:
        """Return what the seat may know."""
        return View(self.tables, 0, seat, self.rules, self._events)

    def _stock(self) -> np.ndarray:
        return self.tables["stock"][0, : self.tables["stock_size"][0]]

    def _unchosen(self) -> list[int]:
        return sorted(set(self._stock().tolist()) - set(self.cards))

    def _in_dealing_order(self) -> list[int]:
        return self.cards

    def chance_outcomes(self) -> dict[int, float]:
        """Return the possible first dealers or, after that, the possible next cards, each with its probability."""
        outcomes = self._unchosen() if self.has_dealer else range(self.players)
        return dict.fromkeys(outcomes, 1 / len(outcomes))

    def apply_chance_outcome(self, outcome: int) -> None:
        """Choose one of `chance_outcomes`."""
        if self.has_dealer:
            self.cards = [*self.cards, outcome]
        else:
            self.has_dealer = True
            _prepare(self.tables, outcome)
        self.play(self._waiting)

    def play(self, action: int | None) -> None:
        """Play an action. One that brings out cards is held back until they have been chosen."""
        while action is not None and len(self.cards) == _cards_needed(self.tables, action):
            if self.cards:
                self._stock()[:] = self._unchosen() + self._in_dealing_order()[::-1]
                self.cards = []
            event, is_new_round = _advance(self.tables, action, self._deals_again)
            if is_new_round:
                self._events = []
            elif action != _DEAL:
                self._events = [*self._events, event]
            action = _DEAL if is_new_round else None
        self._waiting = action


class ExplicitChanceRound(ExplicitChanceMatch):
    """A match's first round, in which seat 0 plays first. A payoff is the others' mean loss of lives less one's own.

    Chance deals one whole hand after another, each from its lowest card up. A hand then has one history and not six.
    """

    _deals_again = False

    def __init__(self, players: int, rules: Rules) -> None:
        super().__init__(players, rules)
        self.apply_chance_outcome(players - 1)

    @property
    def is_over(self) -> bool:
        return bool(self.tables["phase"][0] == ROUND_OVER)

    @property
    def first_seat(self) -> int:
        return (int(self.tables["dealer"][0]) + 1) % self.players

    def payoffs(self) -> list[float]:
        lost = self.tables["lives_lost"][0, : self.players].tolist()
        return [(sum(lost) - own) / (self.players - 1) - own for own in lost]

    def _in_dealing_order(self) -> list[int]:
        if len(self.cards) == 1:
            return self.cards
        in_hands = 3 * int(self.tables["players_in"][0])
        round_the_table = [card for slot in range(3) for card in self.cards[slot:in_hands:3]]
        return round_the_table + self.cards[in_hands:]

    def chance_outcomes(self) -> dict[int, float]:
        assert self._waiting is not None
        chosen = len(self.cards)
        if chosen == _cards_needed(self.tables, self._waiting) - 1:  # a draw, or the first discard
            return super().chance_outcomes()
        missing = 3 - chosen % 3
        lowest_allowed = self.cards[-1] if chosen % 3 else 0
        candidates = [card for card in self._unchosen() if card >= lowest_allowed]
        # A card comes next in as many hands as can be completed from the cards above it.
        hands = {card: math.comb(len(candidates) - 1 - index, missing - 1) for index, card in enumerate(candidates)}
        return {card: count / math.comb(len(candidates), missing) for card, count in hands.items() if count}
