"""The `cards` encoding: a plane of 54 numbers, one for each card, for each thing that a player knows about cards."""

import functools

import numpy as np

from ...common.compilation.intrinsics import bit_spreader, prefetch_ahead
from ...common.compilation.jit import inline, kernel
from ..game.actions import ACTIONS
from ..game.cards import CARDS, bit
from ..game.engine import hand_set, legal_actions, stock_is_known, top_discard
from ..game.state import ROUND_OVER, Table
from .base import TO_ACT, CompiledEncoding
from .layout import Field, Layout

SEAT = Layout(
    Field(
        "cards", CARDS, "1 for a card known to be held (a pickup, or from a turned-over stock), -1 for one discarded."
    ),
    Field("lives", 4, "Lives, counting the county: at least 1, 2 and 3, then the count over 21."),
    Field("points", 1, "Points over the target, at most 1."),
    Field("turns", 1, "Turns taken in this round over 16, at most 1."),
    Field("knocked", 1, "The player has knocked."),
    Field("swapped", 1, "The player swapped for the widow."),
    Field("dealer", 1, "The player deals."),
    Field("to_act", 1, "The player is to act."),
)
TABLE_FIELDS = (
    Field("hand", CARDS, "The own hand."),
    Field("top", CARDS, "The top discard."),
    Field("pile", CARDS, "The discard pile in order: 1 for its top card, 1/54 less for each card further down."),
    Field(
        "out_of_play",
        CARDS,
        "A turned-over stock in order, as for the pile. The widow given up counts 1/108.",
    ),
    Field("phase", 4, "Start of a turn, discard, widow choice, high-low call."),
    Field("low", 1, "This is a low round."),
    Field("stock_size", 1, "Cards in the stock over 54."),
)


@functools.cache
def cards_layout(players: int) -> Layout:
    """Return the layout of `cards` at a table of this size."""
    return Layout(*TABLE_FIELDS, Field("seats", players, "The observer, then each seat to the left.", SEAT))


AT = cards_layout(2).offsets("CardsOffsets", __name__)
SEAT_AT = SEAT.offsets("SeatOffsets", __name__)
# Numba's cache pickles these classes by name.
CardsOffsets = type(AT)
SeatOffsets = type(SEAT_AT)


_write_plane = bit_spreader(CARDS)
_write_actions = bit_spreader(ACTIONS)
_write_four = bit_spreader(4)


@inline
def clear(out: np.ndarray) -> None:
    """Set an array to zero."""
    for index in range(len(out)):
        out[index] = 0


@inline
def write_order(out: np.ndarray, start: int, cards: np.ndarray, count: int) -> None:
    """Write a plane for a stack of `count` cards: 1 for its top card, and 1/54 less for each further down."""
    _write_plane(out, start, 0, 0)
    for place in range(count):
        out[start + cards[place]] = (CARDS - count + 1 + place) * (1 / CARDS)


@inline
def write_mask(table: Table, seat: int, mask: np.ndarray) -> None:
    """Write the seat's mask over the game's action ids. It is empty unless the seat is to act."""
    _write_actions(mask, 0, legal_actions(table) if seat == table.seat else 0, 0)


@inline
def _write_seat(table: Table, seat: int, out: np.ndarray, start: int) -> None:
    _write_plane(out, start + SEAT_AT.cards, table.known[seat], table.discarded[seat])
    _write_four(out, start + SEAT_AT.lives, bit(min(table.lives[seat], 3)) - 1, 0)
    rest = out[start + SEAT_AT.lives :]  # indexing a slice by constants avoids Numba's negative-index checks
    rest[3] = table.lives[seat] * (1 / 21)
    target = table.rules.target_points
    rest[SEAT_AT.points - SEAT_AT.lives] = min(table.points[seat] / target, 1) if target else 0
    rest[SEAT_AT.turns - SEAT_AT.lives] = min(table.turns[seat], 16) * (1 / 16)
    # The four flags knocked, swapped, dealer and to_act are written together, from one bit each.
    flags = (seat == table.knocker) | (seat == table.swapper) << 1 | (seat == table.dealer) << 2
    _write_four(out, start + SEAT_AT.knocked, flags | ((seat == table.seat) & (table.phase < ROUND_OVER)) << 3, 0)


@inline
def write_cards(table: Table, seat: int, out: np.ndarray) -> None:
    """Write every number of the `cards` fields once, so that the row needs no clearing first."""
    _write_plane(out, AT.hand, hand_set(table, seat), 0)
    _write_plane(out, AT.top, bit(top_discard(table)) if table.pile_size else 0, 0)
    write_order(out, AT.pile, table.pile, table.pile_size)
    write_order(out, AT.out_of_play, table.stock, table.stock_size if stock_is_known(table) else 0)
    if table.swapper == seat:
        for card in table.widow:
            out[AT.out_of_play + card] = 1 / 108
    _write_four(out, AT.phase, bit(table.phase), 0)
    out[AT.low] = table.low
    out[AT.stock_size] = table.stock_size * (1 / CARDS)
    for distance in range(table.players):
        other = seat + distance - (table.players if seat + distance >= table.players else 0)
        _write_seat(table, other, out, AT.seats + distance * SEAT_AT.size)


@kernel
def _write(tables: np.ndarray, rows: np.ndarray, seat: int, observations: np.ndarray, masks: np.ndarray) -> None:
    for index in range(len(rows)):
        prefetch_ahead(tables, rows[index])
        table = tables[rows[index]]
        observer = table.seat if seat == TO_ACT else seat
        write_cards(table, observer, observations[index])
        write_mask(table, observer, masks[index])


class CardsEncoding(CompiledEncoding):
    """Card planes and each seat's standing, with the game's own 61 actions."""

    name = "cards"
    write = _write

    def layout(self, players: int) -> Layout:
        return cards_layout(players)
