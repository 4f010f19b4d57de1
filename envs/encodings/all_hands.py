"""The features that a critic reads: every hand, but not the order of the stock. None of it reaches a policy.

Seats are listed by place. Place 0 is the player to act, and the others who are still in follow in turn order.
"""

import numpy as np

from ...common.compilation.intrinsics import count_bits, prefetch_ahead, stack_bytes
from ...common.compilation.jit import as_int, inline, kernel, subroutine
from ..game.cards import NO_CARD, SUIT, VALUE, bit
from ..game.engine import may_knock, stock_is_known, stock_set, top_discard
from ..game.scoring import THIRTY_ONE, cards_that_beat, draw_outlook, gain, score_at, score_swapping_in, score_without
from ..game.state import NOBODY, Table
from .compact import fraction, write_levels
from .layout import Field, Layout

_TABLE = Layout(
    Field("phase", 4), Field("low", 1), Field("knocked", 1), Field("may_knock", 1), Field("turns", 5),
    Field("laps_left", 2), Field("players_in", 3), Field("rules", 7), Field("top_value", 1),
    Field("others_differ", 1, "In training: the other seats are not the learner's."),
)  # fmt: skip
_SEAT = Layout(
    Field("present", 1), Field("score", 1), Field("score_levels", 6), Field("suited", 1),
    Field("lead", 1, "Over the worst other hand."), Field("lead_levels", 6),
    Field("top", 4, "With the top discard: the gain; it is 2 or more; it makes 31; it beats the worst other hand."),
    Field("draw", 5, "With a draw: the mean gain; the chances to improve, to make 31, to tie and to beat that hand."),
    Field("knocked", 1), Field("is_done", 1, "Its last turn after a knock is over."), Field("has_played", 1),
    Field("standing", 3), Field("known", 2), Field("last_discard", 1),
)  # fmt: skip
TABLE_AT = _TABLE.offsets("TableOffsets", __name__)
SEAT_AT = _SEAT.offsets("SeatOffsets", __name__)
# Numba's cache pickles these classes by name.
TableOffsets = type(TABLE_AT)
SeatOffsets = type(SEAT_AT)
VERSION = 1


def feature_count(places: int) -> int:
    """Return the number of features for a critic with so many places."""
    return _TABLE.size + places * _SEAT.size


@subroutine
def _kept(table: Table, seat: int) -> tuple[int, int, int]:
    """Return the seat's three cards or, if it holds four, the best three that it may keep."""
    hand = table.hands[seat]
    discarded_slot = 3
    if hand[3] != NO_CARD:
        best = -1e6
        for slot in range(4):
            priority = gain(table, 0, 16 * score_without(table, seat, slot) - VALUE[hand[slot]])
            if priority > best and (hand[slot] != table.taken or table.rules.discard_taken_card):
                discarded_slot = slot
                best = priority
    return (
        as_int(hand[(discarded_slot + 1) & 3]),
        as_int(hand[(discarded_slot + 2) & 3]),
        as_int(hand[(discarded_slot + 3) & 3]),
    )


@inline
def _write_table(table: Table, out: np.ndarray) -> None:
    rules = table.rules
    turns = table.turns[table.seat]
    out[TABLE_AT.phase + min(table.phase, 3)] = 1
    out[TABLE_AT.low] = table.low
    out[TABLE_AT.knocked] = table.knocker != NOBODY
    out[TABLE_AT.may_knock] = may_knock(table)
    write_levels(out, TABLE_AT.turns, turns, (1, 2, 3, 5, 8))
    if rules.max_laps:
        write_levels(out, TABLE_AT.laps_left, turns - rules.max_laps, (-1, -2))
    write_levels(out, TABLE_AT.players_in, table.players_in, (3, 4, 6))
    start = TABLE_AT.rules
    out[start] = rules.three_of_a_kind > 0
    out[start + 1] = rules.knocker_penalty == 2
    out[start + 2] = rules.knocker_tie_is_safe
    out[start + 3] = rules.knocker_tie_is_double
    out[start + 4] = rules.knocker_on_31 == 2
    out[start + 5] = rules.jokers > 0
    out[start + 6] = rules.target_points > 0
    if table.pile_size:
        out[TABLE_AT.top_value] = fraction(VALUE[top_discard(table)], 11)


@inline
def _write_hand(table: Table, seat: int, worst_other: int, stock: int, is_done: bool, out: np.ndarray) -> None:
    a, b, c = _kept(table, seat)
    score = score_at(table, a, b, c)
    lead = gain(table, worst_other, score)
    out[SEAT_AT.score] = (score - 40) / 20
    out[SEAT_AT.lead] = fraction(lead, 20)
    write_levels(out, SEAT_AT.score_levels, 33 - score // 2 if table.low else score // 2, (17, 20, 22, 24, 26, 28))
    write_levels(out, SEAT_AT.lead_levels, lead, (-10, -4, 0, 1, 5, 11))
    out[SEAT_AT.suited] = SUIT[a] == SUIT[b] == SUIT[c]
    if is_done:
        return
    if table.pile_size and table.hands[table.seat, 3] == NO_CARD:
        with_top = score_swapping_in(table, a, b, c, top_discard(table))
        out[SEAT_AT.top] = fraction(max(gain(table, score, with_top), 0), 20)
        out[SEAT_AT.top + 1] = gain(table, score, with_top) >= 4
        out[SEAT_AT.top + 2] = with_top == THIRTY_ONE
        out[SEAT_AT.top + 3] = lead > 0 or gain(table, worst_other, with_top) > 0
    total, improving, perfect = draw_outlook(table, a, b, c, stock)
    probability = 1 / max(count_bits(stock), 1)
    tie = worst_other + (1 if table.low else -1)
    out[SEAT_AT.draw] = fraction(gain(table, score, total * probability), 10)
    out[SEAT_AT.draw + 1] = improving * probability
    out[SEAT_AT.draw + 2] = fraction(perfect * probability, 0.2)
    out[SEAT_AT.draw + 3] = count_bits(cards_that_beat(table, a, b, c, stock, tie)) * probability
    out[SEAT_AT.draw + 4] = count_bits(cards_that_beat(table, a, b, c, stock, worst_other)) * probability


@inline
def _write_public(table: Table, seat: int, out: np.ndarray) -> None:
    out[SEAT_AT.present] = 1
    out[SEAT_AT.knocked] = seat == table.knocker
    out[SEAT_AT.has_played] = table.turns[seat] > 0
    if table.rules.target_points:
        out[SEAT_AT.standing] = fraction(table.rules.target_points - table.points[seat], 200)
        out[SEAT_AT.standing + 1] = fraction(table.points[seat] - table.points[table.left[seat]], 40)
    else:
        write_levels(out, SEAT_AT.standing, table.lives[seat], (2, 3, 4))
    write_levels(out, SEAT_AT.known, count_bits(table.known[seat]), (1, 2))
    if table.last_discard[seat] != NO_CARD:
        out[SEAT_AT.last_discard] = fraction(VALUE[table.last_discard[seat]], 11)


@subroutine
def _write_all(table: Table, out: np.ndarray, order: np.ndarray) -> None:
    _write_table(table, out)
    scores = stack_bytes()
    seat = as_int(table.seat)
    is_dealt = table.hands[seat, 0] != NO_CARD
    for place in range(table.players_in):
        order[place] = seat
        if is_dealt:
            a, b, c = _kept(table, seat)
            scores[place] = score_at(table, a, b, c)
        seat = as_int(table.left[seat])

    stock = stock_set(table)
    is_done = False
    for place in range(table.players_in):
        seat = as_int(order[place])
        block = out[TABLE_AT.size + place * SEAT_AT.size :]
        is_done |= seat == table.knocker
        block[SEAT_AT.is_done] = is_done
        _write_public(table, seat, block)
        if is_dealt:
            worst_other = 0 if table.low else THIRTY_ONE
            for other in range(table.players_in):
                if other != place and gain(table, as_int(scores[other]), worst_other) > 0:
                    worst_other = as_int(scores[other])
            sees_next = place == 0 and stock_is_known(table) and table.stock_size > 0
            drawable = bit(table.stock[table.stock_size - 1]) if sees_next else stock
            _write_hand(table, seat, worst_other, drawable, is_done, block)


@kernel
def write_all_hands(tables: np.ndarray, rows: np.ndarray, features: np.ndarray, order: np.ndarray) -> None:
    """Write the features of each of the rows, and to `order` the seat in each place, or NOBODY.

    The rounds must be in play.
    """
    for index in range(len(rows)):
        prefetch_ahead(tables, rows[index])
        for column in range(features.shape[1]):
            features[index, column] = 0
        for place in range(order.shape[1]):
            order[index, place] = NOBODY
        _write_all(tables[rows[index]], features[index], order[index])
