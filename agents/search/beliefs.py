"""The hands that each opponent can hold, weighted by the chance that it would have played as it did.

There are few enough hands for this to be exact. Everything is worked out from one seat's view.
"""

import itertools
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ...common.intrinsics import lowest_bit
from ...common.jit import as_int, inline, kernel
from ...envs.game.actions import CALL_HIGH, DISCARD, DRAW, KNOCK, SWAP, is_discard, unpack_event
from ...envs.game.batch import Batch
from ...envs.game.cards import CARDS, bit, card_set, cards_in, lowest_three
from ...envs.game.engine import stock_is_known
from ...envs.game.hidden import shuffled_together, whole_deck
from ...envs.game.scoring import THIRTY_ONE, score_at
from ...envs.game.view import View, packed_events
from .models import Model
from .retracing import deal_hands, retrace, rewind

# Every set of three cards, in the order of `_index`.
_HANDS = np.sort([(1 << a) + (1 << b) + (1 << c) for a, b, c in itertools.combinations(range(CARDS), 3)])
_CHUNK = 1024
_HANDS_TO_SIMULATE = 1500


class Belief(NamedTuple):
    hands: np.ndarray  # as card sets
    weights: np.ndarray

    def where(self, keep: np.ndarray) -> "Belief":
        return Belief(self.hands[keep], self.weights[keep])

    def without(self, cards: int) -> "Belief":
        return self.where(self.hands & cards == 0)


@inline
def _index(hand: int) -> int:
    a, b, c = lowest_three(hand)
    return a + b * (b - 1) // 2 + c * (c - 1) * (c - 2) // 6


@kernel
def _after_exchange(hands: np.ndarray, weights: np.ndarray, drawable: int, thrown: int, totals: np.ndarray) -> None:
    """Add up, by the three cards kept, the ways to draw one of `drawable` and then be able to throw `thrown`."""
    for row in range(len(hands)):
        if not hands[row] & thrown:
            totals[_index(hands[row])] += weights[row] * (drawable & thrown != 0)
            continue
        cards = drawable & ~hands[row]
        while cards:
            totals[_index(hands[row] ^ thrown | bit(lowest_bit(cards)))] += weights[row]
            cards &= cards - 1


@kernel
def _mark_31s(tables: np.ndarray, hands: np.ndarray, marks: np.ndarray) -> None:
    for row in range(len(hands)):
        a, b, c = lowest_three(hands[row])
        marks[row] = not tables[0].low and score_at(tables[0], a, b, c) == THIRTY_ONE


@kernel
def _possible_cards(tables: np.ndarray, seat: int) -> tuple[int, int]:
    """Those that the seat may hold for all that is public, and those that the newest of four may be."""
    table, placed = tables[0], tables[0].piled
    for other in range(table.players):
        placed |= table.known[other] * (other != seat)
    for depth in range(table.stock_size * stock_is_known(table)):
        placed |= bit(table.stock[depth])
    cards, newest = whole_deck(table) & ~placed, bit(table.hands[seat, 3] & 63)
    if newest & table.known[seat]:
        return cards, newest
    return cards, shuffled_together(table, cards & ~table.known[seat], as_int(table.stock_cycles & 0xFFFF))


class Beliefs:
    """One seat's beliefs during one match. `update` costs only the events since its last call.

    Args:
        most_hands: beyond this many, a weighted sample stands for the rest.
    """

    def __init__(self, model: Model, random: np.random.Generator, most_hands: int = len(_HANDS)) -> None:
        self._model, self._random, self._most_hands = model, random, most_hands
        self.of: dict[int, Belief] = {}  # by opponent; the weights add up to 1
        self.is_exact = True  # so far in this round
        self._round: Any = None
        self._past: Batch  # the table as it stood at the event in hand
        self._seen = self._own = 0

    def _uniform(self, seat: int) -> Belief:
        cards, known = _possible_cards(self._past.tables, seat)[0] & ~self._own, self._past.tables["known"][0, seat]
        hands = _HANDS[(_HANDS & ~cards == 0) & (_HANDS & known == known)]
        return Belief(hands, np.ones(len(hands)))

    def _not_31(self, belief: Belief) -> Belief:
        _mark_31s(self._past.tables, belief.hands, marks := np.empty(len(belief.hands), bool))
        return belief.where(~marks)

    def _thinned(self, belief: Belief, most: int) -> Belief:
        if len(belief.hands) <= most:
            return belief
        self.is_exact, share = False, belief.weights.sum() / most
        counts = np.diff((self._random.random() + np.cumsum([0, *belief.weights]) / share).astype(int))
        return Belief(belief.hands, counts * share).where(counts > 0)

    def _tables_holding(self, seat: int, hands: np.ndarray) -> Batch:
        batch = self._past.copy_of(np.zeros(len(hands), np.int64))
        deal_hands(batch.tables, seat, hands)
        return batch

    def _weighed(self, belief: Belief, seat: int, action: int, fourth: int = 0, *, avoided: bool = False) -> Belief:
        hands, weights = self._thinned(belief, self._most_hands)
        parts = (
            self._tables_holding(seat, hands[start : start + _CHUNK] | fourth) for start in range(0, len(hands), _CHUNK)
        )
        chances = np.concatenate([[], *(self._model.chances(part, action) for part in parts)])
        weights = weights * (1 - chances if avoided else chances)
        return Belief(hands, weights).where(weights > 0)

    def _after_discard(self, belief: Belief, seat: int, card: int) -> Belief:
        drawable, totals = _possible_cards(self._past.tables, seat)[1] & ~self._own, np.zeros(len(_HANDS))
        _after_exchange(*belief, drawable, 1 << card, totals)
        return self._weighed(Belief(_HANDS, totals).where(totals > 0), seat, DISCARD + card, 1 << card)

    def _after_unknown_discard(self, belief: Belief, seat: int, stand_in: int) -> Belief:
        """Each of a sample of hands draws, and throws what the model would."""
        self.is_exact, belief = False, belief.without(1 << stand_in)
        if not len(belief.hands):
            return belief
        hands = self._random.choice(belief.hands, _HANDS_TO_SIMULATE, p=belief.weights / belief.weights.sum())
        drawable = _possible_cards(self._past.tables, seat)[1] & ~self._own & ~(1 << stand_in)
        drawn = 1 << self._random.choice(cards_in(drawable), len(hands))
        fours = (hands | drawn)[hands & drawn == 0]
        batch = self._tables_holding(seat, fours)
        thrown = 1 << self._model.act_batch(batch, batch.rows) - DISCARD
        # A card that is known to be held still was not the one.
        kept, counts = np.unique(
            (fours ^ thrown)[thrown & self._past.tables["known"][0, seat] == 0], return_counts=True
        )
        return Belief(kept, counts.astype(float))

    def _after(self, belief: Belief, event: int, invented: Collection[int]) -> Belief:
        seat, action, top = map(int, unpack_event(event))
        if action == SWAP:
            self.is_exact = False  # it now knows three cards that we do not
            return self._not_31(self._uniform(seat))
        if is_discard(action):
            card = action - DISCARD
            return self._not_31(
                (self._after_unknown_discard if card in invented else self._after_discard)(belief, seat, card)
            )
        belief = self._not_31(belief) if action <= KNOCK else belief
        if action == DRAW and top in invented:
            return self._weighed(belief, seat, KNOCK, avoided=True)
        return self._weighed(belief, seat, action)

    def _begin(self, view: View, events: list[int]) -> None:
        self._round, self._seen, self.is_exact = view.round, 0, self._model.is_repeatable and self._model.is_fast
        rewind(self._past, int(unpack_event(events[0])[2]) if events else view.discard_pile[-1])
        self.of = {seat: self._uniform(seat) for seat, is_in in enumerate(view.in_game) if is_in and seat != view.seat}
        if view.rules.dealt_31 == "at_once":
            self.of = {seat: self._not_31(belief) for seat, belief in self.of.items()}

    def update(self, view: View, invented: Collection[int] = ()) -> None:
        """Catch up with a view of the seat to act. `invented` cards stand in for discards that are not known."""
        if view.phase == "call":
            self.of, self.is_exact = {}, True
            return
        events, is_new = (
            [event for event in packed_events(view) if unpack_event(event)[1] < CALL_HIGH],
            view.round != self._round,
        )
        pending = [tuple(map(int, unpack_event(event))) for event in events[0 if is_new else self._seen :]]
        own = card_set(view.hand + view.given_up)
        self._own = (
            own
            & ~card_set(top for _, _, top in pending)
            & ~card_set(action - DISCARD for _, action, _ in pending if is_discard(action))
        )
        latest = Batch.of_view(view)
        if not is_new:
            latest.tables[:] = self._past.tables
        self._past = latest
        if is_new:
            self._begin(view, events)
        for event in events[self._seen :]:
            seat, action, _ = map(int, unpack_event(event))
            if seat != view.seat:
                self.of[seat] = self._after(self.of[seat].without(self._own), event, invented)
            retrace(self._past.tables, event)
            if is_discard(action):
                self.of = {other: belief.without(1 << action - DISCARD) for other, belief in self.of.items()}
            self._revive(view.seat if action > KNOCK else seat)
        self._seen, self._own = len(events), own
        self.of = {seat: belief.without(own) for seat, belief in self.of.items()}
        self._revive(view.seat)

    def _revive(self, drawing: int) -> None:
        """Normalise. Where no hand is left, as may befall a sample, begin afresh from what is public."""
        for seat, belief in self.of.items():
            if not len(belief.hands) and seat != drawing:
                self.is_exact, belief = False, self._uniform(seat)
            self.of[seat] = Belief(belief.hands, belief.weights / belief.weights.sum())

    def card_chances(self, seat: int) -> np.ndarray:
        """That the opponent holds each card."""
        hands, weights = self.of[seat]
        return weights @ (hands[:, None] >> np.arange(CARDS) & 1)
