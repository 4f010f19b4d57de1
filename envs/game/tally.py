"""Counts of what happened to each seat in a match."""

import numpy as np

from ...common.compilation.jit import inline, subroutine
from .scoring import THIRTY_ONE
from .state import BY_STALLING, BY_THIRTY_ONE, NOBODY, Table

COUNTERS = 10
(
    WINS,
    DOUBLED_PLACE,
    ROUNDS,
    TURNS,
    LIVES_LOST,
    KNOCKS,
    DOUBLED_KNOCK_SCORE,
    KNOCKS_LOST,
    THIRTY_ONES,
    STALLED_ROUNDS,
) = range(COUNTERS)


@inline
def _finishing_order(table: Table, seat: int) -> int:
    if table.rules.target_points:
        return table.points[seat]
    return table.round + 1 if seat == table.winner else table.out_in_round[seat]


@inline
def _knock_lost(table: Table) -> bool:
    """Say whether the knock cost a life or, in the points version, had the lowest score."""
    if not table.rules.target_points:
        return table.lives_lost[table.knocker] > 0
    lowest = THIRTY_ONE
    for seat in range(table.players):
        lowest = min(lowest, table.scores[seat])
    return table.scores[table.knocker] == lowest


@subroutine
def count_round(table: Table, counts: np.ndarray) -> None:
    """Add a finished round to `counts[seat, counter]`."""
    for seat in range(table.players):
        if table.scores[seat]:
            counts[seat, ROUNDS] += 1
            counts[seat, TURNS] += table.turns[seat]
            counts[seat, LIVES_LOST] += table.lives_lost[seat]
            counts[seat, THIRTY_ONES] += table.ending == BY_THIRTY_ONE and table.scores[seat] == THIRTY_ONE
            counts[seat, STALLED_ROUNDS] += table.ending == BY_STALLING
    if table.knocker != NOBODY:
        counts[table.knocker, KNOCKS] += 1
        counts[table.knocker, DOUBLED_KNOCK_SCORE] += table.scores[table.knocker]
        counts[table.knocker, KNOCKS_LOST] += _knock_lost(table)
    if table.winner == NOBODY:
        return
    counts[table.winner, WINS] = 1
    for seat in range(table.players):
        # Players who finish level share the places that they cover.
        counts[seat, DOUBLED_PLACE] = 1
        for other in range(table.players):
            lead = _finishing_order(table, other) - _finishing_order(table, seat)
            counts[seat, DOUBLED_PLACE] += 2 * (lead > 0) + (lead == 0)
