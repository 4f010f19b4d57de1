"""Train an agent from a YAML config or a shipped one, such as quickstart, ppo, dqn, league, scat4 or cards."""

import argparse
import contextlib
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from . import FAILED, options

if TYPE_CHECKING:
    from ..train import RunStatus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("config", nargs="?", metavar="CONFIG", help="a YAML file or a shipped config's name")
    source.add_argument("--resume", metavar="DIR", help="continue this run; --set total_steps=N extends it")
    parser.add_argument("--out", metavar="DIR", help="the new run folder (default: runs/CONFIG, numbered if taken)")
    options.add_overrides(parser)
    options.add_encoding(parser)


def _rates(status: "RunStatus") -> str:
    return ", ".join(f"{name} {rate:.1%}" for name, rate in status.win_rates.items())


@contextlib.contextmanager
def training_progress() -> Iterator[Callable[["RunStatus"], None]]:
    """Introduces a run, then shows its progress. A run that cannot go on exits with its message."""
    from ..common.progress import ProgressBar, say
    from ..train import TrainingError

    introduced = False

    def show(status: "RunStatus") -> None:
        nonlocal introduced
        config = status.config
        if not introduced:
            introduced = True
            say(f"Training {config.algorithm} in {status.folder}, step {status.steps:,} to {config.total_steps:,}")
            say(f"On {config.device}, {config.precision}, threads: {config.threads}; {status.memory_note}")
            say(f"Watch the curves with: tensorboard --logdir {shlex.quote(str(status.folder))}")
        bar(status.steps, config.total_steps, (status.win_rates and f"wins: {_rates(status)}") or "")

    try:
        with ProgressBar("steps") as bar:
            yield show
    except TrainingError as error:
        say(f"thirtyone: error: {error}")
        raise SystemExit(FAILED) from None


def explain_stop(status: "RunStatus") -> int:
    from ..common.progress import say

    folder = shlex.quote(str(status.folder))
    say(f"Stopped and saved at step {status.steps:,}. Continue with: thirtyone train --resume {folder}")
    return 128 + (status.stopped_by or 0)


def run(arguments: argparse.Namespace) -> int:
    from ..common.errors import InputError
    from ..train import resume, train
    from ..train.runs.folder import unused_folder

    if arguments.resume and arguments.out:
        raise InputError("--out does not go with --resume: a run continues in its own folder")
    with training_progress() as show:
        if arguments.config is None:
            status = resume(arguments.resume, arguments.set, progress=show)
        else:
            out = arguments.out or unused_folder("runs", Path(arguments.config).stem)
            status = train(arguments.config, out, arguments.set, progress=show)
    if status.stopped_by:
        return explain_stop(status)
    folder = shlex.quote(str(status.folder))
    print(f"Finished {status.steps:,} steps in {status.seconds:.0f} s of training. Win rates: {_rates(status)}")
    print(f"Curves:   tensorboard --logdir {folder}\nEvaluate: thirtyone eval {folder}")
    return 0
