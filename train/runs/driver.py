"""Starts, resumes and safely stops a training run."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...common.errors import InputError
from ...common.yaml_file import read_yaml
from ..config.loading import ConfigSpec, Overrides, apply_overrides, config_from, load_config
from ..config.schema import TrainConfig
from .folder import RunFolder, locked

if TYPE_CHECKING:
    from .trainer import Trainer

_MAY_CHANGE_ON_RESUME = ("total_steps", "eval_every", "save_seconds", "device", "threads", "precision")


class TrainingError(RuntimeError):
    """A run could not go on. Its last save is intact."""


@dataclass(frozen=True)
class RunStatus:
    """Where a run stands. `stopped_by` is the signal that ended it early, if one did."""

    folder: Path
    config: TrainConfig
    steps: int
    seconds: float  # spent playing and learning, without evaluations and saves
    win_rates: dict[str, float]
    memory_note: str
    stopped_by: int | None = None


Progress = Callable[[RunStatus], None]


@contextlib.contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collect Ctrl-C and SIGTERM, so that the run can stop between rollouts. A second Ctrl-C stops it at once."""
    received: list[int] = []

    def note(number: int, _frame: Any) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    in_main_thread = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM) if in_main_thread}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)


def _status(trainer: "Trainer", stopped_by: int | None = None) -> RunStatus:
    details = trainer.steps, trainer.seconds, trainer.win_rates, trainer.learner.memory_note(), stopped_by
    return RunStatus(trainer.folder.path, trainer.config, *details)


def _drive(trainer: "Trainer", progress: Progress | None) -> RunStatus:
    from .curve_log import CurveLog

    folder, config = trainer.folder, trainer.config
    with _deferred_signals() as signals:
        if folder.state.exists():
            trainer.restore()
        elif folder.latest.exists():
            raise InputError(
                f"cannot resume {folder.path}: {folder.state.name} is missing. Use start_from in a new run"
            )
        if config.total_steps <= trainer.steps - config.steps_per_rollout:
            raise InputError(f"total_steps is {config.total_steps:,}, but the run has made {trainer.steps:,} already")
        folder.record(config)
        if not folder.state.exists():
            trainer.start()
            trainer.save()
        curves, saved_at = CurveLog(folder.curves), time.monotonic()
        while True:
            if progress:
                progress(_status(trainer))
            if trainer.is_finished or signals:
                trainer.save()
                return _status(trainer, None if trainer.is_finished else signals[0])
            if time.monotonic() - saved_at >= config.save_seconds:
                trainer.save()
                saved_at = time.monotonic()
            trainer.learn()
            curves.write(trainer.steps, trainer.report())


def _run(config: TrainConfig, folder: RunFolder, progress: Progress | None, *, is_new: bool) -> RunStatus:
    # Imported late, so that a bad config is refused before torch has loaded.
    from ..algorithms.learner import DivergedError
    from .hardware import fit_to_machine, torch_threads
    from .trainer import Trainer

    config = fit_to_machine(config)
    with torch_threads(config.threads), contextlib.ExitStack() as held:
        trainer = Trainer(config, folder)
        try:
            if is_new:
                held.enter_context(locked(folder.path))
                folder.require_unused()
            return _drive(trainer, progress)
        except DivergedError as error:
            problem = f"{error}; a lower learning_rate may help"
        except OSError as error:
            problem = f"cannot write {error.filename or folder.path}: {error.strerror}. Free some space, then resume"
    kept = f"The last good checkpoint, {folder.latest}, is intact" if folder.latest.exists() else "Nothing was saved"
    raise TrainingError(f"training stopped at step {trainer.steps:,}: {problem}. {kept}.")


def train(
    config: ConfigSpec,
    out: str | os.PathLike[str],
    overrides: Overrides = (),
    *,
    progress: Progress | None = None,
) -> RunStatus:
    """Train into the new folder `out`. `progress` is called at the start and after each rollout."""
    checked, folder = load_config(config, overrides), RunFolder(Path(out).expanduser())
    folder.require_unused()
    return _run(checked, folder, progress, is_new=True)


def resume(run: str | os.PathLike[str], overrides: Overrides = (), *, progress: Progress | None = None) -> RunStatus:
    """Continue a run from its last save. A higher `total_steps` extends it."""
    folder = RunFolder(Path(run).expanduser())
    folder.require_run()
    with locked(folder.path):
        document = read_yaml(folder.config)
        before = config_from(document, check_references=False).to_dict()
        apply_overrides(document, overrides)
        config = config_from(document, check_references=False)
        for key, value in config.to_dict().items():
            if value != before.get(key) and key not in _MAY_CHANGE_ON_RESUME:
                raise InputError(
                    f"{key} cannot change in mid-run; only {', '.join(_MAY_CHANGE_ON_RESUME)} can. "
                    "For other changes, begin a new run with start_from"
                )
        return _run(config, folder, progress, is_new=False)
