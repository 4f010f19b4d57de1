"""Settings that are given as `key=value`, on the command line or from Python."""

from collections.abc import Mapping, Sequence
from typing import Any

from .errors import InputError, brief, option_name
from .values import plain
from .yaml_file import parse_yaml

Overrides = Mapping[str, Any] | Sequence[str]


def parse_overrides(overrides: Overrides) -> list[tuple[str, Any]]:
    """Return pairs of a key and a value, from a mapping or from texts `key=value` whose values are YAML."""
    if isinstance(overrides, Mapping):
        return list(plain(overrides).items())
    option = option_name("overrides", "--set")
    texts = [overrides] if isinstance(overrides, str) else overrides
    pairs = []
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{option} needs key=value, not {brief(text)}")
        pairs.append((key.strip(), parse_yaml(value, f"{option} {key}").data))
    return pairs
