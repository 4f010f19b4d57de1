"""Progress bars, tables and reports. Results go to standard output and everything else to standard error."""

import argparse
import contextlib
import json
import os
import shlex
import sys
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..agents.base import AgentError
from ..common.errors import InputError
from ..common.files import write_atomically
from ..common.progress import ProgressBar, say
from ..eval.reporting.grids import summarise
from ..eval.reporting.page import to_html
from ..eval.reporting.spreadsheet import to_csv
from ..eval.reporting.terminal import print_grids
from ..eval.results import Evaluation, Result
from . import INTERRUPTED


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
    from ..common.machine import available_cores
    from ..common.plugins import split_class_spec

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
        print_grids(summarise(outcome))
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
