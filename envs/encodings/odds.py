"""The `odds` encoding: `compact`, with exact odds from the known cards, the latest turns and the rarer rules."""

import numpy as np

from ...common.compilation.intrinsics import count_bits, lowest_bit, prefetch_ahead
from ...common.compilation.jit import as_int, inline, kernel, subroutine
from ..game.cards import JOKER, NO_CARD, RANK, SUIT, VALUE, bit, lowest_three, ranks_in_suit
from ..game.engine import may_knock, stock_is_known, top_discard
from ..game.hidden import shuffled_together
from ..game.scoring import ONE_RANK, VALUE_MAX, VALUE_SUM, cards_that_beat, gain, score_at, seat_score
from ..game.state import TURN, Table
from .base import TO_ACT
from .cards import clear
from .compact import CompactEncoding, fraction, write_compact, write_levels, write_neighbour
from .layout import Layout
from .odds_layout import CARD_AT, NEXT_TURNS, ODDS, ODDS_AT, OWN_TURNS
from .sequence import write_turns
from .symmetry import Four


@subroutine
def _probability_to_beat(table: Table, other: int, hidden: int, score: int) -> float:
    """Return the probability that an opponent with two or three known cards beats `score` after one last turn."""
    known = table.known[other]
    is_next = other == table.left[table.seat]
    top = bit(top_discard(table)) * is_next
    if stock_is_known(table) and is_next:
        stock = bit(table.stock[table.stock_size - 1])
    else:
        stock = shuffled_together(table, hidden, table.stock_cycles & 0xFFFF)
    third_cards = hidden if count_bits(known) == 2 else bit(lowest_bit(known))
    total = 0.0
    count = max(count_bits(third_cards), 1)
    while third_cards:
        hand = known | bit(lowest_bit(third_cards))
        third_cards &= third_cards - 1
        a, b, c = lowest_three(hand)
        winning_cards = cards_that_beat(table, a, b, c, (stock | top) & ~hand, score)
        total += 1.0 if winning_cards & top else count_bits(winning_cards) / max(count_bits(stock & ~hand), 1)
    return total / count


@inline
def _write_knock_odds(table: Table, seat: int, hidden: int, out: np.ndarray) -> None:
    score = seat_score(table, seat)
    # A tie costs the knocker a life unless it is safe. Beating half a point less than the score includes a tie.
    score_to_beat = score if table.rules.knocker_tie_is_safe else score + (1 if table.low else -1)
    wins = 0.0
    loses = 1.0
    other = seat
    for _ in range(table.players_in - 1):
        other = as_int(table.left[other])
        if count_bits(table.known[other]) < 2:
            loses = 0.0
        else:
            wins = max(wins, 1 - _probability_to_beat(table, other, hidden, score_to_beat))
            loses *= _probability_to_beat(table, other, hidden, score)
    out[ODDS_AT.knock_wins] = wins
    out[ODDS_AT.knock_loses] = loses
    if table.players_in == 2:
        out[ODDS_AT.knock_is_sure] = wins == 1
        out[ODDS_AT.knock_is_sure + 1] = loses == 1


@inline
def _write_card(table: Table, seat: int, card: int, hidden: int, out: np.ndarray, start: int) -> None:
    next_seat = table.left[seat]
    suit = SUIT[card]
    known = table.known[next_seat]
    latest = table.last_discard[next_seat]
    out[start + CARD_AT.high] = VALUE[card] >= 10
    if count_bits(known) >= 2 and not table.low:
        a, b, c = lowest_three(known)
        c = c if count_bits(known) == 3 else b
        best = score_at(table, a, b, card)
        if c != b:
            best = max(best, score_at(table, a, c, card), score_at(table, b, c, card))
        out[start + CARD_AT.gives_31] = best >= 60
    if card >= JOKER:
        return
    refused = table.discarded[seat] | table.passed[seat]
    out[start + CARD_AT.collected] = fraction(VALUE_SUM[ranks_in_suit(known, suit)], 21)
    out[start + CARD_AT.discarded] = fraction(VALUE_MAX[ranks_in_suit(table.discarded[next_seat], suit)], 11)
    out[start + CARD_AT.just_discarded] = latest != NO_CARD and SUIT[latest] == suit
    out[start + CARD_AT.unseen] = fraction(VALUE_SUM[ranks_in_suit(hidden, suit)], 95)
    out[start + CARD_AT.refused] = fraction(VALUE_MAX[ranks_in_suit(refused, suit)], 11)
    if table.rules.three_of_a_kind and not table.low:
        alike = ONE_RANK << RANK[card] & ~bit(card)
        out[start + CARD_AT.rank] = fraction(count_bits(hidden & alike), 3)
        out[start + CARD_AT.rank + 1] = known & alike != 0
        out[start + CARD_AT.rank + 2] = (table.discarded[next_seat] | table.passed[next_seat]) & alike != 0


@inline
def _write_standing(table: Table, seat: int, out: np.ndarray) -> None:
    rules = table.rules
    if rules.max_laps:
        write_levels(out, ODDS_AT.laps_left, table.turns[seat] - rules.max_laps, (-2, -3, -5))
    is_last_cycle = table.stock_cycles + 1 == rules.max_stock_cycles
    out[ODDS_AT.laps_left + 3] = is_last_cycle and table.stock_size <= table.players_in
    write_levels(out, ODDS_AT.more_lives, table.lives[seat], (6, 10))
    out[ODDS_AT.more_lives + 2] = fraction(table.lives[seat] - table.lives[table.left[seat]], 4)
    out[ODDS_AT.more_rules] = rules.knocker_tie_is_double
    out[ODDS_AT.more_rules + 1] = rules.knocker_on_31 == 2
    out[ODDS_AT.more_rules + 2] = rules.discard_taken_card
    out[ODDS_AT.more_rules + 3] = rules.three_of_a_kind == 61


@inline
def _write_odds(table: Table, seat: int, suits: Four, hand: Four, hidden: int, out: np.ndarray) -> None:
    next_seat = previous = as_int(table.left[seat])
    _write_standing(table, seat, out)
    if hand[0] == NO_CARD:
        return
    if table.phase == TURN and table.seat == seat and may_knock(table):
        _write_knock_odds(table, seat, hidden, out)
    if hand[3] == NO_CARD and count_bits(table.known[next_seat]) == 3:
        a, b, c = lowest_three(table.known[next_seat])
        lead = gain(table, score_at(table, a, b, c), seat_score(table, seat))
        out[ODDS_AT.known_lead] = 1
        out[ODDS_AT.known_lead + 1] = fraction(lead, 20)
        out[ODDS_AT.known_lead + 2] = lead > 0
    for slot in range(5):
        card = hand[slot] if slot < 4 else top_discard(table)
        if card != NO_CARD:
            _write_card(table, seat, card, hidden, out, ODDS_AT.cards + slot * CARD_AT.size)
    write_neighbour(table, seat, suits, out, ODDS_AT.own_image)
    write_turns(table, seat, next_seat, NEXT_TURNS, suits, out, ODDS_AT.next_turns)
    write_turns(table, seat, seat, OWN_TURNS, suits, out, ODDS_AT.own_turns)
    for _ in range(table.players_in - 2):
        previous = as_int(table.left[previous])
    if previous != next_seat:
        write_turns(table, seat, previous, 1, suits, out, ODDS_AT.previous_turn)


@kernel
def _write(tables: np.ndarray, rows: np.ndarray, seat: int, observations: np.ndarray, masks: np.ndarray) -> None:
    for index in range(len(rows)):
        prefetch_ahead(tables, rows[index])
        table = tables[rows[index]]
        out = observations[index]
        observer = table.seat if seat == TO_ACT else seat
        clear(out)
        suits, hand, hidden = write_compact(table, observer, out, masks[index])
        _write_odds(table, observer, suits, hand, hidden, out)


class OddsEncoding(CompactEncoding):
    """`compact` with more features, and the same actions."""

    name = "odds"
    write = _write

    def layout(self, players: int) -> Layout:
        return ODDS
