"""The `cards` encoding: a plane of 54 numbers for each thing that a player knows about cards."""

import functools

import numpy as np

from ..cards import CARDS, NO_CARD
from ..engine import legal_actions, stock_is_known
from ..hidden import given_up
from ..jit import inline_kernel, kernel, lowest_bit
from ..state import ROUND_OVER, Table
from .base import TO_ACT, CompiledEncoding
from .layout import Field, Layout

SEAT = Layout(
    Field(
        "held",
        CARDS,
        "Cards that everyone knows the player holds: pickups, and draws from a turned-over stock.",
    ),
    Field("discarded", CARDS, "Cards that the player has discarded in this round."),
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
    return Layout(*TABLE_FIELDS, Field("seats", players, "The observer, then each seat to the left.", SEAT))


AT = cards_layout(2).offsets("CardsOffsets", __name__)
SEAT_AT = SEAT.offsets("SeatOffsets", __name__)
CardsOffsets, SeatOffsets = type(AT), type(SEAT_AT)  # Numba's cache pickles them by name


@inline_kernel
def write_set(out: np.ndarray, start: int, members: int, value: float) -> None:
    while members:
        out[start + lowest_bit(members)] = value
        members &= members - 1


@inline_kernel
def clear(out: np.ndarray) -> None:
    for index in range(len(out)):
        out[index] = 0


@inline_kernel
def write_order(out: np.ndarray, start: int, cards: np.ndarray, count: int) -> None:
    for place in range(count):
        out[start + cards[place]] = (CARDS - count + 1 + place) * (1 / CARDS)


@inline_kernel
def write_mask(table: Table, seat: int, mask: np.ndarray) -> None:
    clear(mask)
    if seat == table.seat:
        write_set(mask, 0, legal_actions(table), 1)


@inline_kernel
def _write_seat(table: Table, seat: int, out: np.ndarray, start: int) -> None:
    write_set(out, start + SEAT_AT.held, table.known[seat], 1)
    write_set(out, start + SEAT_AT.discarded, table.discarded[seat], 1)
    for level in range(3):
        out[start + SEAT_AT.lives + level] = table.lives[seat] > level
    out[start + SEAT_AT.lives + 3] = table.lives[seat] * (1 / 21)
    if table.rules.target_points:
        out[start + SEAT_AT.points] = min(table.points[seat] / table.rules.target_points, 1)
    out[start + SEAT_AT.turns] = min(table.turns[seat], 16) * (1 / 16)
    out[start + SEAT_AT.knocked] = seat == table.knocker
    out[start + SEAT_AT.swapped] = seat == table.swapper
    out[start + SEAT_AT.dealer] = seat == table.dealer
    out[start + SEAT_AT.to_act] = (seat == table.seat) & (table.phase < ROUND_OVER)


@inline_kernel
def write_cards(table: Table, seat: int, out: np.ndarray) -> None:
    """Fill a cleared row."""
    for slot in range(4):
        if table.hands[seat, slot] != NO_CARD:
            out[AT.hand + table.hands[seat, slot]] = 1
    if table.pile_size:
        out[AT.top + table.pile[table.pile_size - 1]] = 1
    write_order(out, AT.pile, table.pile, table.pile_size)
    if stock_is_known(table):
        write_order(out, AT.out_of_play, table.stock, table.stock_size)
    write_set(out, AT.out_of_play, given_up(table, seat), 1 / 108)
    if table.phase < ROUND_OVER:
        out[AT.phase + table.phase] = 1
    out[AT.low] = table.low
    out[AT.stock_size] = table.stock_size * (1 / CARDS)
    for other in range(table.players):
        distance = other - seat + (table.players if other < seat else 0)
        _write_seat(table, other, out, AT.seats + distance * SEAT_AT.size)


@kernel
def _write(tables: np.ndarray, rows: np.ndarray, seat: int, observations: np.ndarray, masks: np.ndarray) -> None:
    for index in range(len(rows)):
        table = tables[rows[index]]
        observer = table.seat if seat == TO_ACT else seat
        clear(observations[index])
        write_cards(table, observer, observations[index])
        write_mask(table, observer, masks[index])


class CardsEncoding(CompiledEncoding):
    name = "cards"
    write = _write

    def layout(self, players: int) -> Layout:
        return cards_layout(players)
