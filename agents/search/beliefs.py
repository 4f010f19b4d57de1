"""Beliefs about the hidden hands: a Bayesian filter over every hand that each opponent may hold.

There are at most 24,804 hands, so the filter can be exact. At each of an opponent's moves, each hand's weight is
multiplied by the probability that the opponent would have made that move with that hand. Everything is worked out from
one seat's view.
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
from ...envs.game.view import View, packed_events, redacted_table
from .opponent_model import OpponentModel
from .replay import deal_hands, replay_event, rewind

# Every set of three cards, in the order of `_index`.
_HANDS = np.sort([(1 << a) + (1 << b) + (1 << c) for a, b, c in itertools.combinations(range(CARDS), 3)])
_CHUNK = 1024
_HANDS_TO_SIMULATE = 1500


@kernel
def _copy_without(
    hands: np.ndarray, weights: np.ndarray, cards: int, kept: np.ndarray, kept_weights: np.ndarray
) -> int:
    """Copy the hands that hold none of `cards`, with their weights, and return how many there are."""
    count = 0
    for row in range(len(hands)):
        kept[count], kept_weights[count] = hands[row], weights[row]
        count += hands[row] & cards == 0
    return count


@kernel
def _resample(
    hands: np.ndarray, weights: np.ndarray, uniform: float, kept: np.ndarray, kept_weights: np.ndarray
) -> int:
    """Systematic resampling: pick the hands at equal steps along the running total of the weights."""
    step = 0.0
    for weight in weights:
        step += weight / (len(kept) - 1)
    count, total, passed = 0, 0.0, 0
    for row in range(len(hands)):
        total += weights[row] / step
        reached = as_int(uniform + total)
        if reached > passed:
            kept[count], kept_weights[count] = hands[row], (reached - passed) * step
            count, passed = count + 1, reached
    return count


class Belief(NamedTuple):
    """A distribution over one opponent's hand.

    Attributes:
        hands: The possible hands, each an int with one bit for each card.
        weights: Their probabilities.
    """

    hands: np.ndarray
    weights: np.ndarray

    def where(self, keep: np.ndarray) -> "Belief":
        """Return the hands, with their weights, that the mask or the indices `keep` select."""
        return Belief(self.hands[keep], self.weights[keep])

    def without(self, cards: int) -> "Belief":
        """Return the hands that hold none of the bit set `cards`. The weights are not normalised again."""
        hands, weights = np.empty_like(self.hands), np.empty_like(self.weights)
        count = _copy_without(*self, cards, hands, weights)
        return Belief(hands[:count], weights[:count])


@inline
def _index(hand: int) -> int:
    """Return a three-card set's position in `_HANDS`."""
    a, b, c = lowest_three(hand)
    return a + b * (b - 1) // 2 + c * (c - 1) * (c - 2) // 6


@kernel
def _after_exchange(hands: np.ndarray, weights: np.ndarray, drawable: int, discarded: int, totals: np.ndarray) -> None:
    """Move each hand's weight to the hands that it could become by drawing from `drawable` and then discarding.

    `totals` is indexed by the three cards kept.
    """
    for row in range(len(hands)):
        if not hands[row] & discarded:
            totals[_index(hands[row])] += weights[row] * (drawable & discarded != 0)
            continue
        cards = drawable & ~hands[row]
        while cards:
            totals[_index(hands[row] ^ discarded | bit(lowest_bit(cards)))] += weights[row]
            cards &= cards - 1


@kernel
def _mark_31s(tables: np.ndarray, hands: np.ndarray, marks: np.ndarray) -> None:
    for row in range(len(hands)):
        a, b, c = lowest_three(hands[row])
        marks[row] = not tables[0].low and score_at(tables[0], a, b, c) == THIRTY_ONE


@kernel
def _possible_cards(tables: np.ndarray, seat: int) -> tuple[int, int]:
    """Return two card sets: the cards that the seat could hold, and those that it could just have drawn."""
    table, placed = tables[0], tables[0].piled
    for other in range(table.players):
        placed |= table.known[other] * (other != seat)
    for depth in range(table.stock_size * stock_is_known(table)):
        placed |= bit(table.stock[depth])
    cards, newest = whole_deck(table) & ~placed, bit(table.hands[seat, 3] & 63)
    if newest & table.known[seat]:
        return cards, newest
    return cards, shuffled_together(table, cards & ~table.known[seat], as_int(table.stock_cycles & 0xFFFF))


class BeliefTracker:
    """One seat's beliefs about its opponents' hands, during one match.

    Args:
        model: How the opponents are assumed to choose.
        random: The generator for any sampling.
        max_hands: Beyond this many hands, a weighted sample stands for the rest, as in a particle filter.

    Attributes:
        by_seat: A `Belief` for each opponent who is still in.
        is_exact: Whether nothing has been sampled or estimated so far in this round.
    """

    def __init__(self, model: OpponentModel, random: np.random.Generator, max_hands: int = len(_HANDS)) -> None:
        self._model, self._random, self._max_hands = model, random, max_hands
        self.by_seat: dict[int, Belief] = {}
        self.is_exact = True
        self._round: Any = None
        self._replayed: Batch  # the round, replayed up to the event being processed
        self._events_seen = self._own_cards = 0

    def _uniform(self, seat: int) -> Belief:
        cards, known = (
            _possible_cards(self._replayed.tables, seat)[0] & ~self._own_cards,
            self._replayed.tables["known"][0, seat],
        )
        hands = _HANDS[(_HANDS & ~cards == 0) & (_HANDS & known == known)]
        return Belief(hands, np.ones(len(hands)))

    def _without_31s(self, belief: Belief) -> Belief:
        _mark_31s(self._replayed.tables, belief.hands, marks := np.empty(len(belief.hands), bool))
        return belief.where(~marks)

    def _resampled(self, belief: Belief, most: int) -> Belief:
        if len(belief.hands) <= most:
            return belief
        self.is_exact, hands, weights = False, np.empty(most + 1, np.int64), np.empty(most + 1)
        count = _resample(*belief, self._random.random(), hands, weights)
        return Belief(hands[:count], weights[:count])

    def _tables_holding(self, seat: int, hands: np.ndarray) -> Batch:
        batch = self._replayed.copy_of(np.zeros(len(hands), np.int64))
        deal_hands(batch.tables, seat, hands)
        return batch

    def _reweighted(self, belief: Belief, seat: int, action: int, fourth: int = 0, *, avoided: bool = False) -> Belief:
        """Multiply each hand's weight by the likelihood of the action or, with `avoided`, of any other.

        `fourth` is the card set of a card that was held beside each hand at that moment.
        """
        hands, weights = self._resampled(belief, self._max_hands)
        parts = (
            self._tables_holding(seat, hands[start : start + _CHUNK] | fourth) for start in range(0, len(hands), _CHUNK)
        )
        likelihoods = np.concatenate([[], *(self._model.likelihoods(part, action) for part in parts)])
        weights = weights * (1 - likelihoods if avoided else likelihoods)
        return Belief(hands, weights).where(weights > 0)

    def _after_discard(self, belief: Belief, seat: int, card: int) -> Belief:
        drawable, totals = _possible_cards(self._replayed.tables, seat)[1] & ~self._own_cards, np.zeros(len(_HANDS))
        _after_exchange(*belief, drawable, 1 << card, totals)
        return self._reweighted(
            Belief(_HANDS, totals).where(np.flatnonzero(totals > 0)), seat, DISCARD + card, 1 << card
        )

    def _after_unknown_discard(self, belief: Belief, seat: int, stand_in: int) -> Belief:
        """Simulate a turn whose discard is not known: a sample of hands each draw, and discard as the model would."""
        self.is_exact, belief = False, belief.without(1 << stand_in)
        if not len(belief.hands):
            return belief
        hands = self._random.choice(belief.hands, _HANDS_TO_SIMULATE, p=belief.weights / belief.weights.sum())
        drawable = _possible_cards(self._replayed.tables, seat)[1] & ~self._own_cards & ~(1 << stand_in)
        drawn = 1 << self._random.choice(cards_in(drawable), len(hands))
        four_card_hands = (hands | drawn)[hands & drawn == 0]
        batch = self._tables_holding(seat, four_card_hands)
        discarded = 1 << self._model.agent.act_batch(batch, batch.rows) - DISCARD
        # A sample that discards a card which the opponent is known to hold still is impossible.
        kept, counts = np.unique(
            (four_card_hands ^ discarded)[discarded & self._replayed.tables["known"][0, seat] == 0], return_counts=True
        )
        return Belief(kept, counts.astype(float))

    def _after_event(self, belief: Belief, event: int, invented: Collection[int]) -> Belief:
        seat, action, top = map(int, unpack_event(event))
        if action == SWAP:
            self.is_exact = False  # the opponent now knows three cards of the widow that we do not
            return self._without_31s(self._uniform(seat))
        if is_discard(action):
            card = action - DISCARD
            return self._without_31s(
                (self._after_unknown_discard if card in invented else self._after_discard)(belief, seat, card)
            )
        belief = self._without_31s(belief) if action <= KNOCK else belief
        if action == DRAW and top in invented:
            return self._reweighted(belief, seat, KNOCK, avoided=True)
        return self._reweighted(belief, seat, action)

    def _start_round(self, view: View, events: list[int]) -> None:
        self._round, self._events_seen, self.is_exact = view.round, 0, self._model.is_exact and self._model.is_fast
        rewind(self._replayed, int(unpack_event(events[0])[2]) if events else view.discard_pile[-1])
        self._assume_uniform(view)

    def _assume_uniform(self, view: View) -> None:
        self.by_seat = {
            seat: self._uniform(seat) for seat, is_in in enumerate(view.in_game) if is_in and seat != view.seat
        }
        if view.rules.dealt_31 == "at_once":
            self.by_seat = {seat: self._without_31s(belief) for seat, belief in self.by_seat.items()}

    def update(self, view: View, invented: Collection[int] = ()) -> None:
        """Catch up with the events since the last call.

        If the view does not hold its round's whole history, every hand that fits the public cards is equally likely.

        Args:
            view: A view of the tracker's seat, which is to act.
            invented: Cards in the view's events that only stand in for discards that nobody remembers. They are
                no evidence, so the model supplies those discards.
        """
        if view.phase == "call":
            self.by_seat, self.is_exact = {}, True
            return
        if len(packed_events(view)) != redacted_table(view)["event_count"][0] or not self._replay(view, invented):
            self._round, self.is_exact, self._replayed = None, False, Batch.of_view(view)
            self._own_cards = card_set(view.hand + view.given_up)
            self._assume_uniform(view)
        self._rule_out(self._own_cards)
        self._normalise(view.seat)

    def _replay(self, view: View, invented: Collection[int]) -> bool:
        """Apply Bayes' rule for each new event. Returns whether the events are a history that leads to the view."""
        events = [event for event in packed_events(view) if unpack_event(event)[1] < CALL_HIGH]
        is_new, own = view.round != self._round, card_set(view.hand + view.given_up)
        pending = [(event, *map(int, unpack_event(event))) for event in events[0 if is_new else self._events_seen :]]
        # A card that came to us by way of the pile may have been in an opponent's hand before that.
        via_pile = [top for *_, top in pending] + [
            action - DISCARD for _, _, action, _ in pending if is_discard(action)
        ]
        self._own_cards, latest = own & ~card_set(via_pile), Batch.of_view(view)
        if not is_new:
            latest.tables[:] = self._replayed.tables
        self._replayed = latest
        if is_new:
            self._start_round(view, events)
        for event, seat, action, _ in pending:
            if seat != view.seat:
                self.by_seat[seat] = self._after_event(self.by_seat[seat].without(self._own_cards), event, invented)
            if not replay_event(self._replayed.tables, event):
                return False
            if is_discard(action):
                self._rule_out(1 << action - DISCARD)
            self._normalise(view.seat if action > KNOCK else seat)
        self._events_seen, self._own_cards = len(events), own
        return bool(self._replayed.tables["piled"][0] == redacted_table(view)["piled"][0])

    def _rule_out(self, cards: int) -> None:
        self.by_seat = {seat: belief.without(cards) for seat, belief in self.by_seat.items()}

    def _normalise(self, drawing: int) -> None:
        """Normalise the weights. If no hand is left, as can happen to a sample, start again from a uniform belief.

        The seat `drawing` is in mid-turn, and is left until its discard.
        """
        for seat, belief in self.by_seat.items():
            if not len(belief.hands) and seat != drawing:
                self.is_exact, belief = False, self._uniform(seat)
            self.by_seat[seat] = Belief(belief.hands, belief.weights / belief.weights.sum())

    def card_probabilities(self, seat: int) -> np.ndarray:
        """Return the probability that the opponent in `seat` holds each of the 54 cards."""
        hands, weights = self.by_seat[seat]
        return weights @ (hands[:, None] >> np.arange(CARDS) & 1)
