"""Control variates for a draw, which take the luck of the card out of the draw's estimated value."""

import numpy as np

from ...common.compilation.jit import as_int, inline, kernel
from ...envs.game.engine import stock_is_known
from ...envs.game.scoring import THIRTY_ONE, better, gain, score_swapping_in, seat_score
from ...envs.game.state import NOBODY, TURN, Table

_MEASURES = 6


@inline
def _worst_other_score(table: Table) -> int:
    """Return the worst score among the players who are not to act."""
    worst = 0 if table.low else THIRTY_ONE
    other = as_int(table.seat)
    for _ in range(table.players_in - 1):
        other = as_int(table.left[other])
        score = seat_score(table, other)
        if gain(table, score, worst) > 0:
            worst = score
    return worst


@kernel
def _write_variates(tables: np.ndarray, out: np.ndarray) -> None:
    """Write measures of what the top of the stock does for the hand, each less its mean over the stock."""
    for row in range(len(tables)):
        table = tables[row]
        if table.phase != TURN or stock_is_known(table):
            continue
        seat = as_int(table.seat)
        hand = table.hands[seat]
        score = seat_score(table, seat)
        worst = _worst_other_score(table)
        first_column = 0 if table.knocker == NOBODY else _MEASURES  # a turn after a knock has columns of its own
        measures = out[row, first_column:]
        for depth in range(table.stock_size):
            card = as_int(table.stock[depth])
            drawn = score_swapping_in(table, as_int(hand[0]), as_int(hand[1]), as_int(hand[2]), card)
            after = better(table, score, drawn)
            is_top = depth == table.stock_size - 1
            weight = is_top - 1 / table.stock_size
            lead = gain(table, worst, after)
            measures[0] += weight * gain(table, score, after) / 10
            measures[1] += weight * (after != score)
            measures[2] += weight * (after == THIRTY_ONE)
            measures[3] += weight * (lead > 0)
            measures[4] += weight * (lead >= 0)
            measures[5] += weight * min(max(lead, -10), 10) / 10


def draw_control_variates(tables: np.ndarray) -> np.ndarray:
    """Return a row of variates for each table. Each has a mean of 0, so subtracting any multiple adds no bias."""
    variates = np.zeros((len(tables), 2 * _MEASURES), np.float32)
    _write_variates(tables, variates)
    return variates


def explained_by(q_values: np.ndarray, variates: np.ndarray) -> np.ndarray:
    """Return the part of the draws' values that the variates explain, by ridge regression."""
    gram = variates.T @ variates + np.eye(variates.shape[1], dtype=np.float32)
    return variates @ np.linalg.solve(gram, variates.T @ q_values)
