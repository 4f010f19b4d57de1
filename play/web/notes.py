"""What the browser knows of a match beyond its record: who played it, and when."""

import contextlib
import json
import time
from dataclasses import asdict, dataclass, field
from typing import Any

import pydantic

from ...common.errors import InputError
from ...common.formats import check_version
from ...eval.recorded import without_seat_numbers
from ...eval.records import GameRecord

NOTES_VERSION = 1
HUMAN = 0
HUMAN_NAME = "You"
PLAYED = "played"
WATCHED = "watched"
OPENED = "opened"
DATE_IN_A_NAME = "%Y%m%d-%H%M%S"


@pydantic.with_config(pydantic.ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class Notes:
    """The notes on one match. `kind` is `played` if the person sat in seat 0."""

    kind: str = OPENED
    started: float = 0.0
    opponents: list[str] = field(default_factory=list)
    rides_the_bus: bool = False
    guesses: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """Return the notes as they are stored."""
        return {"format_version": NOTES_VERSION} | asdict(self)


_SCHEMA = pydantic.TypeAdapter(Notes)


def read_notes(content: Any, record: GameRecord) -> Notes:
    """Check stored notes, given as JSON or as data. Raises `InputError` if they are damaged or of another match."""
    try:
        data = json.loads(content) if isinstance(content, bytes) else content
        version = data["format_version"]
        notes = _SCHEMA.validate_python(data)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError("they are damaged") from None
    check_version("the file", version, NOTES_VERSION)
    if notes.kind == PLAYED and (record.names[HUMAN], len(record.names)) != (HUMAN_NAME, len(notes.opponents) + 1):
        raise InputError("they are of another match")
    return notes


def guessed_notes(record: GameRecord, file_name: str, otherwise: float) -> Notes:
    """Work out the notes of a record that has none. Its date is the one in its file's name, or `otherwise`."""
    started = otherwise
    with contextlib.suppress(ValueError, OverflowError):
        started = time.mktime(time.strptime(file_name[:15], DATE_IN_A_NAME))
    if record.names[HUMAN] != HUMAN_NAME:
        return Notes(OPENED, started)
    return Notes(PLAYED, started, list(without_seat_numbers(record.names)[1:]))
