"""The nodes of the public tree, built by playing every public event on the engine."""

from typing import Any

import numpy as np

from ...common.compilation.intrinsics import count_bits, lowest_bit
from ...common.compilation.jit import as_int, inline, kernel, subroutine
from ..game.actions import CALL_HIGH, CALL_LOW, DISCARD, DRAW, KEEP, SWAP
from ..game.cards import NO_CARD, bit
from ..game.engine import begin_round, hand_set, legal_actions, prepare_match
from ..game.hidden import must_have_shown_31
from ..game.replay import deal_again, play_public
from ..game.state import CALLING, DEALER_PICKS, DISCARDING, NOBODY, ROUND_OVER, Table, record_type

DEALING = 6  # a phase beyond the engine's: chance turns up the first discard, as the pseudo-action DISCARD + card
SLOTS = 4  # no state has more legal actions. Discards are numbered in the order of their cards

Node = Any  # one `NODE` record
NODE = record_type(
    [
        ("free", "i8"),  # the set of cards whose place is not public
        ("known", "i8", (2,)),  # by player, the set of cards that everyone knows it holds
        ("moves", "i8"),  # the set of actions that lead to a child
        ("chance", "f8"),  # the probability of any one way in which the cards can have come so far
        ("first_state", "i8"),  # where the states of the player to act begin in a policy
        ("parent", "i4"),
        ("end", "i4"),  # nodes are in depth-first order, and this is the first one after the subtree
        ("depth", "i1"),
        ("action", "i1"),  # that led here
        ("phase", "i1"),  # ROUND_OVER for a showdown
        ("player", "i1"),  # who is to act, or NOBODY
        ("knocker", "i1"),
        ("barred", "i1"),  # a card that may not be discarded
        ("hidden", "i1", (2,)),  # by player, how many of its cards are not public
        ("shows_31", "i1", (2,)),  # by player: on coming here, a 31 in its hand ends the round
        ("low", "?"),
        ("swapped", "?"),  # player 0 has swapped for the widow, and so knows what is in it
        ("is_last_discard", "?"),  # any discard ends the round, so the node needs no children
    ]
)


@inline
def slot_of(action: int) -> int:
    """Return the slot of an action that is not a discard."""
    return action if action < DISCARD else (action - KEEP) % 2


@subroutine
def open_round(table: Table, dealer: int) -> int:
    """Set a table to the tree's root, and return the root's phase."""
    prepare_match(table, np.uint64(0), dealer)
    if table.rules.goal != DEALER_PICKS:
        return DEALING
    begin_round(table)
    return CALLING


@subroutine
def follow(tables: np.ndarray, phase: int, action: int) -> int:
    """Take the first table along one edge of the tree, from a node of this phase. Returns the child's phase."""
    if phase == CALLING:
        tables[0].low = action == CALL_LOW
        return DEALING
    if phase == DEALING:
        deal_again(tables, action - DISCARD)
    else:
        play_public(tables[0], action)
    return as_int(tables[0].phase)


@subroutine
def _describe(tables: np.ndarray, phase: int, node: Node) -> None:
    """Fill in what a node says of the first table, which seat 1 has dealt. The second table is scratch space."""
    table = tables[0]
    node.phase = phase
    node.low = table.low
    node.knocker = table.knocker
    node.swapped = table.swapper != NOBODY
    node.player = table.seat if phase < ROUND_OVER else NOBODY
    node.free = table.rules.deck & ~(table.piled | table.known[0] | table.known[1])
    node.moves = legal_actions(table)
    node.barred = NO_CARD
    node.is_last_discard = False
    for seat in range(2):
        held = count_bits(hand_set(table, seat))
        node.known[seat] = table.known[seat]
        node.hidden[seat] = held - count_bits(table.known[seat])
        node.shows_31[seat] = held == 3 and must_have_shown_31(table, seat)
    if phase == DEALING:
        node.moves = node.free << DISCARD
    elif phase == DISCARDING:
        barred = hand_set(table, table.seat) & ~(node.moves >> DISCARD)
        tables[1] = table
        node.barred = lowest_bit(barred) if barred else NO_CARD
        node.is_last_discard = follow(tables[1:], phase, lowest_bit(node.moves)) == ROUND_OVER
        possible = node.known[table.seat] & ~barred | node.free * (node.hidden[table.seat] > 0)
        node.moves = 0 if node.is_last_discard else possible << DISCARD


@inline
def _ways(cards: int, taken: int) -> float:
    ways = 1.0
    for index in range(taken):
        ways *= (cards - index) / (index + 1)
    return ways


@subroutine
def _edge_probability(parent: Node, action: int) -> float:
    """Return the probability of each outcome of the cards that an edge brings out.

    Nothing here asks whether the other player holds one of them. Such outcomes are struck out when a card is
    discarded, and at the showdown.
    """
    unseen = count_bits(parent.free) - parent.hidden[0] - parent.hidden[1] - 3 * parent.swapped
    if parent.phase == DEALING:
        return 1 / (unseen * _ways(unseen - 1, 3) * _ways(unseen - 4, 3))
    if action == DRAW:
        return 1 / unseen
    if action == SWAP:
        return 1 / _ways(unseen, 3)
    return 1.0


@kernel
def describe_root(tables: np.ndarray, nodes: np.ndarray) -> None:
    """Set the first table and the first node to the root."""
    _describe(tables, open_round(tables[0], 1), nodes[0])
    nodes[0].parent = NOBODY
    nodes[0].action = CALL_HIGH
    nodes[0].depth = 0
    nodes[0].chance = 1.0


@kernel
def describe_child(tables: np.ndarray, parent: Node, action: int, child: Node) -> None:
    """Take the first table from a node along an action, and describe the child."""
    _describe(tables, follow(tables, as_int(parent.phase), action), child)
    child.action = action
    child.depth = parent.depth + 1
    child.chance = parent.chance * _edge_probability(parent, action)


@kernel
def build_nodes(tables: np.ndarray, untried: np.ndarray, nodes: np.ndarray) -> None:
    """Fill `nodes` depth first. `tables` and `untried` hold the table and the moves left at each depth."""
    describe_root(tables, nodes)
    index = 0
    count = 1
    untried[0] = nodes[0].moves
    while index != NOBODY:
        depth = as_int(nodes[index].depth)
        if not untried[depth]:
            nodes[index].end = count
            index = as_int(nodes[index].parent)
            continue
        action = lowest_bit(untried[depth])
        tables[depth + 1] = tables[depth]
        describe_child(tables[depth + 1 :], nodes[index], action, nodes[count])
        untried[depth] = untried[depth] ^ bit(action)
        untried[depth + 1] = nodes[count].moves
        nodes[count].parent = index
        index = count
        count += 1
