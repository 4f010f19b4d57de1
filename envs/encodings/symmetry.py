"""Orders suits and cards by what they mean to a player, so that the names of the suits do not matter."""

from typing import Any

import numpy as np

from ...common.compilation.jit import as_int, inline
from ..game.cards import JOKER, NO_CARD, RANK, SUIT, bit, ranks_in_suit
from ..game.engine import top_discard
from ..game.scoring import VALUE_SUM
from ..game.state import Table

Four = tuple[Any, Any, Any, Any]


@inline
def _descending(a: int, b: int, c: int, d: int) -> Four:
    a, b = max(a, b), min(a, b)
    c, d = max(c, d), min(c, d)
    a, c = max(a, c), min(a, c)
    b, d = max(b, d), min(b, d)
    return a, max(b, c), min(b, c), d


@inline
def _suit_key(hand: int, top: int, wanted: int, piled: int, suit: int) -> Any:
    """Return a sort key for a suit: the own cards' strength, then public cards to break ties, then its number."""
    own = ranks_in_suit(hand, suit)
    key = as_int(VALUE_SUM[own]) << 13 | own
    key = key << 1 | (ranks_in_suit(top, suit) != 0)
    key = key << 13 | ranks_in_suit(wanted, suit)
    return (key << 13 | ranks_in_suit(piled, suit)) << 2 | suit


@inline
def suit_order(table: Table, seat: int, hand: int) -> Four:
    """Return the four suits, the seat's strongest first. `hand` is the seat's card set."""
    top = bit(top_discard(table)) if table.pile_size else 0
    wanted = table.known[table.left[seat]]
    piled = table.piled
    a, b, c, d = _descending(
        _suit_key(hand, top, wanted, piled, 0),
        _suit_key(hand, top, wanted, piled, 1),
        _suit_key(hand, top, wanted, piled, 2),
        _suit_key(hand, top, wanted, piled, 3),
    )
    return a & 3, b & 3, c & 3, d & 3


@inline
def _card_key(card: int, suits: Four) -> Any:
    if card == NO_CARD:
        return NO_CARD
    suit = SUIT[card]
    strength = 4 * (card >= JOKER) + 3 * (suit == suits[0]) + 2 * (suit == suits[1]) + (suit == suits[2])
    return strength << 12 | RANK[card] << 8 | card


@inline
def sorted_hand(table: Table, seat: int, suits: Four) -> Four:
    """Return the hand's four slots in canonical order: jokers, then by suit and falling rank, then NO_CARD."""
    hands = table.hands
    a, b, c, d = _descending(
        _card_key(hands[seat, 0], suits),
        _card_key(hands[seat, 1], suits),
        _card_key(hands[seat, 2], suits),
        _card_key(hands[seat, 3], suits),
    )
    # The low byte, read as signed, is the card or NO_CARD.
    return as_int(np.int8(a)), as_int(np.int8(b)), as_int(np.int8(c)), as_int(np.int8(d))
