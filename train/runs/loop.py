"""The loop of a run: learn from a rollout, log, save now and then, and stop safely."""

import contextlib
import errno
import time

from ...agents.base import AgentError
from ...agents.neural.architectures import known_classes, network_classes
from ...common.errors import InputError, WorkerError, describe_error, warn
from ...common.files import write_atomically
from ...common.locking import locked
from ...common.plugins import USER_ERRORS
from ...common.stopping import deferred_signals
from ..algorithms.base import DivergedError
from ..config.schema import TrainConfig
from ..process_group import ProcessGroup
from ..registry import is_users
from .callbacks import attach_callbacks
from .curve_log import CurveLog
from .folder import RunFolder
from .hardware import fit_to_machine, torch_for
from .status import Callbacks, RunStatus, TrainingError
from .trainer import Trainer
from .worker_loop import Command, local_process_group, worker_loop


def run_as_leader(config: TrainConfig, folder: RunFolder, hooks: Callbacks, *, is_new: bool) -> RunStatus:
    """Train to the end, or until asked to stop. Unless the run `is_new`, the caller holds the folder's lock."""
    config = fit_to_machine(config)
    with torch_for(config), network_classes([config.network]):
        trainer = Trainer(config, folder)
        attach_callbacks(trainer.learner, hooks.callbacks, hooks.logger)
        try:
            with contextlib.ExitStack() as held:
                if is_new:
                    held.enter_context(locked(folder.path))
                    folder.require_unused()
                held.enter_context(_other_workers(config))
                trainer.group.require_shared(folder.path)
                trainer.group.broadcast((config.to_dict(), folder.path))
                status = _train(trainer, hooks)
                trainer.group.broadcast(Command.STOP)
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


def run_as_follower(folder: RunFolder) -> RunStatus:
    """Carry out the leader's commands, in one of the other processes that torchrun started."""
    try:
        config, steps = worker_loop(ProcessGroup.from_torchrun() or ProcessGroup())
    except WorkerError as error:
        raise TrainingError(f"training stopped: {error}") from None
    return RunStatus(folder.path, config, steps, 0.0, {}, "")


def _other_workers(config: TrainConfig) -> contextlib.AbstractContextManager[None]:
    if config.workers == 1:
        return contextlib.nullcontext()
    launched = ProcessGroup.from_torchrun()
    return launched.joined() if launched else local_process_group(config.workers, known_classes())


def _train(trainer: Trainer, hooks: Callbacks) -> RunStatus:
    config = trainer.config
    learner = trainer.learner
    with deferred_signals() as signals, contextlib.closing(trainer.records):
        _start_or_restore(trainer)
        curves = CurveLog(trainer.folder.curves, config.to_dict(), trainer.steps)
        saved_at = time.monotonic()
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
                break
            if time.monotonic() - saved_at >= config.save_seconds:
                _save(trainer, curves)
                saved_at = time.monotonic()
            if trainer.steps == 0:
                _log(trainer.first_report(), 0, curves, hooks)
            trainer.learn()
            _log(trainer.report(), trainer.steps, curves, hooks)

        _save(trainer, curves)
        if learner.callback:
            learner.callback.on_training_end()
            trainer.records.take_scalars(trainer.steps)
        stopped_by = signals[0] if signals and not trainer.is_finished else None
        return _status(trainer, stopped_by)


def _start_or_restore(trainer: Trainer) -> None:
    folder = trainer.folder
    config = trainer.config
    has_state = folder.state.exists()
    if has_state:
        trainer.restore()
    elif folder.latest.exists():
        raise InputError(f"cannot resume {folder.path}: {folder.state.name} is missing. Use start_from in a new run")
    if config.total_steps <= trainer.steps - config.steps_per_rollout:
        raise InputError(f"total_steps is {config.total_steps:,}, but the run has made {trainer.steps:,} already")
    folder.record(config)
    if not has_state:
        trainer.start()
        trainer.save()


def _log(scalars: dict[str, float], steps: int, curves: CurveLog, hooks: Callbacks) -> None:
    if not scalars:
        return
    curves.write(steps, scalars)
    if hooks.logger:
        for tag, value in scalars.items():
            hooks.logger.record(tag, value)
        hooks.logger.dump(steps)


def _save(trainer: Trainer, curves: CurveLog) -> None:
    trainer.save()
    try:
        write_atomically(trainer.folder.progress, curves.as_csv(), waits=False)
    except OSError as error:  # it is only a report, and the next save writes all of it again
        warn(f"{trainer.folder.progress} is not up to date: {error.strerror}")


def _status(trainer: Trainer, stopped_by: int | None = None) -> RunStatus:
    return RunStatus(
        folder=trainer.folder.path,
        config=trainer.config,
        steps=trainer.steps,
        seconds=trainer.seconds,
        win_rates=trainer.win_rates,
        memory_note=trainer.learner.memory_note(),
        stopped_by=stopped_by,
    )
