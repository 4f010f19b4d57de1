"""The agent `search`: Monte Carlo rollouts from guesses at the hidden cards."""

from typing import Any

import numpy as np

from ..envs.actions import ACTIONS
from ..envs.batch import Batch
from ..envs.encodings.base import FIRST_ROW
from ..envs.engine import hand_set, legal_actions, play
from ..envs.errors import whole_number
from ..envs.hidden import hidden_cards, redact
from ..envs.jit import kernel, lowest_bit
from ..envs.rewards import share
from ..envs.rng import derive, root_seed
from ..envs.rules import MAX_PLAYERS
from ..envs.state import ROUND_OVER, TABLE, Table
from ..envs.view import View, redacted_table
from .base import Agent, require_turn
from .belief import deal_world, guess_hands
from .heuristics import expert_move

_GUESSES_PER_ROLLOUT = 4
_LONGEST_ROLLOUT = 2000  # a round without `max_laps` need not end
_SHARE_EXPONENT = 1.7  # makes the share of lives close to the chance to win


@kernel
def _roll_out(table: Table, action: int) -> float:
    seat = np.int64(table.seat)
    play(table, action)
    for _ in range(_LONGEST_ROLLOUT):
        if table.phase == ROUND_OVER:
            break
        play(table, expert_move(table))
    return share(table, seat, _SHARE_EXPONENT)  # type: ignore[arg-type]


@kernel
def _search(
    tables: np.ndarray,
    rows: np.ndarray,
    seed: Any,
    rollouts: int,
    scratch: np.ndarray,
    guesses: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    actions: np.ndarray,
) -> None:
    root, world, game = scratch[0], scratch[1], scratch[2]
    for index in range(len(rows)):
        scratch[0] = tables[rows[index]]
        seat = np.int64(root.seat)
        redact(root, seat)  # type: ignore[arg-type]
        # Seeded by the position alone, so that a view always gets the same answer.
        root.stream = derive(derive(derive(seed, hand_set(root, seat)), root.piled), root.event_count)  # type: ignore[arg-type]
        hidden, legal = hidden_cards(root, seat), legal_actions(root)  # type: ignore[arg-type]
        guess_hands(root, hidden, guesses, weights)
        for rollout in range(rollouts):
            scratch[1] = root
            world.stream = derive(root.stream, rollout)
            deal_world(world, hidden, guesses, weights)
            # Every action meets the same cards, which takes most of the luck out of the comparison.
            remaining = legal
            while remaining:
                scratch[2] = world
                values[index, lowest_bit(remaining)] += _roll_out(game, lowest_bit(remaining)) / rollouts
                remaining &= remaining - 1
        best = expert_move(root)
        for action in range(ACTIONS):
            if legal >> action & 1 and values[index, action] > values[index, best]:
                best = action
        actions[index] = best


class SearchAgent(Agent):
    """Plays each legal action in `rollouts` likely deals, finishes the round as `expert`, and picks the best."""

    needs_views = False
    batch_size = 32
    DEFAULT_ROLLOUTS = 400

    def __init__(self, rollouts: int = DEFAULT_ROLLOUTS, seed: int = 0) -> None:
        self.rollouts = whole_number("the search budget", rollouts, 1, 1_000_000)
        self.name = "search" if rollouts == self.DEFAULT_ROLLOUTS else f"search:{rollouts}"
        self._seed = root_seed(seed, "agent")

    def _think(self, tables: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shape = MAX_PLAYERS, _GUESSES_PER_ROLLOUT * self.rollouts
        work = np.zeros(3, TABLE), np.empty(shape, np.int64), np.empty(shape)
        values, actions = np.zeros((len(rows), ACTIONS)), np.empty(len(rows), np.int64)
        _search(tables, rows, self._seed, self.rollouts, *work, values, actions)
        return values, actions

    def act(self, view: View) -> int:
        require_turn(view)
        return int(self._think(redacted_table(view), FIRST_ROW)[1][0])

    def values(self, view: View) -> dict[int, float]:
        """The estimated chance of winning the match after each action."""
        require_turn(view)
        values = self._think(redacted_table(view), FIRST_ROW)[0][0]
        return {action: float(values[action]) for action in view.legal_actions}

    def act_batch(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        return self._think(batch.tables, rows)[1]
