"""What stands between the game and code that is not ours."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..common.errors import IllegalActionError, described
from ..common.plugins import USERS_FAULTS
from ..envs.encodings import Encoding, is_built_in
from ..envs.game.actions import action_array, action_id
from ..envs.game.batch import Batch, first_illegal
from ..envs.game.match import why_illegal
from ..envs.game.view import View
from .base import AgentError


@contextlib.contextmanager
def blamed(agent: str, view: View, row: int = 0, when: str = "") -> Iterator[None]:
    try:
        yield
    except USERS_FAULTS as error:
        raise AgentError(agent, f"raised {described(error)}{when}", view, row) from error


def legal_move(agent: str, choice: Any, view: View, row: int = 0) -> int:
    try:
        action = action_id(choice)
    except IllegalActionError as error:
        raise AgentError(agent, f"moved illegally: {error}", view, row) from None
    if action not in view.legal_actions:
        raise AgentError(agent, f"moved illegally: {why_illegal(action, view)}", view, row)
    return action


def _view(batch: Batch, row: int) -> View:
    return (
        batch.view(row)
        if len(batch.log)
        else View(batch.tables, row, int(batch.tables["seat"][row]), batch.rules(row), ())
    )


def fault_at(agent: str, problem: str, batch: Batch, row: Any) -> AgentError:
    return AgentError(agent, problem, _view(batch, int(row)), int(row))


def legal_moves(agent: str, choices: Any, batch: Batch, rows: np.ndarray) -> np.ndarray:
    try:
        actions = action_array(choices, len(rows)).copy()
    except IllegalActionError as error:
        raise fault_at(agent, f"moved illegally: {error}", batch, rows[0]) from None
    if (index := first_illegal(batch.tables, rows, actions)) >= 0:
        legal_move(agent, int(actions[index]), _view(batch, int(rows[index])), int(rows[index]))
    return actions


def shown_to(encoding: Encoding, batch: Batch, rows: np.ndarray) -> tuple[Batch, np.ndarray]:
    """A user's encoding may override the batched methods, so it gets no hidden cards."""
    return (batch, rows) if is_built_in(encoding) else (batch.redacted(rows), np.arange(len(rows)))
