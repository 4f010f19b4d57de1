"""A game's public tree with its payoffs, and the way between its information states and the engine's tables."""

import functools
import itertools

import numpy as np

from ...common.compilation.intrinsics import lowest_bit
from ...common.compilation.jit import as_int, kernel, subroutine
from ..game.actions import CALL_HIGH, DISCARD, KEEP, unpack_event
from ..game.batch import Batch
from ..game.cards import NO_CARD, bit, card_set, lowest_three
from ..game.engine import hand_set, top_discard
from ..game.hidden import given_up
from ..game.rules import Rules
from ..game.scoring import THIRTY_ONE, score_at
from ..game.showdown import show_hands
from ..game.state import (
    BY_KNOCK,
    BY_THIRTY_ONE,
    CALLING,
    DISCARDING,
    NOBODY,
    RECENT_EVENTS,
    TABLE,
    Table,
    blank_table,
    tables_from_bytes,
)
from .nodes import DEALING, NODE, SLOTS, Node, build_nodes, follow, open_round
from .private_states import HALF, StateIndex, compress, expand, hand_bits, keys_at, position_of, state_index
from .size import tree_size

SHOWN_31 = THIRTY_ONE + 1  # in place of a score: a 31 that ends the round


@kernel
def _write_payoffs(tables: np.ndarray, hands: np.ndarray, payoffs: np.ndarray) -> None:
    """Have the engine settle every pair of scores, with every knocker. See `GameTree.payoffs`."""
    table = tables[0]
    for case in range(6):
        low = case // 3
        knocker = case % 3 - 1
        for first in range(SHOWN_31 + 1):
            for second in range(SHOWN_31 + 1):
                if not hands[low, first] or not hands[low, second]:
                    continue
                open_round(table, 1)
                table.low = low
                table.knocker = knocker
                table.ending = BY_THIRTY_ONE if max(first, second) == SHOWN_31 else BY_KNOCK
                for seat, score in enumerate((first, second)):
                    table.hands[seat, 0], table.hands[seat, 1], table.hands[seat, 2] = lowest_three(hands[low, score])
                show_hands(table)
                payoffs[low, knocker + 1, first, second] = table.lives_lost[1] - table.lives_lost[0]


@kernel
def _score_hands(tables: np.ndarray, hands: np.ndarray, scores: np.ndarray, examples: np.ndarray) -> None:
    """Write the score of each hand in a high and in a low round, and a hand for each score."""
    table = tables[0]
    for low in range(2):
        table.low = low
        for hand in hands:
            a, b, c = lowest_three(hand)
            scores[low, compress(hand, table.rules.deck)] = score = score_at(table, a, b, c)
            examples[low, score] = hand
    examples[0, SHOWN_31] = examples[0, THIRTY_ONE]


@kernel
def _number_states(nodes: np.ndarray, index: StateIndex) -> tuple[int, int]:
    """Set each node's `first_state`. Returns the number of states, and the most that a player has at one node."""
    total = most = 0
    for node in nodes:
        node.first_state = total
        total += len(keys_at(index, node, as_int(node.player))) if node.player != NOBODY else 0
        most = max(most, len(keys_at(index, node, 0)), len(keys_at(index, node, 1)))
    return total, most


@subroutine
def _child(nodes: np.ndarray, parent: int, action: int) -> int:
    child = parent + 1
    while child < nodes[parent].end and nodes[child].action != action:
        child = as_int(nodes[child].end)
    return child if child < nodes[parent].end else 0


@kernel
def _locate(nodes: np.ndarray, index: StateIndex, tables: np.ndarray, rows: np.ndarray, states: np.ndarray) -> None:
    for place, row in enumerate(rows):
        table = tables[row]
        at = 0
        number = 0
        while number < table.event_count or nodes[at].phase == DEALING:
            _, action, top = unpack_event(table.recent[number % RECENT_EVENTS])
            if nodes[at].phase == DEALING:  # the first discard is the top card that the first move faced
                at = _child(nodes, at, DISCARD + (top if number < table.event_count else top_discard(table)))
            else:
                at = _child(nodes, at, action)
                number += 1
        node = nodes[at]
        widow = compress(given_up(table, table.seat), nodes[at].free)
        key = compress(hand_set(table, table.seat), node.free) | widow | widow << HALF
        states[place] = node.first_state + position_of(index, key)


@subroutine
def _deal_state(table: Table, node: Node, key: int) -> None:
    """Give the seat to act the cards of a key, and put the other free cards in the other hidden places."""
    hand = expand(hand_bits(key), node.free)
    widow = expand(key >> HALF, node.free)
    others = node.free & ~(hand | widow)
    for seat in range(2):
        cards = hand if seat == table.seat else others
        for slot in range(4):
            if table.hands[seat, slot] != NO_CARD and node.free & bit(table.hands[seat, slot]):
                table.hands[seat, slot] = lowest_bit(cards)
                cards &= cards - 1
        others = others if seat == table.seat else cards
    for slot in range(3 * (table.widow[0] != NO_CARD)):
        table.widow[slot] = lowest_bit(widow or others)
        widow, others = (widow & (widow - 1), others) if widow else (0, others & (others - 1))
    for depth in range(table.stock_size):
        table.stock[depth] = lowest_bit(others)
        others = others & (others - 1)


@kernel
def _write_tables(
    nodes: np.ndarray, index: StateIndex, owners: np.ndarray, states: np.ndarray, dealer: int, public: np.ndarray,
    tables: np.ndarray,
) -> None:  # fmt: skip
    for row, owner in enumerate(owners):
        node = nodes[owner]
        if not row or owner != owners[row - 1]:  # replay the public events, from the root down
            at = 0
            open_round(public[0], dealer)
            while at != owner:
                child = at + 1
                while nodes[child].end <= owner:
                    child = as_int(nodes[child].end)
                follow(public, as_int(nodes[at].phase), as_int(nodes[child].action))
                at = child
        tables[row] = public[0]
        _deal_state(tables[row], node, keys_at(index, node, as_int(node.player))[states[row] - node.first_state])


@kernel
def _write_actions(tables: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
    for place, row in enumerate(rows):
        table = tables[row]
        cards = hand_set(tables[row], tables[row].seat)
        for slot in range(SLOTS):
            if table.phase == DISCARDING:
                actions[place, slot] = DISCARD + lowest_bit(cards)
                cards &= cards - 1
            else:  # a slot that the phase lacks gets an action that is illegal in it
                first = CALL_HIGH if table.phase == CALLING else KEEP if table.phase > DISCARDING else 0
                actions[place, slot] = first + slot if slot < 2 else slot


def slot_actions(batch: Batch, rows: np.ndarray) -> np.ndarray:
    """Return the action id that each slot stands for at each of the rows, as `[row, slot]`."""
    actions = np.empty((len(rows), SLOTS), np.int64)
    _write_actions(batch.tables, rows, actions)
    return actions


class GameTree:
    """The first round of a match under these rules. A policy for it is an array `[state, slot]`.

    Attributes:
        nodes: The public tree, in depth-first order.
        states: The number of information states at which someone is to act.
        scores: By whether the round is low, and by a hand's bit set among the deck's cards: its score.
        payoffs: By whether the round is low, the knocker plus 1, and each player's score or `SHOWN_31`: the lives that
            player 1 loses less those that player 0 loses.

    Raises:
        InputError: The game cannot be analysed exactly.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.nodes = np.zeros(tree_size(rules).nodes, NODE)
        self.index = state_index(rules.deck_size, rules.widow)
        tables = self._blank_tables(RECENT_EVENTS)
        build_nodes(tables, np.zeros(len(tables), np.int64), self.nodes)
        self.states, self.most_states = _number_states(self.nodes, self.index)
        self.depth = int(self.nodes["depth"].max()) + 1
        self._first_states = self.nodes["first_state"].copy()
        hands = np.array([card_set(cards) for cards in itertools.combinations(rules.deck, 3)])
        self.scores = np.zeros((2, 1 << rules.deck_size), np.int8)
        examples = np.zeros((2, SHOWN_31 + 1), np.int64)
        self.payoffs = np.zeros((2, 3, SHOWN_31 + 1, SHOWN_31 + 1))
        _score_hands(tables, hands, self.scores, examples)
        _write_payoffs(tables, examples, self.payoffs)

    def _blank_tables(self, count: int) -> np.ndarray:
        return tables_from_bytes(count * blank_table(2, self.rules).tobytes())

    def locate(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """Return the information state of the seat to act at each of the rows, which must play these rules."""
        states = np.empty(len(rows), np.int64)
        _locate(self.nodes, self.index, batch.tables, rows, states)
        return states

    def tables_in(self, states: np.ndarray, dealer: int = 1) -> Batch:
        """Return a batch with a table in each of these information states. Sorted states are much faster."""
        batch = Batch(1, [(2, self.rules)])
        batch.tables = np.empty(len(states), TABLE)
        batch.rows = np.arange(len(states))
        owners = np.searchsorted(self._first_states, states, "right") - 1
        _write_tables(self.nodes, self.index, owners, states, dealer, self._blank_tables(1), batch.tables)
        batch.log = batch.tables["recent"]  # no round here is longer than a table remembers
        return batch


@functools.lru_cache(maxsize=2)
def game_tree(rules: Rules) -> GameTree:
    """Return the tree of these rules, which is built once."""
    return GameTree(rules)
