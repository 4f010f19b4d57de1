"""The reports of `eval`, `tournament` and `exploit`: checked before the work, and written whatever ends it."""

import argparse
import contextlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..agents.neural.checkpoint import SNAPSHOTS
from ..agents.specs import is_built_in, split_mode
from ..common.errors import InputError, printable_lines
from ..common.outputs import Output
from ..common.plugins import split_class_spec
from ..common.progress import ProgressBar, say
from ..common.shell import shell_words
from ..eval.evaluation import DEFAULT_MATCHES, evaluate
from ..eval.reporting.figures import figure_output, plot_bytes
from ..eval.reporting.grids import summarise
from ..eval.reporting.page import to_html
from ..eval.reporting.spreadsheet import to_csv
from ..eval.reporting.terminal import print_grids
from ..eval.results import Evaluation, Result
from .output import other_files, stdout_to_stderr
from .status import FAILED


class Reports:
    """The outputs that a command's arguments ask for. Building this checks that they can be written."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        self.note = ""
        self.curves: list[Result] = []
        self.extra: dict[str, Any] = {}  # for the JSON
        if arguments.csv and (is_built_in(arguments.csv) or split_class_spec(arguments.csv)):
            raise InputError(f"--csv took the agent {arguments.csv} for its file; put --csv last, or give it a file")
        self._outputs: dict[str, Output] = {}
        for key in ("csv", "html"):
            name = getattr(arguments, key)
            if name:
                self._outputs[key] = Output.checked(name, key.upper(), other_files(arguments, key))
        if arguments.plot:
            self._outputs["plot"], self._plot_kind = figure_output(arguments.plot, other_files(arguments, "plot"))
        self._printed = ["json"] if arguments.json else []
        self._printed += [key for key, output in self._outputs.items() if not output.path]
        if len(self._printed) > 1:
            first, second, *_ = self._printed
            raise InputError(f"--{first} and --{second} cannot both print; give --{second} a file")

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        """Run the work within this context. If it fails, what had finished is still reported."""
        try:
            with stdout_to_stderr():
                yield
        except Exception as error:
            partial = getattr(error, "partial", None)
            if partial and partial.results:
                with contextlib.suppress(OSError):  # the first error is the one to tell
                    self.deliver(partial)
            raise

    def add_curves(self, specs: Sequence[str], against: Sequence[str], players: Any, rules: Any) -> None:
        """Add to the HTML page the curve of each spec that is a run folder, on a tenth of the matches."""
        arguments = self._arguments
        options = {"players": players, "rules": rules, "seed": arguments.seed}
        matches = max((arguments.matches or DEFAULT_MATCHES) // 10, 1)
        for spec in specs:
            if not (arguments.html and any(Path(split_mode(spec)[1], SNAPSHOTS).glob("*.safetensors"))):
                continue
            try:
                with stdout_to_stderr(), ProgressBar("matches for the learning curve") as bar:
                    self.curves += evaluate(spec, against, curve=True, matches=matches, progress=bar, **options).results
            except InputError as error:
                say(f"warning: the page has no curve for {spec}: {error}")

    def _content(self, key: str, outcome: Evaluation) -> str | bytes:
        if key == "html":
            return to_html(
                outcome, shell_words("thirtyone", *self._arguments.words), curves=self.curves, note=self.note
            )
        return to_csv(outcome) if key == "csv" else plot_bytes(outcome, self._plot_kind)

    def _print(self, outcome: Evaluation) -> None:
        if self._printed == ["json"]:
            print(json.dumps(outcome.to_dict() | self.extra, indent=2))
        elif self._printed:
            Output(None).write(self._content(self._printed[0], outcome))
        else:
            print_grids(summarise(outcome))
        if self.note and self._printed:
            say(printable_lines(self.note))  # to stderr, so that the printed data stays readable by a program
        elif self.note:
            print(printable_lines(self.note))

    def deliver(self, outcome: Evaluation) -> int:
        """Write the files and then print, since printing fails if nobody is reading. Returns the exit status."""
        failures = []
        for key, output in self._outputs.items():
            if output.path and outcome.results:
                try:
                    output = output.for_unfinished_work() if outcome.interrupted else output
                    output.write(self._content(key, outcome))
                    say(f"Wrote {output.path}")
                except OSError as error:
                    failures.append(error)
        if outcome.interrupted:
            say("Interrupted: the results cover the matches that had finished.")
        self._print(outcome)
        if failures:
            raise failures[0]
        if not outcome.interrupted:
            return 0
        return 128 + outcome.stopped_by if outcome.stopped_by else FAILED
