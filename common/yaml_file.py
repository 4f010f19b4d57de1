"""Reads YAML as people type and save it, and remembers the line of every key."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

from .errors import InputError

KeyPath = tuple[str | int, ...]

MAX_BYTES = 100_000
MAX_DEPTH = 12
MAX_VALUES = 10_000

_WORDS = {"": None, "~": None, "null": None, "none": None}
_FLAGS = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}
_NUMBER = re.compile(r"[-+]?(\d[\d_]{0,40}\.?[\d_]{0,40}|\.\d{1,40})([eE][-+]?\d{1,3})?", re.ASCII)


@dataclass
class Document:
    """Plain data, and for each key path the place where it was written."""

    data: Any
    name: str = ""
    places: dict[KeyPath, str] = field(default_factory=dict)

    def error(self, path: KeyPath, reason: str) -> InputError:
        keys = tuple(normal_key(key) if isinstance(key, str) else key for key in path)
        enclosing = (keys[:length] for length in range(len(keys), 0, -1))
        place = next((self.places[prefix] for prefix in enclosing if prefix in self.places), self.name)
        dotted = ".".join(key for key in path if isinstance(key, str))
        return InputError(": ".join(part for part in (place, dotted, reason) if part))


def normal_key(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def _plain_scalar(text: str) -> Any:
    word = text.lower()
    if word in _WORDS or word in _FLAGS:
        return _FLAGS.get(word)
    if not _NUMBER.fullmatch(text):
        return text
    number = Decimal(text.replace("_", ""))
    return int(number) if number == number.to_integral_value() and "." not in text else float(number)


class _Reader:
    """Builds data from parser events, so that limits apply before anything large is built."""

    def __init__(self, text: str, name: str) -> None:
        self.events: Iterator[Any] = yaml.parse(text, yaml.SafeLoader)
        self.document = Document(None, name)
        self.several_lines = "\n" in text
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.values = 0

    def place(self, line: int) -> str:
        return f"{self.document.name}, line {line + 1}" if self.several_lines else self.document.name

    def place_of(self, event: Any) -> str:
        return self.place(event.start_mark.line)

    def refuse(self, event: Any, reason: str) -> InputError:
        return InputError(f"{self.place_of(event)}: {reason}")

    def read(self) -> Document:
        starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        for index, start in enumerate(starts):
            event = next(self.events)
            if index == 0:
                self.document.data = self.value(event, ())
            elif getattr(event, "value", None) != "":
                raise self.refuse(start, "a second YAML document starts here; keep just one")
        return self.document

    def value(self, event: Any, path: KeyPath) -> Any:
        before = self.values
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.refuse(event, f"the alias *{event.anchor} refers to nothing complete")
            data, size = self.anchors[event.anchor]
            self.count(event, size)
            return data
        self.count(event, 1)
        if len(path) > MAX_DEPTH:
            raise self.refuse(event, f"nested more than {MAX_DEPTH} levels deep")
        if event.tag is not None:
            raise self.refuse(event, f"YAML tags such as {event.tag} are not supported")
        if isinstance(event, yaml.ScalarEvent):
            data = event.value if event.style else _plain_scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            data = self.sequence(path)
        else:
            data = self.mapping(path)
        if event.anchor:
            self.anchors[event.anchor] = data, self.values - before
        return data

    def count(self, event: Any, values: int) -> None:
        self.values += values
        if self.values > MAX_VALUES:
            raise self.refuse(event, f"too large: more than {MAX_VALUES:,} values")

    def sequence(self, path: KeyPath) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            self.document.places[(*path, len(items))] = self.place_of(event)
            items.append(self.value(event, (*path, len(items))))
        return items

    def mapping(self, path: KeyPath) -> dict[str, Any]:
        items: dict[str, Any] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self.refuse(event, "a key must be a plain name")
            inner = (*path, normal_key(event.value))
            if inner in self.document.places:
                raise self.refuse(event, f"duplicate key '{event.value}' (first at {self.document.places[inner]})")
            self.document.places[inner] = self.place_of(event)
            items[event.value] = self.value(next(self.events), inner)
        return items


def parse_yaml(text: str, name: str) -> Document:
    reader = _Reader(text, name)
    try:
        return reader.read()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        hint = "; use spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{reader.place(mark.line if mark else 0)}: not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{name}: not a YAML text file: {str(error).splitlines()[0]}") from None


def read_text(path: Path, max_bytes: int) -> str:
    """A text file in any of the encodings that editors save, with line ends as `\\n`."""
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(raw) > max_bytes:
        raise InputError(f"{path} is too large: the limit is {max_bytes:,} bytes")
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif 0 in raw[:2]:
        encodings = ["utf-16-be" if raw[0] == 0 else "utf-16-le"]
    else:
        encodings = ["utf-8-sig", "cp1252"]
    for encoding in encodings:
        try:
            return re.sub("\r\n?", "\n", raw.decode(encoding))
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path} is not a text file; save it as UTF-8")


def read_yaml(path: Path) -> Document:
    # Text pasted from a web page brings no-break spaces, and editors leave tabs at line ends.
    lines = read_text(path, MAX_BYTES).replace("\xa0", " ").split("\n")
    return parse_yaml("".join(line.rstrip() + "\n" for line in lines), str(path))
