"""The matches in the user's data folder: plain game records, with notes and reviews in folders beside them."""

import dataclasses
import json
import re
import secrets
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import InputError
from ...common.files import write_atomically
from ...common.formats import check_version
from ...eval.records import GameRecord
from ...eval.statistics import WIN_UNIT, DealSums

NOTES_VERSION = 1
REVIEW_VERSION = 2  # a review is made again if it was judged in an earlier way
_LEAST_MATCHES = 10  # with fewer, a win rate less its luck says next to nothing
HUMAN = 0
PLAYED, WATCHED, OPENED = "played", "watched", "opened"


class MissingError(InputError):
    """There is no such match."""


@dataclass(frozen=True)
class Notes:
    """What the browser knows of a match beyond its record. A record without notes was put in the folder by hand."""

    kind: str = OPENED
    started: float = 0.0
    opponents: list[str] = field(default_factory=list)
    rides_the_bus: bool = False
    guesses: list[str] = field(default_factory=list)


class History:
    """The folder of matches. A match's name is its file's stem."""

    def __init__(self, folder: Path) -> None:
        self.records, self._notes, self._reviews = folder / "matches", folder / "notes", folder / "reviews"
        for each in (self.records, self._notes, self._reviews):
            each.mkdir(parents=True, exist_ok=True)
        # By name: the record's modification time, and its summary.
        self._entries: dict[str, tuple[int, dict[str, Any]]] = {}

    def file(self, name: str) -> Path:
        """Return the path of a match's record, or raise `MissingError`."""
        if not re.fullmatch(r"[\w-]{1,80}", name) or not (file := self.records / f"{name}.json").is_file():
            raise MissingError("there is no such match; it may have been deleted")
        return file

    def add(self, record: GameRecord, notes: Notes) -> str:
        """Store a new match, and return its name."""
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        self.save_notes(name, dataclasses.replace(notes, started=time.time()))
        self.save(name, record)
        return name

    def save(self, name: str, record: GameRecord) -> None:
        """Write a match's record."""
        write_atomically(self.records / f"{name}.json", record.to_json())

    def save_notes(self, name: str, notes: Notes) -> None:
        """Write a match's notes."""
        write_atomically(
            self._notes / f"{name}.json", json.dumps({"format_version": NOTES_VERSION} | dataclasses.asdict(notes))
        )

    def notes(self, name: str) -> Notes:
        """Read a match's notes."""
        if not (file := self._notes / self.file(name).name).exists():
            return Notes(started=self.file(name).stat().st_mtime)
        try:
            content = json.loads(file.read_text())
            check_version(file, content.pop("format_version"), NOTES_VERSION)
            return Notes(**content)
        except (json.JSONDecodeError, KeyError, TypeError):
            raise InputError(f"{file} is damaged") from None

    def open_record(self, name: str) -> GameRecord:
        """Read a record for the page. One that is still being played is refused, as it would show every card."""
        record = GameRecord.load(self.file(name))
        if self.notes(name).kind == PLAYED and not record.replay().is_over:
            raise InputError("this match is still being played; finish it first")
        return record

    def review_file(self, name: str, seat: int) -> Path:
        """Return the path of one seat's review."""
        return self._reviews / f"{self.file(name).stem}.{seat}.json"

    def review(self, name: str, seat: int) -> dict[str, Any] | None:
        """Read a seat's review. Returns None if it is missing, damaged or outdated, since it can be made again."""
        try:
            review = json.loads(self.review_file(name, seat).read_text())
        except (FileNotFoundError, json.JSONDecodeError):
            return None
        return review if review.get("version") == REVIEW_VERSION else None

    def delete(self, name: str) -> None:
        """Delete a match with its notes and reviews."""
        for file in (self.file(name), self._notes / f"{name}.json", *self._reviews.glob(f"{name}.*")):
            file.unlink(missing_ok=True)

    def _entry(self, name: str) -> dict[str, Any]:
        changed = self.file(name).stat().st_mtime_ns
        if self._entries.get(name, (None,))[0] != changed:
            notes, record = self.notes(name), GameRecord.load(self.file(name))
            entry = {
                "id": name,
                "kind": notes.kind,
                "started": notes.started,
                "names": record.names,
                "rules": str(record.rules),
            }
            self._entries[name] = changed, entry | {"winner": record.replay().winner, "opponents": notes.opponents}
        entry = self._entries[name][1]
        if entry["kind"] == PLAYED and "luck" not in entry and (review := self.review(name, HUMAN)):
            entry |= {key: review[key] for key in ("luck", "cost_per_decision")}
        return entry

    def entries(self) -> list[dict[str, Any]]:
        """Summarise every match, newest first. One that cannot be read has an `error`."""
        found = []
        for file in self.records.glob("[!.]*.json"):
            try:
                found.append(self._entry(file.stem))
            except (InputError, OSError) as error:
                found.append({"id": file.stem, "kind": OPENED, "started": 0, "error": str(error)})
        return sorted(found, key=lambda entry: -entry["started"])


def results_by_opponent(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Add up the person's finished matches. Luck is taken out once they have all been reviewed."""
    groups = defaultdict(list)
    for entry in (entry for entry in entries if entry["kind"] == PLAYED and entry["winner"] is not None):
        groups[", ".join(sorted(set(entry["opponents"]))), len(entry["names"])].append(entry)
    rows = []
    for (opponents, players), group in sorted(groups.items()):
        row = {
            "opponents": opponents,
            "players": players,
            "matches": len(group),
            "won": sum(each["winner"] == HUMAN for each in group),
        }
        if len(group) < _LEAST_MATCHES:
            row["note"] = f"needs {_LEAST_MATCHES} matches"
        if all("luck" in each for each in group):
            sums = DealSums(1, unit=WIN_UNIT)
            sums.add(np.array([round(WIN_UNIT * ((each["winner"] == HUMAN) - each["luck"])) for each in group]))
            row |= {"without_luck": sums.rate, "ci95": sums.rate_interval()}
        rows.append(row)
    return rows
