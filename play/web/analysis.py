"""Hints and reviews. They run in other processes, so that neither they nor their compilation hold up a move."""

import contextlib
import json
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import loky

from ...common.errors import WorkerError
from ...common.files import write_atomically
from ...common.workers import processes
from ...envs.game.view import View
from ...eval.records import GameRecord
from ..advice import advise
from ..reviews import review
from . import scenes
from .history import REVIEW_VERSION, History


class AnalysisProcess:
    """One worker process, started when it is first needed and again if it dies."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)  # a worker process ends with the thread that started it
        self._stack, self._pool = contextlib.ExitStack(), None

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        pool = self._pool = self._pool or self._stack.enter_context(processes(1))
        try:
            return pool.submit(function, *arguments).result()
        except loky.BrokenProcessPool:
            self._pool = None
            raise WorkerError("the analysis stopped short; try again") from None

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Queue a call, and return its future."""
        return self._thread.submit(self._call, function, *arguments)

    def close(self) -> None:
        """Drop the queue, and end the process."""
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._stack.close()


def advice_on(question: View | dict[str, Any]) -> dict[str, Any]:
    """Return advice as the page draws it, on a view or on the arguments of `advise`."""
    advice = advise(question) if isinstance(question, View) else advise(**question)
    moves = [
        scenes.move(each.action, advice.view) | {"win_chance": each.win_chance, "ci95": each.ci95, "cost": each.cost}
        for each in advice.alternatives
    ]
    return {"moves": moves, "holdings": advice.holdings, "note": advice.note}


def _write_review(record: GameRecord, seat: int, file: Path) -> None:
    marker = file.with_suffix(".progress")
    found = review(record, seat, progress=lambda done, total: marker.write_text(str(done / total)) and None)  # type: ignore[arg-type]
    content, moves = found.to_dict(), {move.number: move for move in found.moves}
    tables = {
        number: scenes.table(match, seat, record.names)
        for number, (match, _) in enumerate(record.positions())
        if number in moves
    }
    for entry, move in zip(content["moves"], found.moves, strict=True):
        ratings = [
            scenes.move(each.action, move.view)
            | {"win_chance": each.win_chance, "ci95": each.ci95, "played": each == move.played}
            for each in move.ratings
        ]
        labels = {
            key: scenes.move(each.action, move.view)["label"]
            for key, each in (("played", move.played), ("best", move.best))
        }
        entry |= {"table": tables[move.number], "alternatives": ratings} | labels
    write_atomically(
        file,
        json.dumps(
            content | {"version": REVIEW_VERSION, "names": record.names, "worst": [move.number for move in found.worst]}
        ),
    )
    marker.unlink(missing_ok=True)


class Reviews:
    """Makes reviews in the background, and keeps them in the history."""

    def __init__(self, history: History) -> None:
        self._history, self.process, self._begun = history, AnalysisProcess(), dict[tuple[str, int], Future[None]]()

    def of(self, name: str, seat: int) -> dict[str, Any]:
        """Return a seat's review if it is done. Otherwise start it if need be, and return its `progress`."""
        job = self._begun.get((name, seat))
        if job and job.done():
            self._begun.pop((name, seat), None)
            job.result()
        if found := self._history.review(name, seat):
            return found
        file = self._history.review_file(name, seat)
        if (name, seat) not in self._begun:
            self._begun[name, seat] = self.process.submit(_write_review, self._history.open_record(name), seat, file)
        try:
            return {"progress": float(file.with_suffix(".progress").read_text())}
        except (OSError, ValueError):
            return {"progress": None}
