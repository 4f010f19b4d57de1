"""Progress bars, tables and reports. Results go to standard output and everything else to standard error."""

import argparse
import contextlib
import json
import os
import shlex
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import TracebackType

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..agents.base import AgentError
from ..common.errors import InputError
from ..common.files import write_atomically
from ..eval.reporting.grids import Summary, summarise
from ..eval.reporting.page import to_csv, to_html
from ..eval.results import Evaluation, Result
from . import INTERRUPTED

_SECONDS_BETWEEN_LINES = 10


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _clock(seconds: float) -> str:
    return f"{int(seconds) // 3600}:{int(seconds) // 60 % 60:02}:{int(seconds) % 60:02}"


class ProgressBar:
    """A bar with the time left or, where there is no terminal, a line every ten seconds."""

    def __init__(self, unit: str) -> None:
        console = Console(stderr=True)
        columns = progress.BarColumn(16), progress.TextColumn("{task.description}", markup=False)
        self._bar = (
            progress.Progress(*columns, console=console, redirect_stdout=False, transient=True)
            if console.is_terminal
            else None
        )
        self._unit, self._printed_at = unit, time.monotonic()
        self._marks: list[tuple[float, int]] = []

    def __enter__(self) -> "ProgressBar":
        if self._bar:
            self._task = self._bar.add_task("starting", total=None)
            self._bar.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._bar:
            self._bar.stop()

    def __call__(self, done: int, total: int, note: str = "") -> None:
        now, done = time.monotonic(), min(done, total)
        # The pace is taken from the second call on, since the first piece of work includes compilation.
        if len(self._marks) < 2 and (not self._marks or done > self._marks[0][1]):
            self._marks.append((now, done))
        since, before = self._marks[-1]
        left = _clock((total - done) * (now - since) / (done - before)) if done > before else "-:--:--"
        text = f"{done / total:4.0%} {left} left  {note or f'{done:,} {self._unit}'}"
        if self._bar:
            self._bar.update(self._task, completed=done, total=total, description=text)
        elif now - self._printed_at >= _SECONDS_BETWEEN_LINES:
            self._printed_at = now
            say(text)


def print_summaries(summaries: Sequence[Summary]) -> None:
    console = Console(width=None if sys.stdout.isatty() else 200)
    for summary in summaries:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for index, heading in enumerate(summary.header):
            table.add_column(
                Text(heading), justify="left" if index < summary.name_columns else "right", overflow="fold"
            )
        for row in summary.rows:
            table.add_row(*map(Text, row))
        console.print(Text(summary.title, "bold"), table, "", sep="\n")


def require_writable(path: str) -> None:
    """Fail before the work rather than after it."""
    folder = next(parent for parent in Path(path).absolute().parents if parent.exists())
    if Path(path).is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(
            f"cannot write {path}: "
            + ("it is a folder" if Path(path).is_dir() else f"{folder} is not a writable folder")
        )


@contextlib.contextmanager
def working(arguments: argparse.Namespace) -> Iterator[None]:
    """Check the report options, and keep what agents print out of the results."""
    if arguments.json and arguments.csv == "-":
        raise InputError("--json and --csv cannot both print; give --csv a file")
    for path in (arguments.csv, arguments.html):
        if path not in (None, "-"):
            require_writable(path)
    with contextlib.redirect_stdout(sys.stderr):
        yield


def worker_count(arguments: argparse.Namespace, specs: Sequence[str], matches: int) -> int:
    """All cores where that repays starting them. A user's class may not expect several processes."""
    from ..common.plugins import split_class_spec
    from ..eval.workers import available_cores

    if arguments.workers is not None:
        return arguments.workers
    searches = [spec for spec in specs if spec.lower().partition(":")[0] == "search"]
    is_long = matches >= (1000 if searches else 500_000)
    return available_cores() if is_long and not any(map(split_class_spec, set(specs) - set(searches))) else 1


def report(arguments: argparse.Namespace, outcome: Evaluation, *, curves: Sequence[Result] = (), note: str = "") -> int:
    if arguments.json:
        print(json.dumps(outcome.to_dict() | ({"note": note} if note else {}), indent=2))
    elif arguments.csv == "-":
        print(to_csv(outcome), end="")
    else:
        print_summaries(summarise(outcome))
    if note:
        print(note, file=sys.stderr if arguments.json or arguments.csv == "-" else sys.stdout)
    if arguments.csv not in (None, "-"):
        write_atomically(arguments.csv, to_csv(outcome))
    if arguments.html:
        command = shlex.join(["thirtyone", *arguments.words])
        write_atomically(arguments.html, to_html(outcome, command, curves=curves, note=note))
        say(f"Wrote {arguments.html}")
    if outcome.interrupted:
        say("Interrupted: the results cover the matches that had finished.")
    return INTERRUPTED if outcome.interrupted else 0


def learning_curves(arguments: argparse.Namespace, specs: Sequence[str], against: Sequence[str]) -> list[Result]:
    """For the HTML page: the curve of each spec that is a run folder, on a tenth of the matches."""
    from ..agents.neural.checkpoint import SNAPSHOTS
    from ..eval.evaluation import DEFAULT_MATCHES, evaluate

    options = {"players": arguments.players or 2, "rules": arguments.rules or "texas", "seed": arguments.seed}
    matches, curves = max((arguments.matches or DEFAULT_MATCHES) // 10, 1), []
    for spec in specs:
        if arguments.html and any(Path(spec, SNAPSHOTS).glob("*.safetensors")):
            with ProgressBar("matches for the learning curve") as bar:
                curves += evaluate(spec, against, curve=True, matches=matches, progress=bar, **options).results
    return curves


def explain_agent_error(error: AgentError) -> str:
    """The error, where in the agent's code it arose, and a saved record of the match."""
    lines = [str(error)]
    if error.__cause__ and (frames := traceback.extract_tb(error.__cause__.__traceback__)):
        lines.append(f"Raised at {frames[-1].filename}, line {frames[-1].lineno}, in {frames[-1].name}")
    if error.record:
        path = Path(f"failed-match-{error.record.engine_seed:016x}.json")
        try:
            error.record.save(path)
            lines.append(f"The match up to that moment is in {path}")
        except OSError as failure:
            lines.append(
                f"{path} could not be written ({failure.strerror}). The record: {json.dumps(error.record.to_dict())}"
            )
    return "\n".join(lines)
