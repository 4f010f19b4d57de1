"""The agent `search`: Monte Carlo rollouts from guesses at the hidden cards."""

from typing import Any

import numpy as np

from ...common.intrinsics import lowest_bit
from ...common.jit import as_int, inline, kernel, subroutine
from ...common.values import whole_number
from ...envs.encodings.base import FIRST_ROW
from ...envs.game.actions import ACTIONS
from ...envs.game.batch import Batch
from ...envs.game.cards import bit
from ...envs.game.engine import hand_set, legal_actions, play
from ...envs.game.hidden import hidden_cards, redact
from ...envs.game.rng import derive, root_seed
from ...envs.game.rules import MAX_PLAYERS
from ...envs.game.state import ROUND_OVER, TABLE, Table
from ...envs.game.view import View, redacted_table
from ...envs.rewards import share
from ..base import Agent, require_turn
from ..scripted.heuristics import expert_move
from .guesses import deal_world, guess_hands

_VALUE, _COUNT, _LEAD, _SQUARES = range(4)
# In standard errors of an action's lead over the expert's move: when to give it up, and when to trust it.
_ERRORS_TO_PRUNE, _ERRORS_TO_PREFER = 2.0, 0.7
_PRUNE_EVERY = 32
_GUESSES_PER_ROLLOUT = 2
_LONGEST_ROLLOUT = 2000  # a round without `max_laps` need not end
_SHARE_EXPONENT = 1.7  # makes the share of lives close to the chance to win


@subroutine
def _roll_out(table: Table, action: int) -> float:
    seat = as_int(table.seat)
    play(table, action)
    for _ in range(_LONGEST_ROLLOUT):
        if table.phase == ROUND_OVER:
            break
        play(table, expert_move(table))
    return share(table, seat, _SHARE_EXPONENT)


@inline
def _lead(sums: np.ndarray, errors: float) -> float:
    """An action's mean lead over the expert's move, shifted by so many standard errors."""
    count, mean = sums[_COUNT], sums[_LEAD] / sums[_COUNT]
    return mean + errors * np.sqrt(max(sums[_SQUARES] / count - mean * mean, 0) / count)


@subroutine
def _compare(
    scratch: np.ndarray, rollouts: int, prune: bool, guesses: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> int:
    """Roll out the position in `scratch[0]`, adding up `sums[action]`, and return the best action."""
    root, world, game = scratch[0], scratch[1], scratch[2]
    hidden, usual = hidden_cards(root, as_int(root.seat)), expert_move(root)
    rivals = legal_actions(root) & ~bit(usual)
    guess_hands(root, hidden, guesses, weights)
    for rollout in range(1, rollouts + 1):
        scratch[1] = root
        world.stream = derive(root.stream, rollout)
        deal_world(world, hidden, guesses, weights)
        # Every action meets the same cards, which takes most of the luck out of the comparison.
        scratch[2] = world
        usual_value = _roll_out(game, usual)
        sums[usual, _VALUE] += usual_value / rollouts
        remaining = rivals
        while remaining:
            action = lowest_bit(remaining)
            remaining ^= bit(action)
            scratch[2] = world
            lead = _roll_out(game, action) - usual_value
            sums[action, _VALUE] += (usual_value + lead) / rollouts
            sums[action, _COUNT] += 1
            sums[action, _LEAD] += lead
            sums[action, _SQUARES] += lead * lead
            if prune and rollout % _PRUNE_EVERY == 0 and _lead(sums[action], _ERRORS_TO_PRUNE) < 0:
                rivals ^= bit(action)
        if not rivals:
            break
    best, best_lead = usual, 0.0
    for action in range(ACTIONS):
        if rivals >> action & 1 and _lead(sums[action], -_ERRORS_TO_PREFER) > best_lead:
            best, best_lead = action, _lead(sums[action], -_ERRORS_TO_PREFER)
    return best


@kernel
def _search(
    tables: np.ndarray,
    rows: np.ndarray,
    seed: Any,
    rollouts: int,
    prune: bool,
    scratch: np.ndarray,
    guesses: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    actions: np.ndarray,
) -> None:
    root = scratch[0]
    for index in range(len(rows)):
        scratch[0] = tables[rows[index]]
        redact(root, as_int(root.seat))
        # Seeded by the position alone, so that a view always gets the same answer.
        root.stream = derive(derive(derive(seed, hand_set(root, root.seat)), root.piled), root.event_count)
        actions[index] = _compare(scratch, rollouts, prune, guesses, weights, sums[index])


class SearchAgent(Agent):
    """Plays each legal action in `rollouts` likely deals, finishes the round as `expert`, and picks the best."""

    needs_views = False
    batch_size = 32
    DEFAULT_ROLLOUTS = 400

    def __init__(self, rollouts: int = DEFAULT_ROLLOUTS, seed: int = 0) -> None:
        self.rollouts = whole_number("the search budget, rollouts,", rollouts, 1, 1_000_000)
        self.name = "search" if rollouts == self.DEFAULT_ROLLOUTS else f"search:{rollouts}"
        self._seed = root_seed(seed, "agent")

    def _think(self, tables: np.ndarray, rows: np.ndarray, prune: bool = True) -> tuple[np.ndarray, np.ndarray]:
        shape = MAX_PLAYERS, _GUESSES_PER_ROLLOUT * self.rollouts
        work = np.zeros(3, TABLE), np.empty(shape, np.int64), np.empty(shape)
        sums, actions = np.zeros((len(rows), ACTIONS, 4)), np.empty(len(rows), np.int64)
        _search(tables, rows, self._seed, self.rollouts, prune, *work, sums, actions)
        return sums[..., _VALUE], actions

    def act(self, view: View) -> int:
        require_turn(view)
        return int(self._think(redacted_table(view), FIRST_ROW)[1][0])

    def values(self, view: View) -> dict[int, float]:
        """The estimated chance of winning the match after each action."""
        require_turn(view)
        values = self._think(redacted_table(view), FIRST_ROW, prune=False)[0][0]
        return {action: float(values[action]) for action in view.legal_actions}

    def act_batch(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        return self._think(batch.tables, rows)[1]
