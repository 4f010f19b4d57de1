"""Rearranges a critic's values between places and seats.

A critic's outputs are by place, with the player to act first, so their meaning changes from step to step. Returns are
added up by seat.
"""

import numpy as np

from ...common.compilation.jit import kernel
from ...envs.game.state import NOBODY


@kernel
def _move(values: np.ndarray, order: np.ndarray, to_seats: bool, out: np.ndarray) -> None:
    for row in range(len(values)):
        for place in range(order.shape[1]):
            seat = order[row, place]
            if seat == NOBODY:
                continue
            if to_seats:
                out[row, seat] = values[row, place]
            else:
                out[row, place] = values[row, seat]


def by_seat(values: np.ndarray, order: np.ndarray, seats: int | None = None) -> np.ndarray:
    """Rearrange values from places to seats, given the seat in each place. A seat that is out gets 0."""
    out = np.zeros((len(values), seats or values.shape[1]), values.dtype)
    _move(values, order, True, out)
    return out


def by_place(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Rearrange values from seats to places, given the seat in each place. An empty place gets 0."""
    out = np.zeros(order.shape, values.dtype)
    _move(values, order, False, out)
    return out
