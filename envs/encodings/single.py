"""Fast observations of a single match."""

from typing import Any

import numpy as np

from ...common.compilation.jit import entry_point
from ..game.match import Match
from ..game.state import TABLE
from .base import FIRST_ROW, CompiledEncoding, Encoding


class Observer:
    """Encodes one match as PettingZoo wants it, in new arrays that the caller may keep."""

    def __init__(self, encoding: Encoding, players: int) -> None:
        self._encoding = encoding
        self._players = players
        self._observations, self._masks = encoding.empty(1, players)
        self._observation = self._observations[0]
        self._mask = self._masks[0]
        self._write = None
        if isinstance(encoding, CompiledEncoding):
            examples = np.zeros(1, TABLE), FIRST_ROW, 0, self._observations, self._masks
            self._write = entry_point(type(encoding).write, *examples)

    def __reduce__(self) -> tuple[Any, ...]:
        # Built anew: pickling would detach the array views from their buffers.
        return Observer, (self._encoding, self._players)

    def observe(self, match: Match, seat: int) -> dict[str, np.ndarray]:
        """Return the seat's `observation` and `action_mask`."""
        if self._write is None:
            observation, mask = self._encoding.observe_view(match.view(seat))
            return {"observation": observation, "action_mask": mask}
        self._write(match.tables, FIRST_ROW, seat, self._observations, self._masks)
        return {"observation": self._observation.copy(), "action_mask": self._mask.copy()}
