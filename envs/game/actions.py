"""Action ids, and the public events that actions leave behind."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...common.compilation.jit import as_int, inline
from ...common.errors import IllegalActionError, brief
from .cards import CARDS, card_name

DRAW, TAKE, KNOCK = 0, 1, 2
DISCARD = 3  # DISCARD + card is the action that discards that card
KEEP, SWAP = 57, 58
CALL_HIGH, CALL_LOW = 59, 60
ACTIONS = 61
STAND = "stand"

_NAMES = {DRAW: "draw", TAKE: "take", KNOCK: "knock", KEEP: "keep", SWAP: "swap"}
_NAMES |= {CALL_HIGH: "call high", CALL_LOW: "call low"}
_NAMES |= {DISCARD + card: f"discard {card_name(card)}" for card in range(CARDS)}


class Event(NamedTuple):
    """One decision, as the whole table saw it.

    Attributes:
        seat: Who decided.
        action: The action id.
        card: The card that was discarded or taken from the pile, or None.
    """

    seat: int
    action: int
    card: int | None


def action_name(action: int, view: Any = None) -> str:
    """Put an action into words.

    Args:
        action: An action id.
        view: The `View` in which it is played. After someone's knock, the knock's action is called `stand`.

    Returns:
        Text such as `knock` or `discard AS`.
    """
    return STAND if action == KNOCK and view is not None and view.knocker is not None else _NAMES[action]


def is_discard(action: int) -> bool:
    """Say whether an action id discards a card."""
    return DISCARD <= action < KEEP


def action_id(action: Any, actions: int = ACTIONS) -> int:
    """Return `action` as an int. Raises `IllegalActionError` unless it is an int below `actions`."""
    if getattr(action, "shape", None) == (1,):  # a policy that is built for batches returns an array of one
        action = action[0]
    try:
        number = None if isinstance(action, bool | np.bool_) else operator.index(action)
    except TypeError:
        number = None
    if number is None:
        raise IllegalActionError(f"an action must be an int, not {brief(action)} ({type(action).__name__})")
    if not 0 <= number < actions:
        raise IllegalActionError(f"action {brief(number)} is out of range: actions run from 0 to {actions - 1}")
    return number


def action_array(actions: Any, count: int) -> np.ndarray:
    """Return a batch of `count` actions as int64. Raises `IllegalActionError` if its shape or type is wrong."""
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError) as error:
        raise IllegalActionError(f"actions must be an array of {count} ints: {error}") from None
    if array.shape != (count,):
        raise IllegalActionError(f"actions must have shape ({count},), one for each table, not {array.shape}")
    if array.dtype.kind not in "iu":
        raise IllegalActionError(f"actions must be ints, not {array.dtype}")
    return np.require(array, np.int64, ["C", "A", "W"])


@inline
def pack_event(seat: int, action: int, top: int) -> int:
    """Pack an event into 16 bits, with the top discard that the player was facing."""
    return seat << 12 | action << 6 | (top & 63)


@inline
def unpack_event(event: int) -> tuple[int, int, int]:
    """Return the seat, the action and the top discard of a packed event."""
    bits = as_int(event)
    return bits >> 12, bits >> 6 & 63, bits & 63


def moved_card(action: int, pile: Sequence[int]) -> int | None:
    """Return the card that an action discards or takes from the top of the pile, or None for any other action."""
    if action == TAKE:
        return pile[-1]
    return action - DISCARD if is_discard(action) else None


def public_event(packed: int) -> Event:
    """Turn a packed event into an `Event`."""
    seat, action, top = map(int, unpack_event(packed))
    return Event(seat, action, moved_card(action, [top]))
