"""Starts, resumes and safely stops a training run."""

import contextlib
import errno
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...agents.base import AgentError
from ...agents.neural.architectures import known_classes, network_classes
from ...agents.specs import names_class
from ...common.errors import InputError, WorkerError, describe_error, option_name, warn
from ...common.files import write_atomically
from ...common.plugins import USER_ERRORS
from ...common.stopping import deferred_signals
from ...common.yaml_file import Document, read_yaml
from ..config.loading import ConfigSpec, Overrides, apply_overrides, config_from, load_config, warn_of_idle_keys
from ..config.schema import TrainConfig
from ..registry import is_users
from ..torchrun import torchrun_id, torchrun_rank, torchrun_restarts, torchrun_size
from .folder import RunFolder, locked, numbered_folders

if TYPE_CHECKING:
    from .trainer import Trainer

_MAY_CHANGE_ON_RESUME = (
    "total_steps",
    "eval_every",
    "eval_exploitability",
    "save_seconds",
    "device",
    "threads",
    "precision",
)


class TrainingError(RuntimeError):
    """A run could not go on. Its last save is intact."""


@dataclass(frozen=True)
class RunStatus:
    """Where a run stands.

    Attributes:
        folder: The run folder.
        config: Its config, as fitted to the machine.
        steps: The steps played so far.
        seconds: The time spent playing and learning, without evaluations and saves.
        win_rates: The latest evaluation, by opponent.
        memory_note: How much memory its largest buffer takes, in words.
        stopped_by: The signal that ended it early, if one did.
    """

    folder: Path
    config: TrainConfig
    steps: int
    seconds: float
    win_rates: dict[str, float]
    memory_note: str
    stopped_by: int | None = None


Progress = Callable[[RunStatus], None]


@dataclass(frozen=True)
class Callbacks:
    """What a caller attached to a run: a progress function, and Stable-Baselines3's callbacks and logger."""

    progress: Progress | None = None
    callbacks: Any = ()
    logger: Any = None


def _status(trainer: "Trainer", stopped_by: int | None = None) -> RunStatus:
    details = trainer.steps, trainer.seconds, trainer.win_rates, trainer.learner.memory_note(), stopped_by
    return RunStatus(trainer.folder.path, trainer.config, *details)


def _open(trainer: "Trainer") -> None:
    folder, config = trainer.folder, trainer.config
    if folder.state.exists():
        trainer.restore()
    elif folder.latest.exists():
        raise InputError(f"cannot resume {folder.path}: {folder.state.name} is missing. Use start_from in a new run")
    if config.total_steps <= trainer.steps - config.steps_per_rollout:
        raise InputError(f"total_steps is {config.total_steps:,}, but the run has made {trainer.steps:,} already")
    folder.record(config)
    if not folder.state.exists():
        trainer.start()
        trainer.save()


def _train_loop(trainer: "Trainer", hooks: Callbacks) -> RunStatus:
    from .curve_log import CurveLog

    config, learner = trainer.config, trainer.learner

    def log(scalars: dict[str, float]) -> None:
        if scalars and curves.is_new(trainer.steps):
            curves.write(trainer.steps, scalars)
            if hooks.logger:
                for tag, value in scalars.items():
                    hooks.logger.record(tag, value)
                hooks.logger.dump(trainer.steps)

    def save() -> float:
        trainer.save()
        try:
            write_atomically(trainer.folder.progress, curves.as_csv(), waits=False)
        except OSError as error:  # it is only a report, and the next save writes all of it again
            warn(f"{trainer.folder.progress} is not up to date: {error.strerror}")
        return time.monotonic()

    with deferred_signals() as signals:
        _open(trainer)
        curves, saved_at = CurveLog(trainer.folder.curves, config.to_dict()), time.monotonic()
        if learner.callback:
            variables = {
                "self": learner,
                "total_timesteps": config.total_steps,
                "reset_num_timesteps": not trainer.steps,
            }
            learner.callback.on_training_start(variables, {})
        while True:
            if hooks.progress:
                began = time.monotonic()
                hooks.progress(_status(trainer))
                # A sweep uploads each save here. If that time counted, slow storage would cause a save every rollout.
                saved_at += time.monotonic() - began
            if trainer.is_finished or signals or learner.is_asked_to_stop:
                save()
                if learner.callback:
                    learner.callback.on_training_end()
                return _status(trainer, signals[0] if signals and not trainer.is_finished else None)
            if time.monotonic() - saved_at >= config.save_seconds:
                saved_at = save()
            if not trainer.steps and curves.is_new(0):
                log(trainer.first_report())
            trainer.learn()
            log(trainer.report())


def _run_as_worker(folder: RunFolder) -> RunStatus:
    from ..process_group import ProcessGroup
    from .worker_loop import worker_loop

    try:
        config, steps = worker_loop(ProcessGroup.from_torchrun() or ProcessGroup())
    except WorkerError as error:
        raise TrainingError(f"training stopped: {error}") from None
    return RunStatus(folder.path, config, steps, 0.0, {}, "")


def _run(config: TrainConfig, folder: RunFolder, hooks: Callbacks, *, is_new: bool) -> RunStatus:
    # Imported late, so that a bad config is refused before torch has loaded.
    from ..algorithms.base import DivergedError
    from ..process_group import ProcessGroup
    from .callbacks import attach_callbacks
    from .hardware import fit_to_machine, torch_for
    from .trainer import Trainer
    from .worker_loop import STOP, local_process_group

    if (launched := ProcessGroup.from_torchrun()) and launched.size != config.workers:
        if config.workers > 1 or not is_new:
            raise InputError(f"workers is {config.workers}, but torchrun started {launched.size} processes")
        config = config_from(Document(config.to_dict() | {"workers": launched.size}), check_references=False)
    config = fit_to_machine(config)
    with torch_for(config), network_classes([config.network]):
        trainer = Trainer(config, folder)
        attach_callbacks(trainer.learner, hooks.callbacks, hooks.logger)
        try:
            with contextlib.ExitStack() as held:
                if is_new:
                    held.enter_context(locked(folder.path))
                    folder.require_unused()
                if config.workers > 1:
                    held.enter_context(
                        launched.joined() if launched else local_process_group(config.workers, known_classes())
                    )
                trainer.group.broadcast((config.to_dict(), folder.path))
                status = _train_loop(trainer, hooks)
                trainer.group.broadcast(STOP)
                return status
        except DivergedError as error:
            problem = f"{error}; a lower learning_rate may help"
        except WorkerError as error:
            problem = str(error)
        except OSError as error:
            remedy = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Put that right"
            problem = f"cannot write {error.filename or folder.path}: {error.strerror}. {remedy}, then resume"
        except USER_ERRORS as error:
            if isinstance(error, InputError | AgentError) or not is_users(config.algorithm):
                raise
            raise InputError(f"{config.algorithm_name} raised {describe_error(error, with_place=True)}") from error
    kept = f"The last good checkpoint, {folder.latest}, is intact" if folder.latest.exists() else "Nothing was saved"
    raise TrainingError(f"training stopped at step {trainer.steps:,}: {problem}. {kept}.")


def train(
    config: ConfigSpec,
    out: str | os.PathLike[str],
    overrides: Overrides = (),
    *,
    progress: Progress | None = None,
    callbacks: Any = (),
    logger: Any = None,
    exist_ok: bool = False,
) -> RunStatus:
    """Train an agent. Ctrl-C saves the run and returns.

    Args:
        config: A YAML file, a shipped config's name, a mapping of keys, or a config.
        out: The new run folder.
        overrides: Changes to the config, as for `load_config`.
        progress: Called with a `RunStatus` at the start and after each rollout.
        callbacks: Stable-Baselines3's, one or a list. What they record joins the curves.
        logger: A Stable-Baselines3 `Logger`, which gets every point of the curves too.
        exist_ok: If `out` holds a run of this config, resume it, so that one command both starts and restarts a job.
            Under torchrun this always holds.

    Returns:
        Where the run ended.

    Raises:
        InputError: The config is not valid, or the folder is in use.
        TrainingError: The run could not go on. Its last save is intact.
    """
    checked, folder = load_config(config, overrides), RunFolder(Path(out).expanduser())
    if torchrun_rank():
        return _run_as_worker(folder)
    if (exist_ok or torchrun_id() is not None) and folder.config.exists():
        if key := _key_unlike(folder, checked):
            raise InputError(f"{out} holds a run with another {key}; choose another {option_name('`out`', '--out')}")
        changes = {
            key: value for key in _MAY_CHANGE_ON_RESUME if (value := getattr(checked, key)) not in ("auto", None)
        }
        return resume_folder(folder, changes, Callbacks(progress, callbacks, logger))
    folder.require_unused()
    warn_of_idle_keys(checked)
    return _run(checked, folder, Callbacks(progress, callbacks, logger), is_new=True)


def _without_folders(value: Any) -> Any:
    """Drop the folder from each user's class in a config's value, since the file may have moved."""
    if isinstance(value, dict):
        return {_without_folders(key): item for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_folders, value))
    return Path(value).name if isinstance(value, str) and names_class(value) else value


def _with_defaults(keys: dict[str, Any]) -> dict[str, Any]:
    """Add the keys that an earlier release did not store. A user's class is not loaded: checkpoints run no code."""
    return keys if is_users(keys.get("algorithm")) else config_from(Document(keys), check_references=False).to_dict()


def changed_key(
    before: dict[str, Any], after: dict[str, Any], ignored: Sequence[str] = _MAY_CHANGE_ON_RESUME
) -> str | None:
    """Return a key in which two stored configs differ, or None. By default, those that may change are ignored."""
    old, new = _with_defaults(before), _with_defaults(after)
    fixed = (key for key in new if key in old and key not in ignored)
    return next((key for key in fixed if _without_folders(old[key]) != _without_folders(new[key])), None)


def _key_unlike(folder: RunFolder, config: TrainConfig) -> str | None:
    """Return a key that shows the run in the folder not to be this config's, or None."""
    workers = {"workers": torchrun_size()} if torchrun_size() > 1 else {}
    return changed_key(read_yaml(folder.config).data, config.to_dict() | workers)


def default_folder(config: str, overrides: Overrides) -> Path:
    """Return `runs/CONFIG`, numbered if that is taken. After a restart by torchrun, return the job's own folder."""
    *taken, free = numbered_folders("runs", Path(config).stem)
    if torchrun_restarts() and not torchrun_rank():
        checked = load_config(config, overrides)
        for folder in map(RunFolder, reversed(taken)):
            if folder.details().get("torchrun_id") == torchrun_id() and not _key_unlike(folder, checked):
                return folder.path
    return free


def resume_folder(
    folder: RunFolder, overrides: Overrides, hooks: Callbacks, *, trusts_config: bool = False
) -> RunStatus:
    """Do as `resume`. With `trusts_config`, the folder's config is not compared with that of the last save."""
    if torchrun_rank():
        return _run_as_worker(folder)
    folder.require_run()
    with locked(folder.path):
        document = read_yaml(folder.config)
        # A user's algorithm is not loaded yet, as an override may say where its file has moved to.
        is_own = isinstance(document.data, dict) and is_users(document.data.get("algorithm"))
        written = dict(document.data) if is_own else config_from(document, check_references=False).to_dict()
        saved = written if trusts_config else folder.saved_config() or written
        apply_overrides(document, overrides)
        config = config_from(document, check_references=False)
        if key := changed_key(saved, config.to_dict()):
            began = f"{folder.config} was edited, as the run began with {key}: {saved.get(key, 'its default')}. "
            raise InputError(
                (began if written.get(key) == config.to_dict()[key] else "")
                + f"{key} cannot change in mid-run; only {', '.join(_MAY_CHANGE_ON_RESUME)} can. "
                "For other changes, begin a new run with start_from"
            )
        if saved["opponents"] == config.opponents:  # their order is part of the state, and an editor may sort them
            config = config.model_copy(update={"opponents": saved["opponents"]})
        return _run(config, folder, hooks, is_new=False)


def resume(
    run: str | os.PathLike[str],
    overrides: Overrides = (),
    *,
    progress: Progress | None = None,
    callbacks: Any = (),
    logger: Any = None,
) -> RunStatus:
    """Continue a run from its last save.

    Args:
        run: The run folder.
        overrides: Changes to the few keys that may change. A higher `total_steps` extends the run.
        progress: Called with a `RunStatus` at the start and after each rollout.
        callbacks: Stable-Baselines3's, one or a list.
        logger: A Stable-Baselines3 `Logger`.

    Returns:
        Where the run ended.

    Raises:
        InputError: The folder is no run or is locked, or a key cannot change.
        TrainingError: The run could not go on. Its last save is intact.
    """
    return resume_folder(RunFolder(Path(run).expanduser()), overrides, Callbacks(progress, callbacks, logger))
