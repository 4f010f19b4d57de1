"""Names for the parts of an observation."""

import math
from collections import namedtuple
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Field:
    """`count` numbers or, with `parts`, `count` blocks that each have that layout."""

    name: str
    count: int
    description: str = ""
    parts: "Layout | None" = None

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.count, self.parts.size) if self.parts else (self.count,)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Layout:
    """The fields of a flat observation, in order."""

    def __init__(self, *fields: Field) -> None:
        self.fields = fields
        self.size = sum(field.size for field in fields)

    def __iter__(self) -> Iterator[tuple[int, Field]]:
        """Each field with its offset."""
        offset = 0
        for field in self.fields:
            yield offset, field
            offset += field.size

    def split(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        """The fields of one observation, or of a batch, by name."""
        leading = observation.shape[:-1]
        return {
            field.name: observation[..., offset : offset + field.size].reshape(*leading, *field.shape)
            for offset, field in self
        }

    def offsets(self, name: str, module: str) -> Any:
        """The offsets and `size` as a named tuple, which Numba compiles in as constants."""
        offsets = {field.name: offset for offset, field in self} | {"size": self.size}
        return namedtuple(name, offsets, module=module)(**offsets)  # type: ignore[misc]
