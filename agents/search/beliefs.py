"""Beliefs about the hidden hands: a Bayesian filter over every hand that each opponent may hold.

There are at most 24,804 hands, so the filter can be exact. At each of an opponent's moves, each hand's weight is
multiplied by the probability that the opponent would have made that move with that hand. Everything is worked out from
one seat's view.
"""

import functools
from collections.abc import Collection
from typing import Any

import numpy as np

from ...common.compilation.jit import as_int, kernel
from ...envs.game.actions import CALL_HIGH, DISCARD, DRAW, KNOCK, SWAP, is_discard, unpack_event
from ...envs.game.batch import Batch
from ...envs.game.cards import CARDS, bit, card_set, cards_in
from ...envs.game.engine import stock_is_known, stock_set
from ...envs.game.hidden import shuffled_together, whole_deck
from ...envs.game.replay import deal_again, replay_event, tables_holding
from ...envs.game.view import View, packed_events, redacted_table
from .hand_distribution import ALL_HANDS, Belief, every_hand
from .opponent_model import OpponentModel

_HANDS_TO_SIMULATE = 1500


@kernel
def possible_cards(tables: np.ndarray, seat: int) -> tuple[int, int]:
    """Return two card sets: the cards that the seat could hold, and those that it could just have drawn."""
    table = tables[0]
    placed = table.piled
    for other in range(table.players):
        if other != seat:
            placed |= table.known[other]
    if stock_is_known(table):
        placed |= stock_set(table)
    cards = whole_deck(table) & ~placed
    newest = bit(table.hands[seat, 3] & 63)
    if newest & table.known[seat]:
        return cards, newest
    return cards, shuffled_together(table, cards & ~table.known[seat], as_int(table.stock_cycles & 0xFFFF))


@functools.cache
def _unpacked(event: int) -> tuple[int, ...]:
    return tuple(map(int, unpack_event(event)))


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

    def __init__(self, model: OpponentModel, random: np.random.Generator, max_hands: int = len(ALL_HANDS)) -> None:
        self._model = model
        self._random = random
        self._max_hands = max_hands
        self.by_seat: dict[int, Belief] = {}
        self.is_exact = True
        self._round: Any = None
        self._replayed: Batch  # the round, replayed up to the event being processed
        self._events_seen = 0
        self._own_cards = 0
        self._is_low = False

    def update(self, view: View, invented: Collection[int] = ()) -> None:
        """Catch up with the events since the last call.

        If the view does not hold its round's whole history, every hand that fits the public cards is equally likely.

        Args:
            view: A view of the tracker's seat, which is to act.
            invented: Cards in the view's events that only stand in for discards that nobody remembers. They are
                no evidence, so the model supplies those discards.
        """
        if view.phase == "call":
            self.by_seat = {}
            self.is_exact = True
            return
        own = card_set(view.hand + view.given_up)
        self._is_low = view.low
        has_whole_round = len(packed_events(view)) == redacted_table(view)["event_count"][0]
        is_replayed = has_whole_round and self._replay(view, own, invented)
        if not is_replayed:
            self._round = None
            self.is_exact = False
            self.by_seat = {}
            self._replayed = Batch.of_view(view)
        self._own_cards = own
        opponents = [seat for seat, is_in in enumerate(view.in_game) if is_in and seat != view.seat]
        beliefs = {seat: self._belief(seat, view) for seat in opponents}
        self.by_seat = {seat: Belief(hands, weights / weights.sum()) for seat, (hands, weights) in beliefs.items()}

    def _replay(self, view: View, own: int, invented: Collection[int]) -> bool:
        """Apply Bayes' rule for each new event. Returns whether the events are a history that leads to the view."""
        events = [(event, *_unpacked(event)) for event in packed_events(view) if _unpacked(event)[1] < CALL_HIGH]
        latest = Batch.of_view(view)
        if view.round == self._round:
            latest.tables[:] = self._replayed.tables
        else:
            self._round = view.round
            self._events_seen = 0
            self.by_seat = {}
            self.is_exact = self._model.is_exact and self._model.is_fast
            deal_again(latest.tables, events[0][3] if events else view.discard_pile[-1])
        pending = events[self._events_seen :]
        self._replayed = latest
        self._events_seen = len(events)
        # A card that came to us by way of the pile may have been in an opponent's hand before that.
        via_pile = [action - DISCARD for _, _, action, _ in pending if is_discard(action)]
        self._own_cards = own & ~card_set(via_pile + [top for *_, top in pending])
        for event, seat, action, top in pending:
            if seat != view.seat:
                latest.tables["seat"] = seat  # a sampled history may leave out turns
                is_mid_turn = is_discard(action) and seat in self.by_seat
                belief = self.by_seat[seat].filtered(self._own_cards) if is_mid_turn else self._belief(seat, view)
                self.by_seat[seat] = self._after_event(belief, seat, action, top, invented)
            if not replay_event(latest.tables, event):
                return False
            if is_discard(action):
                discarded = 1 << (action - DISCARD)
                self.by_seat = {other: each.filtered(discarded) for other, each in self.by_seat.items()}
        return bool(latest.tables["piled"][0] == redacted_table(view)["piled"][0])

    def _belief(self, seat: int, view: View) -> Belief:
        """Return the belief so far: the prior if the seat has not moved, or if a sample of hands has died out."""
        if seat not in self.by_seat:
            return self._uniform(seat, view.rules.dealt_31 == "at_once")
        belief = self.by_seat[seat].filtered(self._own_cards)
        if len(belief.hands):
            return belief
        self.is_exact = False
        return self._uniform(seat, False)

    def _uniform(self, seat: int, drops_31s: bool) -> Belief:
        tables = self._replayed.tables
        cards = possible_cards(tables, seat)[0] & ~self._own_cards
        return every_hand(drops_31s and not self._is_low).filtered(~cards, int(tables["known"][0, seat]))

    def _after_event(self, belief: Belief, seat: int, action: int, top: int, invented: Collection[int]) -> Belief:
        if action == SWAP:
            self.is_exact = False  # the opponent now knows three cards of the widow that we do not
            return self._uniform(seat, True)
        if is_discard(action):
            drawable = possible_cards(self._replayed.tables, seat)[1] & ~self._own_cards
            card = 1 << (action - DISCARD)
            if action - DISCARD in invented:
                belief = self._after_unknown_discard(belief.filtered(card), seat, drawable & ~card)
            else:
                belief = self._reweighted(belief.after_exchange(drawable, card), action, card)
            return belief.filtered(drops_31s=not self._is_low)
        if action <= KNOCK and self._replayed.rules(0).dealt_31 == "on_turn":  # a dealt 31 is shown only now
            belief = belief.filtered(drops_31s=not self._is_low)
        if action == DRAW and top in invented:  # nobody knows which card was passed over, only that it did not knock
            return self._reweighted(belief, KNOCK, avoided=True)
        return self._reweighted(belief, action)

    def _reweighted(self, belief: Belief, action: int, fourth: int = 0, *, avoided: bool = False) -> Belief:
        """Multiply each hand's weight by the likelihood of the action or, with `avoided`, of any other.

        `fourth` is the bit of a card that was held beside each hand at that moment.
        """
        if len(belief.hands) > self._max_hands:
            self.is_exact = False
            belief = belief.resampled(self._max_hands, self._random.random())
        likelihoods = self._model.likelihoods(self._replayed, belief.hands | fourth, action)
        return Belief(belief.hands, belief.weights * (1 - likelihoods if avoided else likelihoods))

    def _after_unknown_discard(self, belief: Belief, seat: int, drawable: int) -> Belief:
        """Simulate a turn whose discard is not known: a sample of hands each draw, and discard as the model would."""
        self.is_exact = False
        if not len(belief.hands):
            return belief
        hands = self._random.choice(belief.hands, _HANDS_TO_SIMULATE, p=belief.weights / belief.weights.sum())
        drawn = 1 << self._random.choice(cards_in(drawable), len(hands))
        four_cards = (hands | drawn)[hands & drawn == 0]
        batch = tables_holding(self._replayed, four_cards)
        discards = self._model.agent.act_batch(batch, batch.rows)
        discarded = 1 << (discards - DISCARD)
        # A sample that discards a card which the opponent is known to hold still is impossible.
        is_possible = discarded & self._replayed.tables["known"][0, seat] == 0
        kept, counts = np.unique((four_cards ^ discarded)[is_possible], return_counts=True)
        return Belief(kept, counts.astype(float))

    def card_probabilities(self, seat: int) -> np.ndarray:
        """Return the probability that the opponent in `seat` holds each of the 54 cards."""
        hands, weights = self.by_seat[seat]
        return weights @ (hands[:, None] >> np.arange(CARDS) & 1)
