"""Says which games have a tree, and counts it without building it."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...common.compilation.jit import kernel
from ...common.errors import InputError
from ..game.actions import DISCARD
from ..game.cards import NO_CARD
from ..game.rules import SMALL_PRESETS, Rules, with_changes
from ..game.state import DISCARDING, NOBODY, blank_table, tables_from_bytes
from ..game.view import actions_in
from .nodes import DEALING, NODE, describe_child, describe_root
from .private_states import state_count

MAX_CARDS = 20
MAX_LAPS = 12
MAX_STATES = 50_000_000
MAX_NODES = 5_000_000
_SIZE_OPTIONS = ("suits", "ranks", "max_laps", "max_stock_cycles")


class TreeSize(NamedTuple):
    """The nodes of a tree, and the information states at which someone is to act."""

    nodes: int
    states: int


class _RecyclesError(Exception):
    pass


@kernel
def _child(tables: np.ndarray, nodes: np.ndarray, action: int) -> None:
    describe_child(tables, nodes[0], action, nodes[1])


def _count(rules: Rules) -> TreeSize:
    """The size of a subtree depends on how many cards are where, and not on which. So one card stands for its like."""
    sizes: dict[tuple[object, ...], TreeSize] = {}

    def below(tables: np.ndarray, nodes: np.ndarray) -> TreeSize:
        table = tables[0]
        node = nodes[0]
        free = int(node["free"])
        player = int(node["player"])
        phase = int(node["phase"])
        if player != NOBODY and table["stock_cycles"]:
            raise _RecyclesError
        counters = (*table["turns"][:2], *node["hidden"], node["knocker"], node["swapped"], node["barred"] == NO_CARD)
        key = (phase, player, free.bit_count(), table["stock_size"], *counters)
        if key not in sizes:
            alike: dict[int, list[int]] = {}
            for action in actions_in(int(node["moves"])):
                is_card = phase in (DEALING, DISCARDING)
                alike.setdefault(free >> action - DISCARD & 1 if is_card else action, []).append(action)
            own = state_count(free.bit_count(), int(node["hidden"][player]), bool(node["swapped"]) and player == 0)
            total = TreeSize(1, own * (player != NOBODY))
            for actions in alike.values():
                moved = tables_from_bytes(tables.tobytes())
                pair = nodes[[0, 0]]
                _child(moved, pair, actions[0])
                child = below(moved, pair[1:])
                total = TreeSize(total.nodes + len(actions) * child.nodes, total.states + len(actions) * child.states)
            sizes[key] = total
        return sizes[key]

    tables = tables_from_bytes(2 * blank_table(2, rules).tobytes())
    root = np.zeros(1, NODE)
    describe_root(tables, root)
    return below(tables, root)


@functools.lru_cache(maxsize=64)
def _size_or_obstacle(rules: Rules) -> TreeSize | str:
    if rules.target_points:
        return "it is played for points, and a round's payoff is in lives"
    if rules.deck_size > MAX_CARDS:
        return f"its deck has {rules.deck_size} cards, and the limit is {MAX_CARDS}"
    if (rules.max_laps or MAX_LAPS + 1) > MAX_LAPS:
        return f"its rounds are too long, as max_laps must be at most {MAX_LAPS}"
    try:
        size = _count(rules)
    except _RecyclesError:
        return "its stock can be recycled, and then a hand no longer tells all that its player has seen"
    if size.states > MAX_STATES or size.nodes > MAX_NODES:
        limits = f"the limits are {MAX_STATES:,} and {MAX_NODES:,}"
        return f"it has {size.states:,} information states after {size.nodes:,} sequences of public events; {limits}"
    return size


def _neighbours(rules: Rules) -> Iterator[Rules]:
    """Yield rules like these, with ever more changed to make them small."""
    once = {"max_stock_cycles": 1} | ({"target_points": None} if rules.target_points else {})
    changes: list[Mapping[str, Any]] = [
        {"target_points": None},
        once,
        *(once | {"max_laps": laps} for laps in (3, 2, 1)),
    ]
    for name in ("small", "medium"):  # `small` has too few cards for a widow
        short_deck = once | {key: SMALL_PRESETS[name][key] for key in _SIZE_OPTIONS}
        changes += [short_deck, short_deck | {"max_laps": 1}]
    for change in changes:
        with contextlib.suppress(InputError):
            yield with_changes(rules, change)


def tree_size(rules: Rules, players: int = 2) -> TreeSize:
    """Count a game's tree.

    Raises:
        InputError: The game cannot be analysed exactly. The message has the cause, and the nearest game that can.
    """
    found = _size_or_obstacle(rules)
    if isinstance(found, TreeSize) and players == 2:
        return found
    games = (each for each in (rules, *_neighbours(rules)) if isinstance(_size_or_obstacle(each), TreeSize))
    cause = found if players == 2 else f"it has {players} players, not two"
    nearest = next(games, "small")
    raise InputError(f"{rules} cannot be analysed exactly: {cause}. The nearest game that can is {nearest}, for two")
