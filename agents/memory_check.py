"""Finds out whether a user's bot goes by something that it keeps on `self`.

One object plays all the tables of a batch in turn, so a turn counter on it would count them all together. At some of
its first decisions, a copy of the bot as it is and a copy as it began are asked the same question. A cache or a log
changes no answer.
"""

import copy
import io
import pickle
import random
import time
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..common.generators import seeded_generators
from ..common.plugins import USER_ERRORS
from ..common.user_code import is_users_module

Question = Callable[[Any], Any]  # asks a bot about one view

_MOST_CHECKS = 300
_CHECKS_IN_A_BATCH = 16  # so that they reach a round's later turns too
_MOST_SECONDS = 10.0
_REPEATS = 8  # before two answers count as different, each must come so often
_MOST_ENTRIES = 1000  # a larger collection is taken for a table that the bot only reads
_COLLECTIONS = (list, tuple, dict, set, frozenset, deque, defaultdict, OrderedDict, Counter)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)


def _is_state(value: Any) -> bool:
    """Say whether a value is copied with the bot. Anything else, such as a network, is shared with the copies."""
    if type(value) in _COLLECTIONS:
        return len(value) <= _MOST_ENTRIES
    if isinstance(value, np.ndarray | np.generic):
        return value.size <= 100 * _MOST_ENTRIES
    if isinstance(value, bool | int | float | str | bytes | SimpleNamespace | None):
        return True
    return not isinstance(value, type) and is_users_module(type(value).__module__)


class _Snapshot:
    """A bot's state at one moment. Two that have the same `content` have the same state."""

    def __init__(self, bot: Any) -> None:
        self._shared: dict[int, Any] = {}
        shared = self._shared

        class Pickler(pickle.Pickler):
            def persistent_id(self, value: Any) -> str | None:
                if value is bot or _is_state(value):
                    return None
                shared[id(value)] = value
                return str(id(value))

        file = io.BytesIO()
        Pickler(file, 4).dump(bot)
        self.content = file.getvalue()

    def answer(self, question: Question, seed: int) -> Any:
        """Ask a new copy of the bot. Its own random generators are copied as they are now."""
        shared = self._shared

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, key: str) -> Any:
                value = shared[int(key)]
                return copy.deepcopy(value) if isinstance(value, _GENERATORS) else value

        with seeded_generators(seed):
            return question(Unpickler(io.BytesIO(self.content)).load())


class MemoryCheck:
    """Checks one bot, over its first few hundred decisions."""

    def __init__(self, bot: Any) -> None:
        self._bot = bot
        self._checks = 0
        self._seconds = 0.0
        self._at_start: _Snapshot | None = None
        self._after_batch: _Snapshot | None = None

    @property
    def _is_done(self) -> bool:
        return self._checks >= _MOST_CHECKS or self._seconds > _MOST_SECONDS

    def _snapshot(self) -> _Snapshot | None:
        try:
            return None if self._is_done else _Snapshot(self._bot)
        except USER_ERRORS:  # a bot that refuses to be copied cannot be checked
            self._checks = _MOST_CHECKS
            return None

    def begin_batch(self, decisions: int) -> range:
        """Return which of a batch's so many decisions to check."""
        now = self._snapshot()
        if now is None:
            return range(0)
        if self._after_batch is None or now.content != self._after_batch.content:
            self._at_start = now  # its owner has changed it, as a learner does, so this is a new bot
        return range(decisions - 1, -1, -max(decisions // _CHECKS_IN_A_BATCH, 1))

    def end_batch(self) -> None:
        """Note the bot's state, to tell its own changes from its owner's."""
        self._after_batch = self._snapshot()

    def remembers(self, question: Question, seed: int) -> bool:
        """Say whether the bot's answer to a `question`, under this `seed`, is no longer the one that it began with."""
        began = time.monotonic()
        now = self._snapshot()
        self._checks += 1
        if now is None or self._at_start is None or now.content == self._at_start.content:
            return False
        try:
            return self._differ(now, self._at_start, question, seed)
        except USER_ERRORS:  # the real call will report an error of the bot's
            return False
        finally:
            self._seconds += time.monotonic() - began

    def _differ(self, now: _Snapshot, then: _Snapshot, question: Question, seed: int) -> bool:
        answers = now.answer(question, seed), then.answer(question, seed)
        if answers[0] == answers[1]:
            return False
        for _ in range(_REPEATS):
            if (now.answer(question, seed), then.answer(question, seed)) != answers:
                self._checks = _MOST_CHECKS  # it has dice that we cannot seed, so its answers tell nothing
                return False
        return True
