"""Turns what a person can tell of a real table into a view. Seat 0 is theirs, and opponent 1 plays next."""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..common.errors import InputError, spelled, warn
from ..common.values import whole_number
from ..envs.game.actions import DISCARD, DRAW, KNOCK, TAKE, pack_event
from ..envs.game.cards import NO_CARD, card_set, parse_cards
from ..envs.game.engine import holds_31, may_knock
from ..envs.game.rules import Rules
from ..envs.game.showdown import link_seats
from ..envs.game.state import DISCARDING, NOBODY, RECENT_EVENTS, TURN, Table, blank_table
from ..envs.game.view import View

_BEFORE_A_LABEL = re.compile(r"[\s,;](?=(?:\d|me)\s*:)", re.IGNORECASE)


@dataclass
class Position:
    """`taken` and `discarded` hold texts such as `AS 10S` (opponent 1) or `2: KH`."""

    players: int
    rules: Rules
    hand: str
    top: str | None = None
    lives: Sequence[int] = ()
    points: Sequence[float] = ()
    turns: int | None = None
    knocker: int | None = None
    taken: Sequence[str] = ()
    discarded: Sequence[str] = ()
    just_took: str | None = None
    low: bool = False
    _placed: list[int] = field(default_factory=list)

    def _cards(self, text: str) -> list[int]:
        cards = parse_cards(text, besides=self._placed)
        if max(cards, default=0) >= self.rules.deck_size:
            raise InputError(
                f"the rules '{self.rules}' have {self.rules.jokers or 'no'} jokers; try "
                + spelled('rules="wild"', "--rules wild")
            )
        self._placed += cards
        return cards

    def _by_seat(self, texts: Sequence[str], lowest_seat: int) -> list[list[int]]:
        cards: list[list[int]] = [[] for _ in range(self.players)]
        for text in (part for whole in texts for part in _BEFORE_A_LABEL.split(whole) if part.strip(" ,;")):
            label, colon, names = text.rpartition(":")
            seat = label.strip().lower().replace("me", "0") if colon else "1"
            number = whole_number(
                "an opponent's number", int(seat) if seat.isdecimal() else seat, lowest_seat, self.players - 1
            )
            cards[number] += self._cards(names.strip(" ,;"))
        return cards

    def _for_each_seat(self, name: str, values: Sequence[float], default: float) -> list[float]:
        if len(values) not in (0, 1, self.players):
            raise InputError(f"give your own {name}, or {self.players} numbers starting with yours, not {len(values)}")
        return [*values, *[default] * (self.players - len(values))]

    def _lives(self) -> list[int]:
        """With the county counted, as the engine does."""
        rules = self.rules
        tokens = self._for_each_seat("lives", self.lives, rules.lives)
        if self.lives and rules.target_points:
            warn(f"the lives have no effect: the rules '{rules}' are played for points")
        # On the county 0 tokens is still in, so -1 says that a player is out.
        lives = [whole_number("lives", count, -rules.county, rules.lives) + rules.county for count in tokens]
        if not lives[0] or not any(lives[1:]):
            raise InputError(
                "impossible position: " + ("nobody else has a life left" if lives[0] else "with 0 lives you are out")
            )
        return lives

    def view(self) -> View:
        """With nothing but what was told. `pasts` fills in the rest."""
        self._placed = []
        rules, tables = self.rules, blank_table(self.players, self.rules)
        table, hand = tables.view(np.recarray)[0], self._cards(self.hand)
        if len(hand) not in (3, 4):
            raise InputError(f"a hand has three cards, or four before a discard, not {len(hand)}")
        if self.low and rules.goal == "high":
            raise InputError(
                f"the rules '{rules}' have no low rounds; try " + spelled('rules="high_low"', "--rules high_low")
            )
        table["low"] = self.low or rules.goal == "low"
        top = self._cards(self.top or "")
        if len(top) > 1:
            raise InputError(f"the top discard is one card, not {len(top)}")
        lives = self._lives()
        taken, discarded = self._by_seat(self.taken, 1), self._by_seat(self.discarded, 0)
        self._check_opponents(lives, taken, discarded)
        self._seat_players(table, lives, max(map(len, discarded)) > 0 or any(taken))
        self.told = copy.deepcopy((taken, discarded))
        self._place_cards(table, hand, top, taken, discarded)
        if len(hand) == 3 and holds_31(table, 0):
            raise InputError("that hand is worth 31: show it, which ends the round. There is no move to choose")
        for seat, cards in enumerate(taken):
            if len(cards) == 3 and holds_31(table, seat):
                raise InputError(f"impossible position: opponent {seat} would hold 31, which ends the round")
        events = self._events(table, taken, discarded)
        table["event_count"] = table["decisions"] = len(events)
        table["recent"][: len(events)] = events
        return View(tables, 0, 0, rules, events)

    def _check_opponents(self, lives: list[int], taken: list[list[int]], discarded: list[list[int]]) -> None:
        for seat, cards in enumerate(taken):
            if not lives[seat] and (cards or discarded[seat]):
                raise InputError(f"impossible position: opponent {seat} is out, and has no cards")
            if len(cards) > 3:
                raise InputError(f"impossible position: opponent {seat} cannot hold {len(cards)} cards")

    def _seat_players(self, table: Table, lives: list[int], others_have_played: bool) -> None:
        seats = [seat for seat in range(self.players) if lives[seat]]
        points = self._for_each_seat("points", self.points, 0)
        if any(points) and not self.rules.target_points:
            raise InputError(
                f"the rules '{self.rules}' are played for lives, not points; try "
                + spelled('rules="points"', "--rules points")
            )
        if not all(0 <= total < 10**8 and 2 * total % 1 == 0 for total in points):
            raise InputError(f"points must be whole or half numbers of at least 0, not {points}")
        if self.knocker is not None and not lives[whole_number("the knocker", self.knocker, 1, self.players - 1)]:
            raise InputError(f"impossible position: opponent {self.knocker} is out, and cannot have knocked")
        table.lives[: self.players], table.points[: self.players] = lives, [2 * total for total in points]
        table.players_in, table.winner, table.swapper, table.knocker = len(seats), NOBODY, NOBODY, NOBODY
        link_seats(table)

        def may_knock_after(turns: int, plays_last: bool) -> bool:
            table.turns[seats] = [turns + (plays_last and seat > 0) for seat in seats]
            table.dealer = 0 if plays_last else seats[-1]
            return bool(may_knock(table))

        # The seat plays first in the lap, unless someone is known to have played, or going last allows a knock.
        plays_last = (
            others_have_played or self.knocker is not None or may_knock_after(0, True) > may_knock_after(0, False)
        )
        turns = int(not may_knock_after(0, plays_last)) if self.turns is None else self.turns
        whole_number("turns", turns, 0, min(self.rules.max_laps or 10**6, 10**6) - 1)
        if not may_knock_after(turns, plays_last) and self.knocker is not None:
            raise InputError(f"impossible position: under '{self.rules}' nobody may knock before you have had a turn")
        table.knocker = NOBODY if self.knocker is None else self.knocker

    def _top_thrower(self, table: Table) -> int | None:
        """Whoever moved last threw the top card."""
        movers = [seat for seat in range(self.players) if table["turns"][seat] and seat != self.knocker]
        return movers[-1] if movers and self.top and self.just_took is None else None

    def _place_cards(
        self,
        table: Table,
        hand: list[int],
        top: list[int],
        taken: list[list[int]],
        discarded: list[list[int]],
    ) -> None:
        table["phase"], table["taken"] = TURN if len(hand) == 3 else DISCARDING, NO_CARD
        if self.just_took is not None:
            took = parse_cards(self.just_took)
            if len(hand) != 4 or len(took) != 1 or took[0] not in hand:
                raise InputError("the card just taken must be one of a hand of four")
            hand = [card for card in hand if card != took[0]] + took
            table["taken"], taken[0] = took[0], took
        unseen = [card for card in range(self.rules.deck_size) if card not in self._placed]
        if len(hand) == 3 and not top:
            top = [_least_useful(hand, unseen, bool(table["low"]))] if unseen else []
            unseen = [card for card in unseen if card not in top]
        pile = [card for cards in discarded for card in cards] + top
        opponents = [seat for seat in range(1, self.players) if table["lives"][seat]]
        if len(unseen) <= sum(3 - len(taken[seat]) for seat in opponents) + 3 * self.rules.widow:
            raise InputError("impossible position: too many cards have been seen to leave hands and a stock")
        table["hands"], table["widow"], table["last_discard"] = NO_CARD, NO_CARD, NO_CARD
        table["hands"][0, : len(hand)] = hand
        for seat in opponents:
            table["hands"][seat, :3] = taken[seat] + [unseen.pop() for _ in range(3 - len(taken[seat]))]
        if self.rules.widow:
            table["widow"] = [unseen.pop() for _ in range(3)]
        table["stock"][: len(unseen)], table["stock_size"] = unseen, len(unseen)
        table["pile"][: len(pile)], table["pile_size"], table["piled"] = pile, len(pile), card_set(pile)
        for seat in (0, *opponents):  # a card that is still under the top was passed over by the next player
            table["passed"][table["left"][seat]] = card_set(discarded[seat])
        if (thrower := self._top_thrower(table)) is not None:
            discarded[thrower] = discarded[thrower] + top
        for seat in range(self.players):
            table["picked"][seat] = table["known"][seat] = card_set(taken[seat])
            table["discarded"][seat] = card_set(discarded[seat])
            table["last_discard"][seat] = discarded[seat][-1] if discarded[seat] else NO_CARD

    def _events(self, table: Table, taken: list[list[int]], discarded: list[list[int]]) -> list[int]:
        """The moves that are known, in an order that could have happened."""
        events = []
        for seat in range(self.players):
            pickups = taken[seat] if seat else []
            thrown = discarded[seat]
            draws = max(len(thrown) - len(pickups), 0)
            for index in range(draws + len(pickups)):
                is_draw = index < draws
                events.append(
                    pack_event(seat, DRAW, thrown[index]) if is_draw else pack_event(seat, TAKE, pickups[index - draws])
                )
                if index < len(thrown):
                    events.append(pack_event(seat, DISCARD + thrown[index], NO_CARD))
        top = int(table["pile"][max(table["pile_size"] - 1, 0)])
        if self.knocker is not None:
            events.append(pack_event(self.knocker, KNOCK, top))
        if table["phase"] == DISCARDING:
            events.append(pack_event(0, TAKE, taken[0][0]) if taken[0] else pack_event(0, DRAW, top))
        return events[-RECENT_EVENTS:]


def _least_useful(hand: list[int], unseen: list[int], low: bool) -> int:
    """A stand-in for a top discard that was not given."""
    suits = [card // 13 for card in hand]
    naturals = [card for card in unseen if card < 52] or unseen
    return (
        max(naturals, key=lambda card: card % 13)
        if low
        else min(naturals, key=lambda card: (suits.count(card // 13), card % 13))
    )
