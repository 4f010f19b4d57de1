"""The `compact` encoding: suit-symmetric features of one size for every table, and 11 actions."""

from typing import Any

import numpy as np

from ...common.compilation.intrinsics import count_bits, prefetch_ahead
from ...common.compilation.jit import as_int, inline, kernel
from ..game.actions import DISCARD, KEEP, KNOCK
from ..game.cards import JOKER, NO_CARD, RANK, SUIT, VALUE, bit, ranks_in_suit
from ..game.engine import hand_set, legal_actions, stock_is_known, top_discard
from ..game.hidden import hidden_cards, shuffled_together
from ..game.scoring import THIRTY_ONE, VALUE_MAX, VALUE_SUM, draw_outlook, gain, score_at, score_swapping_in
from ..game.state import DISCARDING, NOBODY, ROUND_OVER, Table
from .base import TO_ACT, CompiledEncoding
from .cards import clear
from .compact_layout import AT, COMPACT, LOWEST_LEVEL, NEIGHBOUR_AT, OPPONENT_AT, SLOT_AT, SUIT_AT
from .layout import Layout
from .symmetry import Four, sorted_hand, suit_order

COMPACT_ACTIONS = 11  # draw, take, knock, discard slot 0 to 3, keep, swap, call high, call low
_KEEP = DISCARD + 4

_TURN_LEVELS = (1, 2, 3, 4, 5, 6, 8, 12)
_GAIN_LEVELS = (1, 2, 4, 7)
_PLAYER_LEVELS = (3, 4, 5, 7)
_TENS = 0b1111 << 8
_SEVEN_TO_NINE = 0b111 << 5


@inline
def fraction(value: float, whole: float) -> Any:
    """Return `value / whole` as a float32, clipped to the range from -1 to 1."""
    return min(max(np.float32(value) * np.float32(1 / whole), np.float32(-1)), np.float32(1))


@inline
def write_levels(out: np.ndarray, start: int, value: float, levels: tuple[int, ...]) -> None:
    """Write a thermometer code: for each of the levels, whether `value` has reached it."""
    for index in range(len(levels)):
        out[start + index] = value >= levels[index]


@inline
def _feeds(card: int, held: int) -> Any:
    """Return how much the card would be worth with the `held` cards of its suit, over 31, or 0 if there are none."""
    total = VALUE_SUM[ranks_in_suit(held, SUIT[card])]
    return fraction((total + VALUE[card]) * (total > 0), 31)


@inline
def _write_slots(table: Table, seat: int, hand: Four, suits: Four, out: np.ndarray) -> None:
    next_seat = table.left[seat]
    refused = table.discarded[next_seat] | table.passed[next_seat]
    held = 3 if hand[3] == NO_CARD else 4
    ranks = paired = 0
    for slot in range(held):
        paired |= ranks & bit(RANK[hand[slot]])
        ranks |= bit(RANK[hand[slot]])
    if table.low or not table.rules.three_of_a_kind:
        ranks = paired = 0
    if held == 3 and table.pile_size:
        out[AT.top_pairs] = ranks >> RANK[top_discard(table)] & 1
    for slot in range(held):
        card = hand[slot]
        start = AT.slots + slot * SLOT_AT.size
        out[start + SLOT_AT.value] = fraction(VALUE[card], 11)
        out[start + SLOT_AT.suit] = SUIT[card] == suits[0]
        out[start + SLOT_AT.suit + 1] = SUIT[card] == suits[1]
        out[start + SLOT_AT.paired] = paired >> RANK[card] & 1
        out[start + SLOT_AT.public] = table.known[seat] >> card & 1
        if card >= JOKER:
            out[start + SLOT_AT.joker] = 1
        else:
            out[start + SLOT_AT.feeds] = _feeds(card, table.known[next_seat])
            out[start + SLOT_AT.refused] = fraction(VALUE_MAX[ranks_in_suit(refused, SUIT[card])], 11)


@inline
def _write_discards(table: Table, hand: Four, legal: int, hidden: int, out: np.ndarray) -> int:
    """Write the features of each discard, and return the score after the best one."""
    a, b, c, d = hand
    scores = (
        score_at(table, b, c, d),
        score_at(table, a, c, d),
        score_at(table, a, b, d),
        score_at(table, a, b, c),
    )
    totals = (
        draw_outlook(table, b, c, d, hidden)[0],
        draw_outlook(table, a, c, d, hidden)[0],
        draw_outlook(table, a, b, d, hidden)[0],
        draw_outlook(table, a, b, c, hidden)[0],
    )
    sign = -1 if table.low else 1
    probability = 1 / max(count_bits(hidden), 1)
    best = best_total = -(1 << 20)
    for slot in range(4):
        is_legal = legal >> (DISCARD + hand[slot]) & 1
        best = max(best, sign * scores[slot] if is_legal else best)
        best_total = max(best_total, sign * totals[slot] if is_legal else best_total)
    out[AT.draw_gain] = fraction(best_total * probability - best, 10)
    for slot in range(4):
        start = AT.slots + slot * SLOT_AT.size
        out[start + SLOT_AT.best] = sign * scores[slot] == best
        out[start + SLOT_AT.cost] = fraction(best - sign * scores[slot], 20)
        out[start + SLOT_AT.later_cost] = fraction((best_total - sign * totals[slot]) * probability, 4)
    return sign * best


@inline
def _write_prospects(table: Table, seat: int, hand: Four, hidden: int, out: np.ndarray) -> int:
    """Write the features of taking and of drawing, and return the present score."""
    a, b, c, _ = hand
    score = score_at(table, a, b, c)
    if stock_is_known(table):
        drawable = bit(table.stock[table.stock_size - 1]) if table.stock_size else 0
    else:
        drawable = shuffled_together(table, hidden, table.stock_cycles & 0xFFFF)
    draw_gain = 0.0
    if drawable:
        total, improving, perfect = draw_outlook(table, a, b, c, drawable)
        probability = 1 / count_bits(drawable)
        draw_gain = gain(table, score, total * probability)
        out[AT.draw_gain] = fraction(draw_gain, 10)
        out[AT.draw_improves] = improving * probability
        out[AT.draw_makes_31] = fraction(perfect * probability, 0.2)
    if table.pile_size:
        top = top_discard(table)
        top_score = score_swapping_in(table, a, b, c, top)
        top_gain = gain(table, score, top_score)
        out[AT.top_score] = fraction(top_score, THIRTY_ONE)
        out[AT.top_gain] = fraction(top_gain, 20)
        write_levels(out, AT.top_gain_levels, top_gain / 2, _GAIN_LEVELS)
        out[AT.top_makes_31] = top_score == THIRTY_ONE and not table.low
        out[AT.top_over_draw] = fraction(top_gain - draw_gain, 10)
        out[AT.top_joker] = top >= JOKER
        if top < JOKER:
            out[AT.top_feeds] = _feeds(top, table.known[table.left[seat]])
    return score


@inline
def _write_suits(table: Table, held: int, hidden: int, suits: Four, out: np.ndarray) -> None:
    top = bit(top_discard(table)) if table.pile_size else 0
    for place in range(4):
        suit = suits[place]
        start = AT.suits + place * SUIT_AT.size
        unseen = ranks_in_suit(hidden, suit)
        out[start + SUIT_AT.total] = fraction(VALUE_SUM[ranks_in_suit(held, suit)], 31)
        out[start + SUIT_AT.top] = fraction(VALUE_MAX[ranks_in_suit(top, suit)], 11)
        out[start + SUIT_AT.unseen] = unseen >> 12
        out[start + SUIT_AT.unseen + 1] = fraction(count_bits(unseen & _TENS), 4)
        out[start + SUIT_AT.unseen + 2] = fraction(count_bits(unseen & _SEVEN_TO_NINE), 3)


@inline
def write_neighbour(table: Table, other: int, suits: Four, out: np.ndarray, start: int) -> None:
    """Write what everyone has seen another seat take, discard and pass over, by suit."""
    out[start + NEIGHBOUR_AT.swapped] = other == table.swapper
    out[start + NEIGHBOUR_AT.has_played] = table.turns[other] > 0
    known = table.known[other]
    discarded = table.discarded[other]
    passed = table.passed[other]
    if not known | passed:
        return
    upgraded = 0
    for place in range(4):
        held = VALUE_SUM[ranks_in_suit(known, suits[place])]
        highest = VALUE_MAX[ranks_in_suit(discarded, suits[place])]
        upgraded = max(upgraded, highest * (held > 0))
        out[start + NEIGHBOUR_AT.held + place] = fraction(held, 21)
        out[start + NEIGHBOUR_AT.discarded + place] = fraction(highest, 11)
        out[start + NEIGHBOUR_AT.passed + place] = fraction(VALUE_MAX[ranks_in_suit(passed, suits[place])], 11)
    out[start + NEIGHBOUR_AT.held_count] = count_bits(known) >= 1
    out[start + NEIGHBOUR_AT.held_count + 1] = count_bits(known) >= 2
    out[start + NEIGHBOUR_AT.upgraded] = fraction(upgraded, 11)
    if table.last_discard[other] != NO_CARD:
        out[start + NEIGHBOUR_AT.last_discard] = fraction(VALUE[table.last_discard[other]], 11)


@inline
def _known_score(known: int) -> int:
    best = 0
    for suit in range(4):
        best = max(best, VALUE_SUM[ranks_in_suit(known, suit)])
    return best + 11 * count_bits(known >> JOKER)


@inline
def _write_opponents(table: Table, seat: int, suits: Four, out: np.ndarray) -> None:
    count = table.players_in - (table.lives[seat] > 0)
    all_lives = as_int(table.lives[seat])
    best_points = 0
    other = seat
    for place in range(count):
        other = table.left[other]
        start = AT.opponents + place * OPPONENT_AT.size
        all_lives += table.lives[other]
        best_points = max(best_points, table.points[other])
        if table.rules.target_points:
            out[start + OPPONENT_AT.lives] = fraction(table.points[other] - table.points[seat], 40)
        else:
            out[start + OPPONENT_AT.lives] = fraction(table.lives[other], 4)
            out[start + OPPONENT_AT.last_life] = table.lives[other] == 1
        out[start + OPPONENT_AT.known_score] = fraction(_known_score(table.known[other]), 31)
        if other == table.knocker:
            out[start + OPPONENT_AT.knocked] = 1
            out[AT.to_follow] = place > 0
            out[AT.to_follow + 1] = fraction(place, 8)
        if other == table.left[table.dealer]:
            out[AT.position] = (count - place) / count
        if place < 2 or place == count - 1:
            write_neighbour(table, other, suits, out, AT.neighbours + min(place, 2) * NEIGHBOUR_AT.size)
    if table.rules.target_points:
        lacking = table.rules.target_points - max(best_points, table.points[seat])
        out[AT.points] = 1
        out[AT.points + 1] = fraction(table.points[seat] - best_points, 40)
        out[AT.points + 2] = fraction(lacking, 200)
    else:
        write_levels(out, AT.lives, table.lives[seat], (2, 3, 4))
        out[AT.lives + 3] = table.lives[seat] / all_lives


@inline
def _write_situation(table: Table, seat: int, legal: int, out: np.ndarray) -> None:
    if table.phase < ROUND_OVER:
        out[AT.phase + table.phase] = 1
    out[AT.low] = table.low
    write_levels(out, AT.turn_levels, table.turns[seat], _TURN_LEVELS)
    out[AT.last_lap] = table.turns[seat] + 1 == table.rules.max_laps
    out[AT.stock_size] = fraction(table.stock_size, 54)
    out[AT.stock_known] = stock_is_known(table)
    out[AT.may_knock] = (legal >> KNOCK & 1) * (table.knocker == NOBODY)
    out[AT.knocked] = table.knocker != NOBODY
    write_levels(out, AT.players_in, table.players_in, _PLAYER_LEVELS)
    out[AT.players_in + 4] = fraction(table.players_in, 9)
    out[AT.rules] = table.rules.three_of_a_kind > 0
    out[AT.rules + 1] = table.rules.knocker_penalty == 2
    out[AT.rules + 2] = table.rules.knocker_tie_is_safe
    out[AT.rules + 3] = fraction(table.rules.jokers, 2)
    out[AT.rules + 4] = table.rules.widow


@inline
def write_compact(table: Table, seat: int, out: np.ndarray, mask: np.ndarray) -> tuple[Four, Four, int]:
    """Write the observation into a cleared row, and the mask.

    Returns the order of the suits, the sorted hand and the set of hidden cards, for encodings that add to this one.
    """
    legal = legal_actions(table) if seat == table.seat else 0
    held = hand_set(table, seat)
    hidden = hidden_cards(table, seat)
    suits = suit_order(table, seat, held)
    hand = sorted_hand(table, seat, suits)
    _write_situation(table, seat, legal, out)
    _write_suits(table, held, hidden, suits, out)
    _write_opponents(table, seat, suits, out)
    if held:
        _write_slots(table, seat, hand, suits, out)
        if hand[3] == NO_CARD:
            score = _write_prospects(table, seat, hand, hidden, out)
        else:
            score = _write_discards(table, hand, legal, hidden, out)
        out[AT.score] = fraction(score, THIRTY_ONE)
        strength = np.int32(33 - score // 2 if table.low else score // 2)
        for level in range(18):
            out[AT.score_levels + level] = strength >= LOWEST_LEVEL + level
    for action in range(DISCARD):
        mask[action] = legal >> action & 1
    for slot in range(4):
        mask[DISCARD + slot] = (table.phase == DISCARDING) & (legal >> (DISCARD + hand[slot]) & 1)
        mask[_KEEP + slot] = legal >> (KEEP + slot) & 1
    return suits, hand, hidden


@kernel
def _write(tables: np.ndarray, rows: np.ndarray, seat: int, observations: np.ndarray, masks: np.ndarray) -> None:
    for index in range(len(rows)):
        prefetch_ahead(tables, rows[index])
        table = tables[rows[index]]
        clear(observations[index])
        write_compact(table, table.seat if seat == TO_ACT else seat, observations[index], masks[index])


@kernel
def _decode(tables: np.ndarray, rows: np.ndarray, actions: np.ndarray, ids: np.ndarray) -> None:
    for index in range(len(rows)):
        prefetch_ahead(tables, rows[index])
        table = tables[rows[index]]
        action = actions[index]
        if 0 <= action < DISCARD:
            ids[index] = action
        elif DISCARD <= action < _KEEP and table.phase == DISCARDING:
            suits = suit_order(table, table.seat, hand_set(table, table.seat))
            ids[index] = DISCARD + sorted_hand(table, table.seat, suits)[action - DISCARD]
        else:
            ids[index] = KEEP + action - _KEEP if _KEEP <= action < COMPACT_ACTIONS else -1


class CompactEncoding(CompiledEncoding):
    """Hand-made features. Its discard actions name a slot of the sorted hand, not a card."""

    name = "compact"
    actions = COMPACT_ACTIONS
    write = _write

    def layout(self, players: int) -> Layout:
        return COMPACT

    def decode_tables(self, tables: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
        ids = np.empty(len(rows), np.int64)
        _decode(tables, rows, actions, ids)
        return ids
