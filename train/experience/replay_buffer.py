"""A replay buffer of n-step transitions that keeps the mask of each next state."""

from typing import NamedTuple

import numpy as np

from ...common.tensor_file import Tensors


class Transitions(NamedTuple):
    """Columns of transitions. The target is `returns + discounts * value(next_observations)`.

    The discount is 0 past an episode's end.
    """

    observations: np.ndarray
    actions: np.ndarray
    returns: np.ndarray
    discounts: np.ndarray
    next_observations: np.ndarray
    next_masks: np.ndarray


def n_step_transitions(steps: Transitions, episode_ends: np.ndarray, n_step: int) -> Transitions:
    """Join one-step transitions `[time, table]` into flat n-step ones, stopping where an episode or the data ends."""
    times, tables = np.indices(episode_ends.shape)
    returns, discounts, last = steps.returns.copy(), steps.discounts.copy(), times
    for _ in range(n_step - 1):
        goes_on = ~episode_ends[last, tables] & (last + 1 < len(episode_ends))
        last = last + goes_on
        returns += goes_on * discounts * steps.returns[last, tables]
        discounts *= np.where(goes_on, steps.discounts[last, tables], 1)
    next_columns = steps.next_observations[last, tables], steps.next_masks[last, tables]
    joined = steps.observations, steps.actions, returns, discounts, *next_columns
    return Transitions(*(column.reshape(-1, *column.shape[2:]) for column in joined))


def empty_transitions(shape: tuple[int, ...], inputs: int, actions: int) -> Transitions:
    """Allocate transitions of this leading shape, for observations and masks of these sizes."""
    # Observations lie within ±1 and are coarse, so half precision loses nothing that matters.
    return Transitions(
        np.zeros((*shape, inputs), np.float16),
        np.zeros(shape, np.int64),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.float32),
        np.zeros((*shape, inputs), np.float16),
        np.zeros((*shape, actions), bool),
    )


def bytes_per_transition(inputs: int, actions: int) -> int:
    """Return the memory that one transition takes."""
    return sum(column.nbytes for column in empty_transitions((1,), inputs, actions))


class ReplayBuffer:
    """A ring buffer of transitions."""

    def __init__(self, capacity: int, inputs: int, actions: int) -> None:
        self.capacity, self.added = capacity, 0
        self.columns = empty_transitions((capacity,), inputs, actions)

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, transitions: Transitions) -> None:
        """Add transitions, in place of the oldest once it is full."""
        count = len(transitions.actions)
        places = np.arange(self.added, self.added + count)[-self.capacity :] % self.capacity
        for column, new in zip(self.columns, transitions, strict=True):
            column[places] = new[-self.capacity :]
        self.added += count

    def sample(self, count: int, random: np.random.Generator) -> Transitions:
        """Draw transitions uniformly, with replacement."""
        rows = random.integers(len(self), size=count)
        return Transitions(*(column.take(rows, axis=0) for column in self.columns))

    def state(self) -> Tensors:
        """Return the transitions held, and how many were ever added."""
        filled = {name: column[: len(self)] for name, column in self.columns._asdict().items()}
        return filled | {"added": np.array(self.added)}

    def restore(self, tensors: Tensors) -> None:
        """Go on from a `state`."""
        self.added = tensors["added"].item()
        for name, column in self.columns._asdict().items():
            column[: len(self)] = tensors[name]
