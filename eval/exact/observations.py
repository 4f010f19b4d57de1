"""The information states of a small game, as a network reads them."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...agents.validation import redacted_for
from ...envs.encodings import Encoding
from ...envs.game.rules import Rules
from ...envs.tree.game_tree import GameTree, game_tree, slot_actions
from ...envs.tree.nodes import SLOTS
from .edges import NO_ACTION

_CHUNK = 1024  # states encoded together: few enough to stay in the processor's cache
_SUMMARIES = ("compact", "odds")  # the encodings under which many states look alike
_MOST_STATES = 2_000_000  # with more, even the distinct observations would take too much memory


class Encoded(NamedTuple):
    """States in an encoding."""

    observations: np.ndarray
    masks: np.ndarray
    actions: np.ndarray  # [state, slot]: the slot's action in the encoding, or NO_ACTION


def encoded_chunks(tree: GameTree, encoding: Encoding, states: np.ndarray) -> Iterator[tuple[slice, Encoded]]:
    """Encode `states` a part at a time. Each part comes with its place among them."""
    for start in range(0, len(states), _CHUNK):
        part = slice(start, start + _CHUNK)
        batch = tree.tables_in(states[part])
        observations, masks = encoding.observe(*redacted_for(encoding, batch, batch.rows))

        rows, legal_actions = np.nonzero(masks)
        ids = encoding.decode(*redacted_for(encoding, batch, rows), legal_actions.copy())
        slots = (slot_actions(batch, batch.rows)[rows] == ids[:, None]).argmax(1)
        actions = np.full((len(masks), SLOTS), NO_ACTION)
        actions[rows, slots] = legal_actions
        yield part, Encoded(observations, masks, actions)


class DistinctObservations(NamedTuple):
    """Each different observation of a game, once. On `small` that is a sixth of the states."""

    observations: np.ndarray
    masks: np.ndarray
    entries: np.ndarray  # [state, slot]: an index into a flat array `[observation, action]`, or -1 if illegal


def has_few_observations(tree: GameTree, encoding: Encoding) -> bool:
    """Say whether `distinct_observations` is worth its memory."""
    return encoding.name in _SUMMARIES and tree.states <= _MOST_STATES


@functools.lru_cache(maxsize=1)
def distinct_observations(rules: Rules, encoding: Encoding) -> DistinctObservations:
    """Find a game's distinct observations. They are kept, since a training curve asks about them again and again."""
    tree = game_tree(rules)
    numbers: dict[bytes, int] = {}
    entries = np.empty((tree.states, SLOTS), np.int32)
    for part, encoded in encoded_chunks(tree, encoding, np.arange(tree.states)):
        rows = np.hstack([encoded.observations, encoded.masks.astype(np.float32)])
        own = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows])
        entries[part] = np.where(encoded.actions == NO_ACTION, -1, own[:, None] * encoding.actions + encoded.actions)
    distinct = np.frombuffer(b"".join(numbers), np.float32).reshape(len(numbers), -1)
    numbers.clear()
    observations, masks = np.hsplit(distinct, [-encoding.actions])
    return DistinctObservations(observations.copy(), masks.astype(np.int8), entries)
