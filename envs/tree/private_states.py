"""Numbers the private states that a player may be in at a node.

A state is a *key*: an int whose bit i stands for the node's i-th free card. The low half has the cards that only the
player knows of. Those are its hidden hand and, after a swap, the cards that it left in the widow, which the high half
marks. Keys are sorted by their low half, so those of a node with fewer free cards are a prefix of the same list.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from ...common.compilation.intrinsics import count_bits, lowest_bit
from ...common.compilation.jit import as_int, inline, subroutine
from ..game.cards import bit
from .nodes import Node

HALF = 32
LOW_HALF = (1 << HALF) - 1
_MOST_HIDDEN = 4


class StateIndex(NamedTuple):
    """Lookup tables for one deck. `kind` below is the number of hidden cards, plus 5 after a swap."""

    keys: np.ndarray  # the lists of keys, one after the other
    starts: np.ndarray  # by kind: where its list begins
    counts: np.ndarray  # by kind and the number of free cards: how many keys apply
    ranks: np.ndarray  # by bit set: its place among the sets of its size


def state_count(free: int, hidden: int, swapped: bool) -> int:
    """Return the number of private states, given the numbers of free cards and of hidden cards in the hand."""
    return math.comb(free, hidden + 3 * swapped) * math.comb(hidden + 3 * swapped, hidden)


def state_index(deck_size: int, may_swap: bool) -> StateIndex:
    """Build the tables for a deck."""
    lists = []
    ranks = np.zeros(1 << deck_size, np.int32)
    kinds = list(itertools.product((False, True)[: 1 + may_swap], range(_MOST_HIDDEN + 1)))
    for swapped, hidden in kinds:
        sets = _subsets((1 << deck_size) - 1, hidden + 3 * swapped)
        ranks[sets] = np.arange(len(sets))
        lists.append([cards | widow << HALF for cards in sets for widow in _subsets(cards, 3 * swapped)])
    counts = [[state_count(free, hidden, swapped) for free in range(deck_size + 1)] for swapped, hidden in kinds]
    keys = np.array(list(itertools.chain(*lists)))
    starts = np.cumsum([0, *map(len, lists)])
    return StateIndex(keys, starts, np.array(counts), ranks)


def _subsets(cards: int, size: int) -> list[int]:
    bits = [1 << place for place in range(cards.bit_length()) if cards >> place & 1]
    return sorted(map(sum, itertools.combinations(bits, size)))


@functools.partial(subroutine, inline="always")  # a call could not return a slice, as nothing counts references
def keys_at(index: StateIndex, node: Node, player: int) -> np.ndarray:
    """Return the keys of a player's states at a node, in order."""
    kind = node.hidden[player] + (_MOST_HIDDEN + 1) * (node.swapped and player == 0)
    return index.keys[index.starts[kind] : index.starts[kind] + index.counts[kind, count_bits(node.free)]]


@subroutine
def compress(cards: int, among: int) -> int:
    """Renumber a bit set, so that bit i stands for the i-th member of `among`. Other members are dropped."""
    packed = 0
    cards = cards & among
    while cards:
        packed |= bit(count_bits(among & (bit(lowest_bit(cards)) - 1)))
        cards &= cards - 1
    return packed


@inline
def expand(packed: int, among: int) -> int:
    """Undo `compress`."""
    cards = 0
    while packed:
        cards |= (among & -among) * (packed & 1)
        packed = packed >> 1
        among = among & (among - 1)
    return cards


@inline
def hand_bits(key: int) -> int:
    """Return the bits of a key that are the hidden hand."""
    return (key & LOW_HALF) ^ (key >> HALF)


@inline
def position_of(index: StateIndex, key: int) -> int:
    """Return a key's position in its list."""
    cards = key & LOW_HALF
    widow = key >> HALF
    if not widow:
        return as_int(index.ranks[cards])
    size = count_bits(cards)
    return index.ranks[cards] * (size * (size - 1) * (size - 2) // 6) + index.ranks[compress(widow, cards)]
