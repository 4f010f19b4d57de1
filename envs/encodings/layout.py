"""Names for the parts of an observation."""

import math
from collections import namedtuple
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Field:
    """A named part of an observation.

    Attributes:
        name: Its key in `Layout.split`.
        count: How many numbers it has or, with `parts`, how many blocks.
        description: What the numbers mean.
        parts: The layout of each block.
    """

    name: str
    count: int
    description: str = ""
    parts: "Layout | None" = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The field's shape: `(count,)`, or `(count, size of a block)`."""
        return (self.count, self.parts.size) if self.parts else (self.count,)

    @property
    def size(self) -> int:
        """The number of values in the field."""
        return math.prod(self.shape)


class Layout:
    """The structure of a flat observation.

    Args:
        fields: The fields, in order.

    Attributes:
        size: The length of the observation.
    """

    def __init__(self, *fields: Field) -> None:
        self.fields = fields
        self.size = sum(field.size for field in fields)

    def __iter__(self) -> Iterator[tuple[int, Field]]:
        """Yield each field's offset, with the field."""
        offset = 0
        for field in self.fields:
            yield offset, field
            offset += field.size

    def split(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        """Cut an observation into its fields.

        Args:
            observation: One observation, or a batch of them.

        Returns:
            An array for each field, by name.
        """
        leading = observation.shape[:-1]
        return {
            field.name: observation[..., offset : offset + field.size].reshape(*leading, *field.shape)
            for offset, field in self
        }

    def offsets(self, name: str, module: str) -> Any:
        """Give the offsets in a form that Numba compiles in as constants.

        Args:
            name: The name of the new named tuple's type.
            module: The module in which that type can be found, for pickling.

        Returns:
            A named tuple with each field's offset, and `size`.
        """
        offsets = {field.name: offset for offset, field in self} | {"size": self.size}
        return namedtuple(name, offsets, module=module)(**offsets)  # type: ignore[misc]
