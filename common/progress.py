"""Progress and notes, on standard error."""

import contextlib
import sys
import time

from rich import progress
from rich.console import Console

from .errors import printable, printable_lines

_SECONDS_BETWEEN_LINES = 10


def say(message: str) -> None:
    """Print a note on standard error."""
    with contextlib.suppress(OSError):  # the work goes on when nobody is listening
        print(printable_lines(message), file=sys.stderr, flush=True)


class ProgressBar(progress.Progress):
    """A bar with the time left. Where there is no terminal, it prints a line every ten seconds."""

    def __init__(self, unit: str) -> None:
        console = Console(stderr=True)
        self._time_left = progress.TimeRemainingColumn()
        note = progress.TextColumn("left  {task.description}", markup=False)
        columns = progress.BarColumn(16), progress.TaskProgressColumn(), self._time_left, note
        super().__init__(
            *columns, console=console, redirect_stdout=False, transient=True, disable=not console.is_terminal
        )
        self._unit = unit
        self._printed_at = time.monotonic()
        self._task = self.add_task("starting", total=None)

    def stop(self) -> None:
        with contextlib.suppress(OSError):  # the terminal may have hung up
            super().stop()

    def __call__(self, done: int, total: int, note: str = "") -> None:
        done = min(done, total)
        self.update(self._task, completed=done, total=total, description=printable(note) or f"{done:,} {self._unit}")
        if self.disable and time.monotonic() - self._printed_at >= _SECONDS_BETWEEN_LINES:
            (task,) = self.tasks
            self._printed_at = time.monotonic()
            say(f"{done / total:4.0%} {self._time_left.render(task)} left  {task.description}")
