"""What a pass over the public tree works on.

A pass walks the tree with a vector over a player's private states. On the way down, a state's *summed reach* is the
probability that the player's own policy makes the moves that lead there, added up over the hands that it may have
held before. On the way up, a state's value is the payoff of one such history, weighted by chance and by the other
player's summed reach.
"""

from typing import NamedTuple

import numpy as np

from ...envs.game.cards import card_set
from ...envs.game.scoring import THIRTY_ONE
from ...envs.tree.game_tree import GameTree
from ...envs.tree.nodes import SLOTS
from ...envs.tree.private_states import StateIndex

EVALUATE, BEST_RESPONSE, CFR = range(3)


class Workspace(NamedTuple):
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


class Task(NamedTuple):
    """One pass for one player. An output that is not wanted is left empty."""

    mode: int
    player: int
    own: np.ndarray  # the player's policy or, in CFR, its regrets
    other: np.ndarray  # likewise, the other player's
    payoffs: np.ndarray  # [low, knocker + 1, own code, other's code]
    result: np.ndarray = np.zeros((0, SLOTS), np.float32)  # gets the best response or, in CFR, the average policy
    gains: np.ndarray = np.zeros(0, np.float32)  # gets what the best response gains over `own` in each state
    q_values: np.ndarray = np.zeros((0, SLOTS))  # gets the value of each legal move
    weight: float = 0.0  # of this iteration in CFR's average
    keep_positive: float = 0.0  # what CFR multiplies the regrets by
    keep_negative: float = 0.0


def new_workspace(tree: GameTree) -> Workspace:
    """Allocate a workspace. It is small, so each pass takes its own, and threads can share a game."""
    shape = (tree.depth, tree.most_states)
    return Workspace(
        nodes=tree.nodes,
        keys=tree.index,
        deck=card_set(tree.rules.deck),
        scores=tree.scores,
        has_31s=bool((tree.scores[0] == THIRTY_ONE).any()),
        reach=np.zeros(shape),
        values=np.zeros(shape),
        policy=np.zeros((*shape, SLOTS)),
        q_values=np.zeros((*shape, SLOTS)),
        settled=np.zeros(shape),
        codes=np.zeros((2, tree.most_states, SLOTS), np.uint8),
    )
