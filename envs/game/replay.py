"""Replays a round's public events with stand-ins for the hidden cards, to rebuild what each player saw."""

import numpy as np

from ...common.compilation.intrinsics import lowest_bit
from ...common.compilation.jit import as_int, kernel, subroutine
from .actions import CALL_HIGH, CALL_LOW, DISCARD, KEEP, TAKE, unpack_event
from .batch import Batch
from .cards import NO_CARD, bit
from .engine import begin_round, hand_set, play, prepare_round, top_discard
from .state import CALLING, DISCARDING, RECENT_EVENTS, Table


@subroutine
def _exchange(table: Table, card: int, other: int) -> None:
    """Swap two cards wherever they are in the hands, the widow and the stock."""
    both = card ^ other
    for seat in range(table.players):
        for slot in range(4):
            table.hands[seat, slot] ^= both * (table.hands[seat, slot] == card or table.hands[seat, slot] == other)
    for slot in range(3):
        table.widow[slot] ^= both * (table.widow[slot] == card or table.widow[slot] == other)
    for depth in range(table.stock_size):
        table.stock[depth] ^= both * ((table.stock[depth] == card) | (table.stock[depth] == other))


@subroutine
def give_cards(table: Table, seat: int, cards: int) -> None:
    """Put these hidden cards into a hand in place of other hidden ones, from the same shuffle if it has any."""
    missing = cards & ~hand_set(table, seat)
    while missing:
        card = lowest_bit(missing)
        replaced = NO_CARD
        missing &= missing - 1
        for slot in range(4):
            held = as_int(table.hands[seat, slot])
            is_spare = held != NO_CARD and not (cards | table.known[seat]) & bit(held)
            if is_spare and (replaced == NO_CARD or table.shuffled_in[held] == table.shuffled_in[card]):
                replaced = held
        if replaced != NO_CARD:
            _exchange(table, card, replaced)


@kernel
def deal_again(tables: np.ndarray, top: int) -> None:
    """Take the first table back to just after the deal, which turned up the card `top`."""
    table = tables[0]
    low = tables[0].low
    prepare_round(table)
    table.decisions = 0
    table.low = True  # dealt as a low round, so that no stand-in 31 ends it
    begin_round(table)
    if table.phase == CALLING:
        play(table, CALL_LOW)
        table.recent[0] -= 0 if low else (CALL_LOW - CALL_HIGH) << 6
    _exchange(table, top, as_int(table.pile[0]))
    table.pile[0] = top
    table.piled = bit(top)
    table.low = low


@subroutine
def play_public(table: Table, action: int) -> None:
    """Play an action for whatever hand the seat holds. It is given the card that it discards, and shows no 31."""
    low = table.low
    if DISCARD <= action < KEEP:
        give_cards(table, as_int(table.seat), bit(action - DISCARD))
    table.low = True  # in a low round, a stand-in 31 ends nothing
    play(table, action)
    table.low = low


@kernel
def replay_event(tables: np.ndarray, event: int) -> bool:
    """Play a packed event at the first table. Returns False, with nothing played, if it cannot come next."""
    table = tables[0]
    (table.seat, action, top) = unpack_event(event)
    laps = table.rules.max_laps
    if (table.phase == DISCARDING) != (DISCARD <= action < KEEP) or (action == TAKE and top != top_discard(table)):
        return False
    table.rules.max_laps = 0  # a sampled history may have more turns than the limit allows
    play_public(table, action)
    table.rules.max_laps = laps
    table.recent[(table.event_count - 1) % RECENT_EVENTS] = event
    return True


@kernel
def deal_hands(tables: np.ndarray, seat: int, hands: np.ndarray) -> None:
    """Give the seat the hand `hands[row]` at each table, by swapping hidden cards."""
    for row in range(len(tables)):
        give_cards(tables[row], seat, hands[row])


def tables_holding(table: Batch, hands: np.ndarray) -> Batch:
    """Return a copy of a batch of one table for each of these hands, held by the seat that is to act."""
    copies = table.copy_of(np.zeros(len(hands), np.int64))
    deal_hands(copies.tables, int(table.tables["seat"][0]), hands)
    return copies
