"""The errors that bad input raises, and helpers to word them."""

import contextvars
import difflib
import warnings
from collections.abc import Iterable

on_command_line = contextvars.ContextVar("on_command_line", default=False)


class InputError(ValueError):
    """Something the caller supplied cannot be used. The message names the cause."""


class IllegalActionError(InputError):
    """An action is of the wrong type, out of range or against the rules."""


class ThirtyOneWarning(UserWarning):
    """The work goes on, but not quite as the caller may think."""


def warn(message: str) -> None:
    warnings.warn(printable(message), ThirtyOneWarning, stacklevel=2)


def brief(value: object) -> str:
    """A `repr` short enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def printable(text: str) -> str:
    """A user's text without the control characters that could steer a terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def described(error: BaseException) -> str:
    return printable_lines(f"{type(error).__name__}: {error}")


def spelled(in_python: str, as_flag: str) -> str:
    """An option as the caller would write it."""
    return as_flag if on_command_line.get() else in_python


def suggest(name: object, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: a valid one that is near and, if few, all of them."""
    names = list(valid)
    spelling = {each.lower(): each for each in names}
    near = [spelling[found] for found in difflib.get_close_matches(str(name)[:100].lower(), spelling, n=1)]
    listing = f"(valid: {', '.join(names)})" if len(names) <= 10 or not near else ""
    return f"did you mean '{near[0]}'? {listing}".strip() if near else listing[1:-1]
