"""Worlds: whole tables, hidden cards and all, that agree with what one seat knows."""

from typing import Any

import numpy as np

from ...common.compilation.intrinsics import count_bits, lowest_bit
from ...common.compilation.jit import as_int, inline, kernel, subroutine
from ...envs.game.batch import Batch
from ...envs.game.cards import NO_CARD, bit, lowest_three
from ...envs.game.engine import hand_set, shuffle_stock, stock_is_known
from ...envs.game.hidden import hidden_cards, nth_member
from ...envs.game.rng import derive, random_below, random_fraction
from ...envs.game.state import Table
from ...envs.game.view import View
from .beliefs import BeliefTracker

_FIRST_SWEEPS = 200
_SWEEPS = 6


@inline
def _draw(table: Table, running_totals: np.ndarray, low: int, high: int) -> int:
    """Pick an index from `low` to below `high`, in proportion to its weight, by bisection."""
    target = random_fraction(table) * running_totals[high - 1]
    high -= 1
    while low < high:
        middle = (low + high) // 2
        if running_totals[middle] > target:
            high = middle
        else:
            low = middle + 1
    return low


@subroutine
def _deal_the_rest(table: Table, hidden: int, unplaced: int) -> None:
    for slot in range(3):
        if table.widow[slot] != NO_CARD and hidden & bit(table.widow[slot]):
            table.widow[slot] = nth_member(unplaced, random_below(table, count_bits(unplaced)))
            unplaced ^= bit(table.widow[slot])
    if not stock_is_known(table):
        for depth in range(table.stock_size):
            table.stock[depth] = lowest_bit(unplaced)
            unplaced &= unplaced - 1
        shuffle_stock(table)


@kernel
def deal_worlds(
    tables: np.ndarray,
    seed: Any,
    seats: np.ndarray,
    starts: np.ndarray,
    hands: np.ndarray,
    totals: np.ndarray,
    held: np.ndarray,
) -> None:
    """Deal the opponents' hands from their beliefs by Gibbs sampling, and the other hidden cards at random.

    The hands are independent, except that they share no card. So each opponent in turn is offered a hand from its
    belief, and takes it if no other holds one of its cards.
    """
    hidden = hidden_cards(tables[0], as_int(tables[0].seat))
    for index in range(len(seats)):
        held[index] = hand_set(tables[0], seats[index])
    for row in range(len(tables)):
        table = tables[row]
        taken = 0
        table.seed = table.stream = derive(seed, row)
        for index in range(len(seats)):
            taken |= held[index]
        sweeps = _FIRST_SWEEPS if row == 0 else _SWEEPS
        if len(seats) == 1:  # no other hand can be in the way
            sweeps = 1
        for _ in range(sweeps):
            for index in range(len(seats)):
                offered = hands[_draw(table, totals, starts[index], starts[index + 1])]
                if not offered & taken & ~held[index]:
                    taken = taken & ~held[index] | offered
                    held[index] = offered
        for index in range(len(seats)):
            hand = table.hands[seats[index]]
            hand[0], hand[1], hand[2] = lowest_three(held[index])
        _deal_the_rest(table, hidden, hidden & ~taken)


@kernel
def _shuffle_stocks(tables: np.ndarray, seed: Any) -> None:
    for row in range(len(tables)):
        table = tables[row]
        table.seed = table.stream = derive(seed, row)
        if not stock_is_known(table):
            shuffle_stock(table)


def _copies(batch: Batch, row: int, count: int, logged: bool) -> Batch:
    single = batch.copy_of(np.array([row]))
    if not logged:
        single.log = single.log[:0]
    return single.copy_of(np.zeros(count, np.int64))


def sample_worlds(
    view: View, beliefs: BeliefTracker, count: int, random: np.random.Generator, logged: bool = False
) -> Batch:
    """Deal worlds from beliefs.

    Args:
        view: What the seat to act knows.
        beliefs: A tracker that has been updated with that view.
        count: The number of worlds.
        random: The generator to deal with.
        logged: Keep the events in each world, as an agent that reads views needs.

    Returns:
        A batch of tables that all look like `view` to that seat.
    """
    worlds = _copies(Batch.of_view(view), 0, count, logged)
    each = list(beliefs.by_seat.values())
    seats = np.array(list(beliefs.by_seat), np.int64)
    starts = np.cumsum([0, *(len(belief.hands) for belief in each)])
    hands = np.concatenate([seats[:0], *(belief.hands for belief in each)])
    totals = np.concatenate([[], *(belief.weights.cumsum() for belief in each)])
    deal_worlds(worlds.tables, random.integers(2**63), seats, starts, hands, totals, np.empty_like(seats))
    return worlds


def reshuffled_worlds(batch: Batch, row: int, count: int, random: np.random.Generator, logged: bool = False) -> Batch:
    """Return copies of one row with the hands as they really are, and the stock in other orders."""
    worlds = _copies(batch, row, count, logged)
    _shuffle_stocks(worlds.tables, random.integers(2**63))
    return worlds
