"""A critic's values, which come by place, as values by seat, which keep their meaning from step to step."""

import numpy as np

from ...common.jit import kernel
from ...envs.game.state import NOBODY


@kernel
def _move(values: np.ndarray, order: np.ndarray, to_seats: bool, out: np.ndarray) -> None:
    for row in range(len(values)):
        for place in range(order.shape[1]):
            if order[row, place] != NOBODY and to_seats:
                out[row, order[row, place]] = values[row, place]
            elif order[row, place] != NOBODY:
                out[row, place] = values[row, order[row, place]]


def by_seat(values: np.ndarray, order: np.ndarray, seats: int | None = None) -> np.ndarray:
    """A seat that is out gets 0."""
    _move(values, order, True, out := np.zeros((len(values), seats or values.shape[1]), values.dtype))
    return out


def by_place(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    _move(values, order, False, out := np.zeros(order.shape, values.dtype))
    return out
