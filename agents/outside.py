"""Other people's agents, wrapped so that a crash or a bad move is caught and explained."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..common.errors import IllegalActionError, InputError, brief
from ..common.plugins import build_class
from ..envs.encodings import EncodingSpec, load_encoding
from ..envs.game.actions import action_array, action_id
from ..envs.game.batch import Batch
from ..envs.game.match import why_illegal
from ..envs.game.view import View
from .base import Agent, AgentError, require_turn


def _raised(error: Exception) -> str:
    return f"raised {type(error).__name__}: {error}"


class ViewAgent(Agent):
    """Any object with `act(view)`. One object plays at many tables in turn, so it should keep no game state."""

    def __init__(self, bot: Any, name: str, class_spec: str | None = None) -> None:
        if not callable(getattr(bot, "act", None)):
            raise InputError(f"{brief(name)} is not an agent: it has no method act(view)")
        self.bot, self.name, self._class_spec = bot, name, class_spec

    def __getstate__(self) -> dict[str, Any]:
        # A worker process builds the class anew, since it may hold things that do not pickle.
        return vars(self) | ({"bot": None} if self._class_spec else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._class_spec:
            self.bot = build_class(self._class_spec)

    def _checked_act(self, view: View, row: int) -> int:
        try:
            choice = self.bot.act(view)
        except Exception as error:
            raise AgentError(self.name, _raised(error), view, row) from error
        try:
            action = action_id(choice)
        except IllegalActionError as error:
            raise AgentError(self.name, f"moved illegally: {error}", view, row) from None
        if action not in view.legal_actions:
            raise AgentError(self.name, f"moved illegally: {why_illegal(action, view)}", view, row)
        return action

    def act(self, view: View) -> int:
        require_turn(view)
        return self._checked_act(view, 0)

    def probabilities(self, view: View) -> dict[int, float]:
        if not hasattr(self.bot, "probabilities"):
            return super().probabilities(view)
        try:
            shares = self.bot.probabilities(view)
            return {action: float(shares.get(action, 0)) for action in view.legal_actions}
        except Exception as error:
            raise AgentError(self.name, f"{_raised(error)} when asked for probabilities", view) from error

    def act_batch(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        return np.array([self._checked_act(batch.view(row), int(row)) for row in rows], np.int64)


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

    def _call(self, observations: np.ndarray, masks: np.ndarray, blame: Callable[[int, str], AgentError]) -> np.ndarray:
        try:
            result = self.function(observations, masks.astype(bool))
        except Exception as error:
            raise blame(self._first_failing(observations, masks), _raised(error)) from error
        try:
            actions = action_array(result, len(masks))
        except IllegalActionError as error:
            raise blame(0, f"moved illegally: {error}") from None
        allowed = (masks * (actions[:, None] == np.arange(masks.shape[1]))).any(axis=1)
        if not allowed.all():
            index = int(allowed.argmin())
            legal = np.flatnonzero(masks[index]).tolist()
            raise blame(index, f"moved illegally: action {actions[index]} is not one of {legal}")
        return actions

    def _first_failing(self, observations: np.ndarray, masks: np.ndarray) -> int:
        """The row that makes the function raise on its own, so that the report shows the right position."""
        for index in range(len(masks)):
            try:
                self.function(observations[index : index + 1], masks[index : index + 1].astype(bool))
            except Exception:
                return index
        return 0

    def act(self, view: View) -> int:
        require_turn(view)
        observation, mask = self.encoding.observe_view(view)
        actions = self._call(observation[None], mask[None], lambda _, problem: AgentError(self.name, problem, view))
        return self.encoding.action_ids(view)[actions[0]]

    def act_batch(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        def blame(index: int, problem: str) -> AgentError:
            return AgentError(self.name, problem, batch.view(rows[index]), int(rows[index]))

        return self.encoding.decode(batch, rows, self._call(*self.encoding.observe(batch, rows), blame))
