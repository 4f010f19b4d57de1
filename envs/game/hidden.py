"""What one seat can and cannot know: erasing the rest, and dealing it afresh.

A hidden card can only change places with one that entered the stock at the same shuffle, because
everyone can count how many cards from each shuffle each player holds.
"""

from typing import Any

import numpy as np

from ...common.compilation.intrinsics import count_bits, lowest_bit
from ...common.compilation.jit import as_int, inline, subroutine
from .cards import CARDS, NO_CARD, bit
from .engine import hand_set, holds_31, stock_is_known, stock_set
from .rng import derive, random_below
from .state import CALLING, DISCARDING, RECENT_EVENTS, ROUND_OVER, Table


@inline
def whole_deck(table: Table) -> int:
    """Return the card set of all the cards in the game."""
    return table.rules.deck


@inline
def given_up(table: Table, seat: int) -> int:
    """Return the card set that the seat left in the widow."""
    if table.swapper != seat:
        return 0
    return bit(table.widow[0]) | bit(table.widow[1]) | bit(table.widow[2])


@subroutine
def hidden_cards(table: Table, seat: int) -> int:
    """Return the set of cards whose place the seat does not know."""
    seen = hand_set(table, seat) | table.piled | given_up(table, seat)
    for other in range(table.players):
        seen |= table.known[other]
    if stock_is_known(table):
        seen |= stock_set(table)
    return whole_deck(table) & ~seen


@subroutine
def shuffled_together(table: Table, cards: int, cycle: int) -> int:
    """Return those of `cards` that were last shuffled into the stock at this stock cycle."""
    if table.stock_cycles:
        for card in range(CARDS):
            if table.shuffled_in[card] != cycle:
                cards &= ~bit(card)
    return cards


@inline
def nth_member(members: int, index: int) -> int:
    """Return the member of a bit set that has this index, counting from the lowest."""
    for _ in range(index):
        members &= members - 1
    return lowest_bit(members)


@subroutine
def refill(table: Table, places: np.ndarray, hidden: int, unplaced: int, at_random: bool) -> int:
    """Replace the hidden cards in `places` with cards from `unplaced`, and return those left over."""
    for place in range(len(places)):
        if places[place] != NO_CARD and hidden & bit(places[place]):
            choices = shuffled_together(table, unplaced, table.shuffled_in[places[place]])
            places[place] = nth_member(choices, random_below(table, count_bits(choices)) if at_random else 0)
            unplaced ^= bit(places[place])
    return unplaced


@subroutine
def _redeal(table: Table, hidden: int, at_random: bool) -> None:
    unplaced = hidden
    for other in range(table.players):
        unplaced = refill(table, table.hands[other], hidden, unplaced, at_random)
    unplaced = refill(table, table.widow[:], hidden, unplaced, at_random)
    refill(table, table.stock[: table.stock_size], hidden, unplaced, at_random)


@inline
def _public_order(table: Table, card: int, hidden: int) -> Any:
    if card == NO_CARD:
        return 1 << 20
    return CARDS + as_int(table.shuffled_in[card]) if hidden & bit(card) else as_int(card)


@subroutine
def redact(table: Table, seat: int) -> None:
    """Overwrite all that the seat cannot know, so that tables which look alike to it become identical."""
    hidden = hidden_cards(table, seat)
    for other in range(table.players):
        if other == seat:
            continue
        hand = table.hands[other]
        for end in range(3, 0, -1):
            for slot in range(end):
                if _public_order(table, hand[slot], hidden) > _public_order(table, hand[slot + 1], hidden):
                    hand[slot], hand[slot + 1] = hand[slot + 1], hand[slot]
    _redeal(table, hidden, False)
    table.stock[table.stock_size :] = NO_CARD
    table.pile[table.pile_size :] = NO_CARD
    table.recent[min(table.event_count, RECENT_EVENTS) :] = 0
    table.seed = table.stream = 0


@inline
def must_have_shown_31(table: Table, seat: int) -> bool:
    """Say whether the seat has had its moment to show a 31, so that holding one would have ended the round."""
    if table.low or table.phase in (CALLING, ROUND_OVER) or table.winner >= 0 or table.lives[seat] == 0:
        return False
    began_turn = table.turns[seat] > 0 or (table.seat == seat and table.phase <= DISCARDING)
    return began_turn or table.rules.show_31_at_once


@subroutine
def would_have_shown_31(table: Table, seat: int) -> bool:
    """Say whether the seat's hand is a 31 that would already have ended the round."""
    return must_have_shown_31(table, seat) and holds_31(table, seat)


@subroutine
def resample(table: Table, seat: int, seed: Any) -> None:
    """Deal the cards hidden from the seat at random, and give the table a new seed for all later shuffles."""
    table.seed = seed
    table.stream = derive(seed, -1)
    hidden = hidden_cards(table, seat)
    # Redeal until nobody holds a 31 that would have been shown. The tries are limited, since a four-card hand does not
    # record which three it held before the draw, so the test may never pass.
    for _ in range(1000):
        _redeal(table, hidden, True)
        possible = True
        for other in range(table.players):
            possible &= not would_have_shown_31(table, other)
        if possible:
            return
