"""Further features for a critic: which cards lie where. None of it reaches a policy.

A *plane* counts the cards of one set by suit and by value. The suits are in the order that `compact` gives them for the
player to act, so they match that player's observation. Jokers are left out.
"""

from typing import Any

import numpy as np

from ...common.compilation.intrinsics import count_bits
from ...common.compilation.jit import as_int, inline, kernel, subroutine
from ..game.cards import NO_CARD, bit, ranks_in_suit
from ..game.engine import hand_set, stock_set, top_discard
from ..game.state import Table
from .symmetry import Four, suit_order

# Sets of ranks, with the ace as the highest bit: the ace, the ten-valued cards, 9, 7 and 8, and the rest.
_VALUE_GROUPS: Any = np.array([0x1000, 0x0F00, 0x0080, 0x0060, 0x001F])
_PLANE = 4 * len(_VALUE_GROUPS)
_TABLE_PLANES = 3  # the top discard, the pile and the stock
_SEAT_PLANES = 3  # its hand, the cards that it is known to hold, and those that it has discarded


def card_feature_count(places: int) -> int:
    """Return the number of features for a critic with so many places."""
    return (_TABLE_PLANES + places * _SEAT_PLANES) * _PLANE


@subroutine
def _write_plane(cards: int, suits: Four, plane: int, out: np.ndarray) -> None:
    column = plane * _PLANE
    for suit in suits:
        ranks = ranks_in_suit(cards, suit)
        for group in range(len(_VALUE_GROUPS)):
            out[column] = count_bits(ranks & _VALUE_GROUPS[group])
            column += 1


@inline
def _write_planes(table: Table, out: np.ndarray) -> None:
    seat = as_int(table.seat)
    suits = suit_order(table, seat, hand_set(table, seat))
    top = bit(top_discard(table)) if table.pile_size else 0
    _write_plane(top, suits, 0, out)
    _write_plane(table.piled, suits, 1, out)
    _write_plane(stock_set(table), suits, 2, out)

    for place in range(table.players_in):
        first = _TABLE_PLANES + place * _SEAT_PLANES
        _write_plane(hand_set(table, seat), suits, first, out)
        _write_plane(table.known[seat], suits, first + 1, out)
        _write_plane(table.discarded[seat], suits, first + 2, out)
        seat = as_int(table.left[seat])


@kernel
def write_card_counts(tables: np.ndarray, rows: np.ndarray, features: np.ndarray, start: int) -> None:
    """Write the planes of each of the rows, from the column `start` of `features`, which must hold zeros."""
    for index in range(len(rows)):
        table = tables[rows[index]]
        if table.hands[table.seat, 0] != NO_CARD:  # a call comes before the deal
            _write_planes(table, features[index, start:])
