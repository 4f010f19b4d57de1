"""Users' classes as agents.

They are shown only what their seat knows, their random numbers are seeded, and their moves are checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..common.errors import InputError, brief, describe_error
from ..common.generators import seed_generators, seeded_generators
from ..common.plugins import USER_ERRORS, build_class
from ..envs.encodings.base import FIRST_ROW
from ..envs.game.actions import ACTIONS
from ..envs.game.batch import Batch
from ..envs.game.match import Match
from ..envs.game.rng import decision_seeds
from ..envs.game.rules import Rules
from ..envs.game.view import View
from .base import Agent, AgentError, require_turn
from .memory_check import MemoryCheck, Question
from .validation import agent_error_at, checked_action, checked_actions, reraised_as_agent_error

_REMEMBERS = (
    "goes by something that it keeps on self, but one object plays many tables in turn. Read what it needs from the "
    "view, such as view.turns[view.seat] for its turns in this round. Or give it initial_state(view), and have "
    "act(view, state) return the action and the next state"
)


def _is_ours(method: Any) -> bool:
    return getattr(method, "__module__", "").startswith("thirtyone.")


def _plays_batches(bot: Any) -> bool:
    """Say whether the bot's `act_batch` can stand for its `act`, which it cannot if the user has replaced only that."""
    if "act_batch" in getattr(bot, "__dict__", ()):
        return True
    return isinstance(bot, Agent) and _is_ours(bot.act) and type(bot).act_batch is not Agent.act_batch


class UserAgent(Agent):
    """Wraps any object with `act(view)`.

    One object plays at many tables in turn, so one whose moves depend on a state of its own is refused. For a memory
    it has `initial_state(view)`, which is called as each of its matches starts. Then `act(view, state)` returns the
    action and the next state.
    """

    def __init__(self, bot: Any, name: str, class_spec: str | None = None) -> None:
        if not callable(getattr(bot, "act", None)):
            raise InputError(f"{brief(name)} is not an agent: it has no method act(view)")
        self.bot = bot
        self.name = name
        self._class_spec = class_spec
        self._keeps_state = callable(getattr(bot, "initial_state", None))
        self.has_memory = self._keeps_state or (isinstance(bot, Agent) and bot.has_memory)
        self.samples = getattr(bot, "samples", False) is True
        if self.samples and not callable(getattr(bot, "probabilities", None)):
            raise InputError(f"{brief(name)} sets samples = True, so it needs a method probabilities(view)")
        self._is_batched = _plays_batches(bot)
        if self._is_batched:
            self.batch_size = bot.batch_size
        self._memory_check = MemoryCheck(bot)

    def __getstate__(self) -> dict[str, Any]:
        # A worker process builds the class anew, since it may hold things that do not pickle.
        return vars(self) | {"bot": None if self._class_spec else self.bot, "_memory_check": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._class_spec:
            self.bot = build_class(self._class_spec)
        self._memory_check = MemoryCheck(self.bot)

    def check_table(self, players: int) -> None:
        try:
            getattr(self.bot, "check_table", super().check_table)(players)
        except InputError:
            raise
        except USER_ERRORS as error:
            raise InputError(f"agent '{self.name}' refuses a table of {players}: {describe_error(error)}") from error

    def unfamiliar(self, players: int, rules: Rules) -> str:
        return self.bot.unfamiliar(players, rules) if isinstance(self.bot, Agent) else ""

    def _move(self, view: View, row: int, memories: dict[int, Any]) -> int:
        try:
            if self._keeps_state:
                state = memories[view.seat] if view.seat in memories else self.bot.initial_state(view)
                choice, memories[view.seat] = self.bot.act(view, state)
            else:
                choice = self.bot.act(view)
        except USER_ERRORS as error:
            raise AgentError(self.name, f"raised {describe_error(error)}", view, row) from error
        return checked_action(self.name, choice, view, row)

    def _act(self, view: View, memories: dict[int, Any]) -> int:
        require_turn(view)
        if not self._is_batched:
            return self._move(view, 0, memories)
        batch = Batch.of_view(view)
        batch.memories[0] = memories
        return int(self._moves(batch, FIRST_ROW)[0])

    def act(self, view: View) -> int:
        return self._act(view, {})

    def act_in(self, match: Match) -> int:
        with seeded_generators(decision_seeds(match.tables, FIRST_ROW)[0]):
            return self._act(match.view(), match.memories)

    def _moves(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        shown = batch.redacted(rows)
        if self.has_memory:
            shown.memories = {index: batch.memories.setdefault(row, {}) for index, row in enumerate(rows.tolist())}
        try:
            choices = self.bot.act_batch(shown, shown.rows)
        except AgentError as error:
            row = rows[error.row if error.row in range(len(rows)) else 0]
            raise agent_error_at(self.name, error.problem, batch, row) from error.__cause__
        except USER_ERRORS as error:
            raise agent_error_at(self.name, f"raised {describe_error(error)}", batch, rows[0]) from error
        return checked_actions(self.name, choices, batch, rows)

    def act_batch(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        seeds = decision_seeds(batch.tables, rows)
        actions = np.empty(len(rows), np.int64)
        with seeded_generators(sum(seeds) % 2**64):
            if self._is_batched:
                return self._moves(batch, rows)
            checked = self._rows_to_check(rows)
            for index, row in enumerate(rows.tolist()):
                view = batch.view(row)
                if index in checked:
                    self._refuse_memory(operator.methodcaller("act", view), seeds[index], view, row)
                seed_generators(seeds[index])  # for each decision, so that batching changes nothing
                memories = batch.memories.setdefault(row, {}) if self.has_memory else {}
                actions[index] = self._move(view, row, memories)
        if checked:
            self._memory_check.end_batch()
        return actions

    def action_probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        if not self.samples:
            return super().action_probabilities(batch, rows)
        probabilities = np.zeros((len(rows), ACTIONS))
        checked = self._rows_to_check(rows)
        for index, row in enumerate(rows.tolist()):
            view = batch.view(row)
            if index in checked:
                self._refuse_memory(operator.methodcaller("probabilities", view), 0, view, row)
            by_action = self.probabilities(view)
            probabilities[index, list(by_action)] = list(by_action.values())
        if checked:
            self._memory_check.end_batch()
        return probabilities

    def _rows_to_check(self, rows: np.ndarray) -> range:
        if self._keeps_state or _is_ours(self.bot.act):
            return range(0)
        return self._memory_check.begin_batch(len(rows))

    def _refuse_memory(self, question: Question, seed: int, view: View, row: int) -> None:
        if self._memory_check.remembers(question, seed):
            raise AgentError(self.name, _REMEMBERS, view, row)

    def _numbers(self, method: Callable[[View], Any], view: View, default: float) -> dict[int, float] | None:
        with reraised_as_agent_error(self.name, view, when=f" when asked for {method.__name__}"):
            found = method(view)
            if found is None:
                return None
            return {action: float(found.get(action, default)) for action in view.legal_actions}

    def probabilities(self, view: View) -> dict[int, float]:
        method = getattr(self.bot, "probabilities", None)
        if method is None or getattr(method, "__func__", None) is Agent.probabilities:
            return super().probabilities(view)
        shares = self._numbers(method, view, 0) or {}
        total = sum(shares.values())
        if not 0 < total < math.inf or min(shares.values()) < 0:
            raise AgentError(self.name, f"gave probabilities that are no shares of the legal moves: {shares}", view)
        return {action: share / total for action, share in shares.items()}

    def values(self, view: View) -> dict[int, float] | None:
        values = self._numbers(self.bot.values, view, math.nan) if isinstance(self.bot, Agent) else None
        if values and not all(map(math.isfinite, values.values())):
            raise AgentError(self.name, f"gave values that are not a number for each legal move: {values}", view)
        return values
