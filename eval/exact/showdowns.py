"""Pays the pairs of hands with which a round ends at a node. Two hands that share a card cannot both be held."""

from ...common.compilation.jit import as_int, inline, subroutine
from ...envs.game.actions import SWAP
from ...envs.game.scoring import THIRTY_ONE
from ...envs.game.state import DISCARDING, ROUND_OVER
from ...envs.tree.game_tree import SHOWN_31
from ...envs.tree.nodes import SLOTS, Node
from ...envs.tree.private_states import LOW_HALF, compress, expand, hand_bits, keys_at
from .workspace import Task, Workspace


@inline
def newly_shows_31(w: Workspace, node: Node, player: int) -> bool:
    """Say whether a 31 in the player's hand would end the round here, and would not have at the parent."""
    is_new = not w.nodes[node.parent].shows_31[player] or (node.action == SWAP and player == 0)
    return w.has_31s and node.shows_31[player] and is_new


@subroutine
def write_codes(w: Workspace, node: Node, player: int, shows_31: bool) -> None:
    """Score the player's hand in each state or, if it is to discard, the hand that each discard leaves."""
    free = compress(node.free, w.deck)
    known = compress(node.known[player], w.deck)
    scores = w.scores[as_int(node.low)]
    discards = node.phase == DISCARDING and node.player == player
    for state, key in enumerate(keys_at(w.keys, node, player)):
        hand = known | expand(hand_bits(key), free)
        untried = hand if discards else 0
        for slot in range(SLOTS if discards else 1):
            thrown = untried & -untried
            untried ^= thrown
            score = scores[hand ^ thrown]
            w.codes[player, state, slot] = SHOWN_31 if shows_31 and score == THIRTY_ONE else score


@subroutine
def settle_31s(w: Workspace, node: Node, task: Task) -> None:
    """Pay the pairs of hands in which a 31 ends the round on coming to this node, and take them out of play."""
    me = task.player
    depth = as_int(node.depth)
    payoffs = task.payoffs[as_int(node.low), node.knocker + 1]
    own_keys = keys_at(w.keys, node, me)
    other_keys = keys_at(w.keys, node, 1 - me)
    for player in range(2):
        write_codes(w, node, player, newly_shows_31(w, node, player))

    for state, key in enumerate(own_keys):
        if w.codes[me, state, 0] != SHOWN_31:
            continue
        w.settled[depth, state] = 0
        for other, other_key in enumerate(other_keys):
            if not key & other_key & LOW_HALF:
                weight = node.chance * w.reach[depth, other]
                w.settled[depth, state] += weight * payoffs[SHOWN_31, w.codes[1 - me, other, 0]]

    for other, other_key in enumerate(other_keys):
        if w.codes[1 - me, other, 0] != SHOWN_31:
            continue
        weight = node.chance * w.reach[depth, other]
        for state, key in enumerate(own_keys):
            if not key & other_key & LOW_HALF:
                w.values[depth, state] += weight * payoffs[w.codes[me, state, 0], SHOWN_31]
        w.reach[depth, other] = 0


@subroutine
def settle_showdown(w: Workspace, node: Node, task: Task) -> None:
    """Pay every pair of hands, after the round's last discard if one is due."""
    me = task.player
    depth = as_int(node.depth)
    payoffs = task.payoffs[as_int(node.low), node.knocker + 1]
    own_keys = keys_at(w.keys, node, me)
    own_codes = w.codes[me]
    other_codes = w.codes[1 - me]
    values = w.values[depth]
    q_values = w.q_values[depth]
    policy = w.policy[depth]
    for player in range(2):
        write_codes(w, node, player, node.player == player and not node.low)

    for other, other_key in enumerate(keys_at(w.keys, node, 1 - me)):
        weight = node.chance * w.reach[depth, other]
        if weight == 0:
            continue
        for state in range(len(own_keys)):
            if own_keys[state] & other_key & LOW_HALF:
                continue
            if node.phase == ROUND_OVER:
                values[state] += weight * payoffs[own_codes[state, 0], other_codes[other, 0]]
            elif node.player == me:
                for slot in range(SLOTS):
                    q_values[state, slot] += weight * payoffs[own_codes[state, slot], other_codes[other, 0]]
            else:
                for slot in range(SLOTS):
                    payoff = payoffs[own_codes[state, 0], other_codes[other, slot]]
                    values[state] += weight * policy[other, slot] * payoff
