"""The errors that bad input raises, and helpers to word them."""

import difflib
import operator
from collections.abc import Iterable
from typing import Any


class InputError(ValueError):
    """Something the caller supplied cannot be used. The message names the cause."""


class IllegalActionError(InputError):
    """An action is of the wrong type, out of range or against the rules."""


def brief(value: object) -> str:
    """A `repr` short enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def suggest(name: object, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one and, if few, all of them."""
    names = list(valid)
    nearest = difflib.get_close_matches(str(name)[:100].lower(), names, n=1, cutoff=0)[0]
    listing = f" (valid: {', '.join(names)})" if len(names) <= 10 else ""
    return f"did you mean '{nearest}'?{listing}"


def choose(kind: str, name: object, valid: Iterable[str]) -> str:
    """The entry of `valid` that `name` spells, in any letter case."""
    names = list(valid)
    if isinstance(name, str) and name.strip().lower() in names:
        return name.strip().lower()
    raise InputError(f"unknown {kind} {brief(name)}; {suggest(name, names)}")


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    """`value` as an int, provided that it is one and lies within the bounds."""
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None or number < low or (high is not None and number > high):
        bounds = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise InputError(f"{name} must be a whole number {bounds}, not {brief(value)}")
    return number
