"""The agent `search`'s quick guesses at the hidden hands, weighted by how well they explain each opponent's play.

Opponents are modelled as a careless `expert`. Every move keeps some chance, so that one who plays
quite differently blurs the guess rather than breaking it.
"""

import numpy as np

from ...common.intrinsics import count_bits, lowest_bit
from ...common.jit import as_int, inline, subroutine
from ...envs.game.actions import DISCARD, DRAW, KEEP, KNOCK, TAKE, unpack_event
from ...envs.game.cards import NO_CARD, VALUE, bit, lowest_three
from ...envs.game.engine import shuffle_stock, stock_is_known
from ...envs.game.hidden import nth_member, refill, shuffled_together, would_have_shown_31
from ...envs.game.rng import random_below, random_fraction
from ...envs.game.scoring import gain, score_at, score_swapping_in
from ...envs.game.state import RECENT_EVENTS, SECOND_LAP, Table
from ..scripted.heuristics import expert_knock_score

# By half points above the expert's knocking score, from -16 to 16.
_KNOCK_CHANCE = 0.002 + 0.93 / (1 + np.exp(-(np.arange(-16, 17) + 1) / 1.5))
# By whole points that the top discard would add.
_TAKE_CHANCE = np.array([0.01, 0.1, 0.2, 0.35, 0.55, 0.75, 0.9, 0.95])
_POOR_DISCARD, _ODD_TIE_BREAK = 0.005, 0.15
_TURNS_EXPLAINED = 4  # further back, the hand has changed too much for the evidence to help


@subroutine
def _turn_chance(table: Table, hand: int, action: int, top: int, turns: int, could_knock: bool) -> float:
    a, b, c = lowest_three(hand)
    score = score_at(table, a, b, c)
    excess = int(gain(table, expert_knock_score(table, turns), score))
    top_gain = int(max(gain(table, score, score_swapping_in(table, a, b, c, top)), 0)) // 2
    knock = _KNOCK_CHANCE[min(max(excess, -16), 16) + 16] * could_knock * (1.0 if top_gain < 3 else 0.3)
    take = _TAKE_CHANCE[min(top_gain, 7)]
    return knock if action == KNOCK else (1 - knock) * (take if action == TAKE else 1 - take)


@subroutine
def _discard_chance(table: Table, kept: int, card: int) -> float:
    a, b, c = lowest_three(kept)
    score, chance = score_at(table, a, b, c), 1.0
    for other, x, y in ((a, b, c), (b, a, c), (c, a, b)):
        missed = gain(table, score, score_at(table, x, y, card))
        if missed > 0:
            return _POOR_DISCARD
        if missed == 0 and gain(table, VALUE[other], VALUE[card]) > 0:
            chance = _ODD_TIE_BREAK
    return chance


@subroutine
def _likelihood(table: Table, seat: int, hand: int, pickups: int) -> float:
    """The chance of the seat's latest moves if it now holds `hand`, found by undoing them one by one."""
    weight, turns, knocked = 1.0, as_int(table.turns[seat]), table.knocker >= 0
    for number in range(table.event_count - 1, max(table.event_count - RECENT_EVENTS, 0) - 1, -1):
        actor, action, top = unpack_event(table.recent[number % RECENT_EVENTS])
        knocked &= action != KNOCK
        if actor != seat:
            continue
        if action >= KEEP or table.turns[seat] - turns == _TURNS_EXPLAINED:
            break
        if action >= DISCARD:
            if hand & bit(action - DISCARD):
                break  # it came back by way of a new stock
            weight *= _discard_chance(table, hand, action - DISCARD)
            hand |= bit(action - DISCARD)
            continue
        turns -= 1
        could_knock = not knocked and (turns > 0 or table.rules.knock_from != SECOND_LAP)
        if action != DRAW:
            hand &= ~bit(top) if action == TAKE else hand
            if count_bits(hand) != 3:
                break
            weight *= _turn_chance(table, hand, action, top, turns, could_knock)
            continue
        # Any card that was not picked up may be the one drawn: add their chances, and follow one of them.
        candidates, total, earlier = hand & ~pickups, 0.0, 0
        while candidates:
            before = hand ^ bit(lowest_bit(candidates))
            candidates &= candidates - 1
            chance = _turn_chance(table, before, action, top, turns, could_knock)
            total += chance
            if random_fraction(table) * total <= chance:
                earlier = before
        if not earlier:
            break
        weight, hand = weight * total, earlier
    return weight


@subroutine
def _pickups(table: Table, seat: int) -> int:
    cards = 0
    for number in range(min(table.event_count, RECENT_EVENTS)):
        actor, action, top = unpack_event(table.recent[number])
        if actor == seat and action == TAKE:
            cards |= bit(top)
    return cards


@inline
def _has_hidden_hand(table: Table, seat: int) -> bool:
    return seat != table.seat and table.hands[seat, 0] != NO_CARD


@subroutine
def guess_hands(table: Table, hidden: int, guesses: np.ndarray, weights: np.ndarray) -> None:
    """Fill `guesses[seat]` with possible hands, as card sets, and `weights[seat]` with running totals."""
    for seat in range(table.players):
        if not _has_hidden_hand(table, seat):
            continue
        hand, pickups, total = table.hands[seat], _pickups(table, seat), 0.0
        original = hand[0], hand[1], hand[2]
        for index in range(guesses.shape[1]):
            cards = 0
            for slot in range(3):
                if hidden & bit(original[slot]):
                    choices = shuffled_together(table, hidden & ~cards, table.shuffled_in[original[slot]])
                    hand[slot] = nth_member(choices, random_below(table, count_bits(choices)))
                cards |= bit(hand[slot])
            if not would_have_shown_31(table, seat):
                total += _likelihood(table, seat, cards, pickups)
            guesses[seat, index], weights[seat, index] = cards, total
        hand[0], hand[1], hand[2] = original


@inline
def _weighted_index(table: Table, running_totals: np.ndarray) -> int:
    target, low, high = random_fraction(table) * running_totals[-1], 0, len(running_totals) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if running_totals[middle] > target else (middle + 1, high)
    return low


@subroutine
def deal_world(table: Table, hidden: int, guesses: np.ndarray, weights: np.ndarray) -> None:
    """Give each opponent one of the guessed hands, and deal the other hidden cards at random."""
    unplaced = hidden
    for seat in range(table.players):
        if not _has_hidden_hand(table, seat):
            continue
        for _ in range(30):
            cards = guesses[seat, _weighted_index(table, weights[seat])]
            if not cards & hidden & ~unplaced:
                table.hands[seat, 0], table.hands[seat, 1], table.hands[seat, 2] = lowest_three(cards)
                unplaced &= ~cards
                break
        else:
            unplaced = refill(table, table.hands[seat], hidden, unplaced, True)
    unplaced = refill(table, table.widow[:], hidden, unplaced, True)
    if not stock_is_known(table):
        for depth in range(table.stock_size):
            table.stock[depth] = lowest_bit(unplaced)
            unplaced &= unplaced - 1
        shuffle_stock(table)
