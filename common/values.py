"""Checks the values that callers pass, in the forms that people write them."""

import numbers
import operator
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .errors import InputError, brief, suggest


def plain(value: Any) -> Any:
    """Convert NumPy values, ranges and paths to Python's own lists, numbers and text, at any depth."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def as_list(name: str, value: Any) -> list[Any]:
    """Return one value or several as a list. Raises an `InputError` about `name` if there are none."""
    value = value.tolist() if hasattr(value, "tolist") else value
    values = list(value) if isinstance(value, list | tuple | range) else [value]
    if not values:
        raise InputError(f"{name} must not be empty")
    return values


def choose(kind: str, name: object, valid: Iterable[str]) -> str:
    """Return the entry of `valid` that `name` spells, in any letter case, or raise an `InputError` about a `kind`."""
    names = list(valid)
    if isinstance(name, str) and name.strip().lower() in names:
        return name.strip().lower()
    raise InputError(f"unknown {kind} {brief(name)}; {suggest(name, names)}")


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    """Return `value` as an int. Raises an `InputError` about `name` unless it is whole, from `low` to `high`."""
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral) and float(value).is_integer():
        value = int(value)  # type: ignore[call-overload]
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None or number < low or (high is not None and number > high):
        bounds = f"of at least {low}" if high is None else f"from {low} to {high:,}"
        raise InputError(f"{name} must be a whole number {bounds}, not {brief(value)}")
    return number


def typed_count(text: str) -> int | None:
    """Read a whole number as people type it: 20000, 20_000, 20,000 or 2e4. Returns None for anything else."""
    digits = re.sub(r",(?=\d{3}(,|$))", "", text)
    try:
        if "e" not in digits.lower():
            return int(digits)
        return int(float(digits)) if float(digits).is_integer() else None
    except ValueError:
        return None
