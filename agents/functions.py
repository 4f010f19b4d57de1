"""Batched functions as agents, such as models that were trained elsewhere."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..common.errors import IllegalActionError, described
from ..common.generators import borrowed_generators
from ..common.plugins import USERS_FAULTS
from ..envs.encodings import EncodingSpec, load_encoding
from ..envs.encodings.base import FIRST_ROW
from ..envs.game.actions import action_array
from ..envs.game.batch import Batch
from ..envs.game.match import Match
from ..envs.game.rng import decision_seeds
from ..envs.game.view import View
from .base import Agent, require_turn
from .guards import fault_at, legal_moves, shown_to


class FunctionAgent(Agent):
    """A batched `function(observations, masks) -> actions`, in the given encoding. The masks are bool."""

    batch_size = 2048

    def __init__(
        self,
        function: Callable[[np.ndarray, np.ndarray], Any],
        encoding: EncodingSpec = "cards",
        name: str | None = None,
    ) -> None:
        self.function, self.encoding = function, load_encoding(encoding)
        self.name = name or str(getattr(function, "__name__", "function"))

    def _call(self, observations: np.ndarray, masks: np.ndarray, batch: Batch, rows: np.ndarray) -> Any:
        return self.function(observations, masks.astype(bool))

    def _first_failing(self, observations: np.ndarray, masks: np.ndarray, batch: Batch, rows: np.ndarray) -> int:
        """The row that makes the function raise on its own, so that the report shows the right position."""
        for index in range(len(masks)):
            try:
                self._call(observations[index : index + 1], masks[index : index + 1], batch, rows[index : index + 1])
            except USERS_FAULTS:
                return int(rows[index])
        return int(rows[0])

    def _moves(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        shown = shown_to(self.encoding, batch, rows)
        observations, masks = self.encoding.observe(*shown)
        try:
            result = self._call(observations, masks, batch, rows)
        except USERS_FAULTS as error:
            row = self._first_failing(observations, masks, batch, rows)
            raise fault_at(self.name, f"raised {described(error)}", batch, row) from error
        try:
            actions = action_array(result, len(masks))
        except IllegalActionError as error:
            raise fault_at(self.name, f"moved illegally: {error}", batch, rows[0]) from None
        allowed = (masks * (actions[:, None] == np.arange(masks.shape[1]))).any(axis=1)
        if not allowed.all():
            index = int(allowed.argmin())
            problem = f"moved illegally: action {actions[index]} is not one of {np.flatnonzero(masks[index]).tolist()}"
            raise fault_at(self.name, problem, batch, rows[index])
        return legal_moves(self.name, self.encoding.decode(*shown, actions), batch, rows)

    def act(self, view: View) -> int:
        require_turn(view)
        return int(self._moves(Batch.of_view(view), FIRST_ROW)[0])

    def act_in(self, match: Match) -> int:
        batch = Batch.of_view(match.view())
        batch.memories[0] = match.memories
        with borrowed_generators(decision_seeds(match.tables, FIRST_ROW)[0]):
            return int(self._moves(batch, FIRST_ROW)[0])

    def act_batch(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        with borrowed_generators(sum(decision_seeds(batch.tables, rows[:1]))):
            return self._moves(batch, rows)


class RecurrentAgent(FunctionAgent):
    """A batched `function(observations, masks, states, starts) -> (actions, states)`, with a memory.

    Each seat at each table has a row of `states`. At its first move of a match that row is `initial_state`,
    and its entry in `starts` is true.
    """

    has_memory = True

    def __init__(
        self,
        function: Callable[..., Any],
        initial_state: Any,
        encoding: EncodingSpec = "cards",
        name: str | None = None,
    ) -> None:
        super().__init__(function, encoding, name)
        self.initial = np.array(initial_state)

    def _call(self, observations: np.ndarray, masks: np.ndarray, batch: Batch, rows: np.ndarray) -> Any:
        seats = batch.tables["seat"][rows].tolist()
        places = [(batch.memories.setdefault(row, {}), seat) for row, seat in zip(rows.tolist(), seats, strict=True)]
        states = np.stack([memories.get(seat, self.initial) for memories, seat in places])
        starts = np.array([seat not in memories for memories, seat in places])
        actions, following = self.function(observations, masks.astype(bool), states, starts)  # type: ignore[call-arg]
        if (following := np.array(following)).shape != states.shape:
            raise ValueError(f"it was given states of shape {states.shape}, but returned {following.shape}")
        for (memories, seat), state in zip(places, following, strict=True):
            memories[seat] = state
        return actions
