"""Tables whose agents are all baselines, so that a single kernel can play the caller's move and all the replies.

That visits each table once, and leaves threads little Python to wait for.
"""

from collections.abc import Sequence

import numpy as np

from ...common.compilation.intrinsics import prefetch_ahead
from ...common.compilation.jit import inline, kernel
from ...envs.game.batch import Batch, play_row
from ...envs.game.state import Table
from ..base import Agent
from ..scripted.baselines import ExpertAgent, GuideAgent, RandomAgent, random_move
from ..scripted.heuristics import expert_move, guide_move
from ..seating import agent_is_to_act
from .seated_tables import SeatedTables

_BASELINES = (RandomAgent, GuideAgent, ExpertAgent)
_RANDOM = _BASELINES.index(RandomAgent)
_GUIDE = _BASELINES.index(GuideAgent)
_MOST_MOVES = 1000  # at one table; the general loop then takes over, and refuses a round that is endless


@inline
def _baseline_move(table: Table, kind: int) -> int:
    if kind == _RANDOM:
        return random_move(table)
    if kind == _GUIDE:
        return guide_move(table)
    return expert_move(table)


@kernel
def _play(
    tables: np.ndarray, log: np.ndarray, tallies: np.ndarray, rows: np.ndarray, ids: np.ndarray, seating: np.ndarray,
    kinds: np.ndarray,
) -> bool:  # fmt: skip
    """Play the caller's `ids`, if there are any, and then the agents' moves. Returns whether none is still to act."""
    is_done = True
    for index, row in enumerate(rows):
        prefetch_ahead(tables, row)
        table = tables[row]
        for move in range(_MOST_MOVES):
            if move == 0 and len(ids):
                action = ids[index]
            elif agent_is_to_act(table, seating[row]):
                action = _baseline_move(table, kinds[seating[row, table.seat]])
            else:
                break
            play_row(tables, log, tallies, row, action)
        else:
            is_done = False
    return is_done


class BaselineTables(SeatedTables):
    """`SeatedTables` for agents that `can_seat` accepts."""

    def __init__(self, batch: Batch, agents: Sequence[Agent], reward: int) -> None:
        super().__init__(batch, agents, reward)
        self._kinds = np.array([_BASELINES.index(type(agent)) for agent in agents])  # type: ignore[arg-type]

    @staticmethod
    def can_seat(batch: Batch, agents: Sequence[Agent]) -> bool:
        """Say whether the agents are all baselines, and the batch has no log, which a kernel could not grow."""
        return not len(batch.log) and all(type(agent) in _BASELINES for agent in agents)

    def let_agents_play(self, rows: np.ndarray) -> None:
        self._move(rows, rows[:0])

    def _move(self, rows: np.ndarray, ids: np.ndarray) -> None:
        batch = self.batch
        if not _play(batch.tables, batch.log, batch.tallies, rows, ids, self.seating, self._kinds):
            super().let_agents_play(rows)
