"""Walks the public tree with a vector over each player's private states.

On the way down, a player's *reach* of a state is the probability that its own policy makes the moves that lead
there, summed over the hands that it may have held before. On the way up, a state's *counterfactual value* is its
payoff, weighted by chance and by the other player's reach.
"""

from typing import NamedTuple

import numpy as np

from ...common.compilation.intrinsics import count_bits, lowest_bit
from ...common.compilation.jit import as_int, inline, kernel, subroutine
from ...envs.game.actions import DISCARD, DRAW, SWAP
from ...envs.game.cards import NO_CARD, bit, card_set
from ...envs.game.scoring import THIRTY_ONE
from ...envs.game.state import DISCARDING, ROUND_OVER
from ...envs.tree.game_tree import SHOWN_31, GameTree
from ...envs.tree.nodes import DEALING, SLOTS, Node, slot_of
from ...envs.tree.private_states import HALF, LOW_HALF, StateIndex, compress, expand, hand_bits, keys_at, position_of

EVALUATE, BEST_RESPONSE, CFR = range(3)


class _Workspace(NamedTuple):
    """The game, and the vectors of the nodes on the current path, by depth."""

    nodes: np.ndarray
    keys: StateIndex
    deck: int
    scores: np.ndarray
    has_31s: bool
    reach: np.ndarray  # [depth, state]
    values: np.ndarray  # [depth, state]
    policy: np.ndarray  # [depth, state, slot]: of the player to act
    q_values: np.ndarray  # [depth, state, slot]
    settled: np.ndarray  # [depth, state]: the value of a state whose 31 ended the round here, and else NaN
    codes: np.ndarray  # [player, state, slot]: the score or SHOWN_31, after each discard if one is due


class _Task(NamedTuple):
    """One pass for one player. An array that is not wanted is empty."""

    mode: int
    player: int
    own: np.ndarray  # the player's policy or, in CFR, its regrets
    other: np.ndarray  # likewise, the other player's
    payoffs: np.ndarray  # [low, knocker + 1, own code, other's code]
    result: np.ndarray  # gets the best response or, in CFR, the other player's reach-weighted policy
    gains: np.ndarray  # gets what the best response gains over `own` in each state
    weight: float  # of this iteration in CFR's average
    keep_positive: float  # what CFR multiplies the regrets by
    keep_negative: float


@subroutine
def _legal_slots(node: Node, key: int) -> int:
    if node.phase != DISCARDING:
        return node.moves >> lowest_bit(node.moves)
    return bit(SLOTS) - 1 - (0 if node.barred == NO_CARD else bit(_discard_slot(node, key, as_int(node.barred))))


@inline
def _discard_slot(node: Node, key: int, card: int) -> int:
    """Count the cards in the hand that come before this one."""
    before = bit(card) - 1
    return count_bits(node.known[node.player] & before) + count_bits(
        hand_bits(key) & (bit(count_bits(node.free & before)) - 1)
    )


@subroutine
def _load_policy(w: _Workspace, node: Node, source: np.ndarray, fills_gaps: bool) -> None:
    """Normalise the positive entries of each state. For regrets that is regret matching."""
    policy = w.policy[node.depth]
    for state, key in enumerate(keys_at(w.keys, node, as_int(node.player))):
        total = 0.0
        for slot in range(SLOTS):
            policy[state, slot] = max(source[node.first_state + state, slot], 0)
            total += policy[state, slot]
        if total == 0 and fills_gaps:
            legal = _legal_slots(node, key)
            for slot in range(SLOTS):
                policy[state, slot] = (legal >> slot & 1) / count_bits(legal)
        for slot in range(SLOTS * (total > 0)):
            policy[state, slot] *= 1 / total


@inline
def _along_edge(w: _Workspace, node: Node, player: int, is_down: bool) -> None:
    """Carry a player's reach down from the node's parent, or its values up to that parent."""
    parent = w.nodes[node.parent]
    depth = as_int(node.depth)
    action = as_int(node.action)
    is_mover = parent.player == player
    revealed = parent.free & ~node.free
    place = bit(count_bits(parent.free & (revealed - 1))) if revealed else 0  # its bit in the parent's keys
    shifted = (-place & LOW_HALF) * (1 + (1 << HALF))  # the bits of a key that lie above it there
    for state, key in enumerate(keys_at(w.keys, node, player)):
        earlier = key + (key & shifted) | place * is_mover
        drawn = 0
        total = 0.0
        if parent.phase == DEALING or (is_mover and action == SWAP):
            earlier = key >> HALF
        elif is_mover and action == DRAW:
            drawn = hand_bits(key)  # any hidden card may be the new one
        slot = (
            _discard_slot(parent, earlier, action - DISCARD)
            if is_mover and parent.phase == DISCARDING
            else slot_of(action)
        )
        while True:
            source = position_of(w.keys, earlier ^ (drawn & -drawn))
            if is_down:
                total += w.reach[depth - 1, source] * (w.policy[depth - 1, source, slot] if is_mover else 1.0)
            elif is_mover:
                w.q_values[depth - 1, source, slot] += w.values[depth, state]
            else:
                w.values[depth - 1, source] += w.values[depth, state]
            drawn &= drawn - 1
            if not drawn:
                break
        if is_down:
            w.reach[depth, state] = total


@subroutine
def _descend(w: _Workspace, node: Node, player: int) -> bool:
    """Set the player's reach at a node. Returns whether there is any."""
    if node.depth:
        _along_edge(w, node, player, True)
    else:
        w.reach[0, 0] = 1
    is_reached = False
    for state in range(len(keys_at(w.keys, node, player))):
        is_reached |= w.reach[node.depth, state] > 0
    return is_reached


@inline
def _newly_shows_31(w: _Workspace, node: Node, player: int) -> bool:
    is_new = not w.nodes[node.parent].shows_31[player] or (node.action == SWAP and player == 0)
    return w.has_31s and node.shows_31[player] and is_new


@subroutine
def _write_codes(w: _Workspace, node: Node, player: int, shows_31: bool) -> None:
    free = compress(node.free, w.deck)
    known = compress(node.known[player], w.deck)
    scores = w.scores[as_int(node.low)]
    discards = node.phase == DISCARDING and node.player == player
    for state, key in enumerate(keys_at(w.keys, node, player)):
        hand = known | expand(hand_bits(key), free)
        rest = hand if discards else 0
        for slot in range(SLOTS if discards else 1):
            score = scores[hand ^ (rest & -rest)]
            rest = rest & (rest - 1)
            w.codes[player, state, slot] = SHOWN_31 if shows_31 and score == THIRTY_ONE else score


@subroutine
def _settle_31s(w: _Workspace, node: Node, task: _Task) -> None:
    """Pay the pairs of hands in which a 31 ends the round on coming to this node, and take them out of play."""
    me = task.player
    depth = as_int(node.depth)
    payoffs = task.payoffs[as_int(node.low), node.knocker + 1]
    own_keys = keys_at(w.keys, node, me)
    other_keys = keys_at(w.keys, node, 1 - me)
    for player in range(2):
        _write_codes(w, node, player, _newly_shows_31(w, node, player))
    for state, key in enumerate(own_keys):
        if w.codes[me, state, 0] == SHOWN_31:
            w.settled[depth, state] = 0
            for other, other_key in enumerate(other_keys):
                if not key & other_key & LOW_HALF:
                    w.settled[depth, state] += (
                        node.chance * w.reach[depth, other] * payoffs[SHOWN_31, w.codes[1 - me, other, 0]]
                    )
    for other, other_key in enumerate(other_keys):
        if w.codes[1 - me, other, 0] == SHOWN_31:
            for state, key in enumerate(own_keys):
                if not key & other_key & LOW_HALF:
                    w.values[depth, state] += (
                        node.chance * w.reach[depth, other] * payoffs[w.codes[me, state, 0], SHOWN_31]
                    )
            w.reach[depth, other] = 0


@subroutine
def _settle_showdown(w: _Workspace, node: Node, task: _Task) -> None:
    """Pay every pair of hands that share no card, after the round's last discard if one is due."""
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
        _write_codes(w, node, player, node.player == player and not node.low)
    for other, other_key in enumerate(keys_at(w.keys, node, 1 - me)):
        weight = node.chance * w.reach[depth, other]
        taken = other_key & LOW_HALF
        for state in range(len(own_keys) * (weight > 0)):
            if own_keys[state] & taken:
                continue
            if node.phase == ROUND_OVER:
                values[state] += weight * payoffs[own_codes[state, 0], other_codes[other, 0]]
            for slot in range(SLOTS * (node.player == me)):
                q_values[state, slot] += weight * payoffs[own_codes[state, slot], other_codes[other, 0]]
            for slot in range(SLOTS * (node.player == 1 - me)):
                values[state] += weight * policy[other, slot] * payoffs[own_codes[state, 0], other_codes[other, slot]]


@subroutine
def _enter(w: _Workspace, node: Node, task: _Task) -> None:
    me = task.player
    depth = as_int(node.depth)
    for state in range(len(keys_at(w.keys, node, me))):
        w.values[depth, state] = 0
        w.settled[depth, state] = np.nan
        for slot in range(SLOTS):
            w.q_values[depth, state, slot] = 0
    if _newly_shows_31(w, node, 0) or _newly_shows_31(w, node, 1):
        _settle_31s(w, node, task)
    if node.player == 1 - me:
        _load_policy(w, node, task.other, True)
        for state in range(len(keys_at(w.keys, node, 1 - me)) * (task.mode == CFR)):
            for slot in range(SLOTS):
                task.result[node.first_state + state, slot] += (
                    task.weight * w.reach[depth, state] * w.policy[depth, state, slot]
                )
    if node.is_last_discard or node.phase == ROUND_OVER:
        _settle_showdown(w, node, task)


@subroutine
def _decide(w: _Workspace, node: Node, task: _Task) -> None:
    """Turn the action values of the player's own node into state values, as the task's mode says."""
    depth = as_int(node.depth)
    q_values = w.q_values[node.depth]
    _load_policy(w, node, task.own, True)
    for state, key in enumerate(keys_at(w.keys, node, task.player)):
        row = node.first_state + state
        legal = _legal_slots(node, key)
        value = 0.0
        for slot in range(SLOTS):
            value += w.policy[depth, state, slot] * q_values[state, slot]
        best = lowest_bit(legal)
        for slot in range(SLOTS):
            if task.mode == CFR and legal >> slot & 1:
                regret = task.own[row, slot] + q_values[state, slot] - value
                task.own[row, slot] = regret * (task.keep_positive if regret > 0 else task.keep_negative)
            elif legal >> slot & 1 and q_values[state, slot] > q_values[state, best]:
                best = slot
        if task.mode == BEST_RESPONSE:
            if len(task.result):
                task.result[row, best] = 1
                task.gains[row] = q_values[state, best] - value
            value = q_values[state, best]
        w.values[depth, state] += value


@subroutine
def _leave(w: _Workspace, node: Node, task: _Task) -> None:
    if node.player == task.player:
        _decide(w, node, task)
    for state in range(len(keys_at(w.keys, node, task.player)) * w.has_31s):
        if not np.isnan(w.settled[node.depth, state]):
            w.values[node.depth, state] = w.settled[node.depth, state]
    if node.depth:
        _along_edge(w, node, task.player, False)


@kernel
def _traverse(w: _Workspace, task: _Task) -> float:
    nodes = w.nodes
    at = 0
    open_node = -1
    while at < len(nodes) or open_node >= 0:
        if open_node >= 0 and nodes[open_node].end <= at:
            _leave(w, nodes[open_node], task)
            open_node = as_int(nodes[open_node].parent)
        elif _descend(w, nodes[at], 1 - task.player):
            _enter(w, nodes[at], task)
            open_node = at
            at = at + 1
        else:  # the other player never comes here, so all values are 0
            at = as_int(nodes[at].end)
    return w.values[0, 0]


@kernel
def _write_reach(w: _Workspace, policy: np.ndarray, player: int, reach: np.ndarray) -> None:
    at = 0
    while at < len(w.nodes):
        node = w.nodes[at]
        if not _descend(w, node, player):
            at = as_int(node.end)
            continue
        count = len(keys_at(w.keys, node, player))
        at = at + 1
        if _newly_shows_31(w, node, player):
            _write_codes(w, node, player, True)
            for state in range(count):
                w.reach[node.depth, state] *= w.codes[player, state, 0] != SHOWN_31
        if node.player == player:
            _load_policy(w, node, policy, False)
            for state in range(count):
                reach[node.first_state + state] = w.reach[node.depth, state]


_NO_POLICY = np.zeros((0, SLOTS), np.float32)
_NO_VALUES = np.zeros(0, np.float32)


class Traversal:
    """Passes over one game's tree. Policies are float32 arrays `[state, slot]`, which hold both players' states.

    A state's entries need not add up to 1, and one that has none is played uniformly.
    """

    def __init__(self, tree: GameTree) -> None:
        self.tree = tree
        shape = (tree.depth, tree.most_states)
        game = (
            tree.nodes,
            tree.index,
            card_set(tree.rules.deck),
            tree.scores,
            bool((tree.scores[0] == THIRTY_ONE).any()),
        )
        reach, values, settled = np.zeros((3, *shape))
        policy, q_values = np.zeros((2, *shape, SLOTS))
        codes = np.zeros((2, tree.most_states, SLOTS), np.uint8)
        self._workspace = _Workspace(*game, reach, values, policy, q_values, settled, codes)
        self.payoffs = tree.payoffs, -tree.payoffs.swapaxes(2, 3).copy()  # from each player's side

    def empty_policy(self) -> np.ndarray:
        """Return a policy of zeros."""
        return np.zeros((self.tree.states, SLOTS), np.float32)

    def reach(self, policy: np.ndarray) -> np.ndarray:
        """Return each state's reach under its own player's policy. Here a state with no entries leads nowhere."""
        reach = np.zeros(self.tree.states, np.float32)
        for player in range(2):
            _write_reach(self._workspace, policy, player, reach)
        return reach

    def value(
        self,
        player: int,
        own: np.ndarray,
        other: np.ndarray,
        payoffs: np.ndarray | None = None,
    ) -> float:
        """Return a player's expected payoff, or the mean of other `payoffs`."""
        payoffs = self.payoffs[player] if payoffs is None else payoffs
        return _traverse(
            self._workspace, _Task(EVALUATE, player, own, other, payoffs, _NO_POLICY, _NO_VALUES, 0.0, 0.0, 0.0)
        )

    def best_response(
        self, player: int, policy: np.ndarray, response: np.ndarray = _NO_POLICY, gains: np.ndarray = _NO_VALUES
    ) -> float:
        """Return the most that a player can expect against `policy`.

        If they are given, `response` gets the best response, and `gains` its counterfactual gain in each state.
        """
        task = _Task(BEST_RESPONSE, player, policy, policy, self.payoffs[player], response, gains, 0.0, 0.0, 0.0)
        return _traverse(self._workspace, task)

    def update_regrets(
        self, player: int, regrets: np.ndarray, average: np.ndarray, weight: float, keep: tuple[float, float]
    ) -> None:
        """Take half an iteration of CFR: update one player's regrets, and add the other's policy to the average."""
        _traverse(
            self._workspace,
            _Task(CFR, player, regrets, regrets, self.payoffs[player], average, _NO_VALUES, weight, *keep),
        )
