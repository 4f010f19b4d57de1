"""A uniform sample of everything that a run has seen, from which to learn an average."""

import numpy as np

from ...common.tensor_file import Tensors


class ReservoirBuffer:
    """Keeps each row that was ever added with the same probability, where a replay buffer keeps the newest.

    Args:
        capacity: The rows that it holds.
        columns: For each column, by name, an array with no rows that has its shape and its type.
    """

    def __init__(self, capacity: int, **columns: np.ndarray) -> None:
        self.capacity = capacity
        self.added = 0
        self._columns = {name: np.zeros((capacity, *like.shape[1:]), like.dtype) for name, like in columns.items()}

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, random: np.random.Generator, **columns: np.ndarray) -> None:
        """Offer the rows of these `columns`. Once it is full, `random` decides which of them replace others."""
        numbers = self.added + np.arange(len(next(iter(columns.values()))))
        places = np.where(numbers < self.capacity, numbers, random.integers(numbers + 1))
        is_kept = places < self.capacity
        for name, column in self._columns.items():
            column[places[is_kept]] = columns[name][is_kept]
        self.added += len(numbers)

    def sample(self, count: int, random: np.random.Generator) -> list[np.ndarray]:
        """Draw `count` rows by the generator `random`, and return the columns in order. An empty one gives no rows."""
        rows = random.integers(len(self), size=count) if len(self) else np.zeros(0, np.int64)
        return [column.take(rows, axis=0) for column in self._columns.values()]

    def state(self) -> Tensors:
        """Return the rows held, and how many were ever added."""
        return {name: column[: len(self)] for name, column in self._columns.items()} | {"added": np.array(self.added)}

    def restore(self, tensors: Tensors) -> None:
        """Go on from the `tensors` that `state` gave."""
        self.added = tensors["added"].item()
        for name, column in self._columns.items():
            column[: len(self)] = tensors[name]
