"""Train an agent from a YAML config or a shipped one, such as quickstart, ppo, dqn, gru, attention or league."""

import argparse
import contextlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..common.shell import shell_words
from . import options
from .status import FAILED

if TYPE_CHECKING:
    from ..train import RunStatus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("config", nargs="?", metavar="CONFIG", help="a YAML file or a shipped config's name")
    source.add_argument("--resume", metavar="DIR", help="continue this run; --set total_steps=N extends it")
    parser.add_argument("--out", metavar="DIR", help="the new run folder (default: runs/CONFIG, numbered if taken)")
    parser.add_argument("--exist-ok", action="store_true", help="if --out holds a run of this config, resume it")
    parser.add_argument(
        "--seeds",
        nargs="+",
        action="extend",
        type=options.count,
        metavar="N",
        help="train DIR/seed-N for each, side by side",
    )
    options.add_code_changes(parser)
    options.add_overrides(parser)
    options.add_encoding(parser)


def _rates(status: "RunStatus") -> str:
    return ", ".join(f"{name} {rate:.1%}" for name, rate in status.win_rates.items())


@contextlib.contextmanager
def training_progress() -> Iterator[Callable[["RunStatus"], None]]:
    """Yield a function that introduces a run and shows its progress. A run that fails exits with its message."""
    from ..common.progress import ProgressBar, say

    introduced = False

    def show(status: "RunStatus") -> None:
        nonlocal introduced
        config = status.config
        if not introduced and status.memory_note:
            introduced = True
            say(f"Training {config.algorithm_name} in {status.folder}, step {status.steps:,} to {config.total_steps:,}")
            say(f"On {config.device}, {config.precision}, threads: {config.threads}; {status.memory_note}")
            say(f"Watch the curves with: tensorboard --logdir {shell_words(status.folder)}")
        bar(status.steps, config.total_steps, f"wins: {_rates(status)}" if status.win_rates else "")

    with failing_cleanly(), ProgressBar("steps") as bar:
        yield show


@contextlib.contextmanager
def failing_cleanly() -> Iterator[None]:
    """Within the context, a run that cannot go on exits with its message."""
    from ..common.progress import say
    from ..train import TrainingError

    try:
        yield
    except TrainingError as error:
        say(f"thirtyone: error: {error}")
        raise SystemExit(FAILED) from None


def explain_stop(status: "RunStatus") -> int:
    """Say how to continue a run that was stopped, and return the exit status."""
    from ..common.progress import say

    folder = shell_words(status.folder)
    say(f"Stopped and saved at step {status.steps:,}. Continue with: thirtyone train --resume {folder}")
    return 128 + (status.stopped_by or 0)


def _overrides(arguments: argparse.Namespace) -> list[str]:
    """Return --set, with --encoding and --network as the run's own unless an opponent needs that class."""
    from ..agents.neural.architectures import kind_of
    from ..agents.neural.checkpoint import Checkpoint, checkpoint_path
    from ..agents.specs import FILE_READERS, split_mode
    from ..common.errors import InputError
    from ..common.overrides import parse_overrides
    from ..common.plugins import split_class_spec
    from ..common.tensor_file import kind_of_file
    from ..envs.encodings import load_encoding
    from ..train.config.loading import checked_keys, read_config
    from ..train.config.overriding import apply_overrides

    given = [(key, spec) for key in ("encoding", "network") for spec in getattr(arguments, key) or ()]
    if not given or arguments.resume:
        return [f"{key}={json.dumps(spec)}" for key, spec in given if not split_class_spec(spec)] + arguments.set
    document = read_config(arguments.config)
    apply_overrides(document, arguments.set)
    specs = checked_keys(document).agent_specs
    paths = [checkpoint_path(split_mode(spec)[1]) for spec in specs]
    others = [Checkpoint.load(path) for path in paths if path.exists() and kind_of_file(path) not in FILE_READERS]
    needed = {("encoding", each.encoding.name) for each in others} | {("network", each.network) for each in others}
    chosen: dict[str, str] = {}
    for key, spec in given:
        name = load_encoding(spec).name if key == "encoding" else kind_of(spec)
        if split_class_spec(spec) and (key, name) in needed and document.data.get(key) != name:
            continue
        by_set = dict(parse_overrides(arguments.set)).get(key, spec)
        if chosen.setdefault(key, spec) != spec or by_set not in (spec, name):
            raise InputError(f"--{key} {spec} has no use: no opponent needs it, and the run has another {key}")
    return arguments.set + [f"{key}={json.dumps(spec)}" for key, spec in chosen.items()]


def _flags_for(status: "RunStatus", arguments: argparse.Namespace) -> str:
    """Return the flags that another command needs to load this run."""
    from ..common.plugins import split_class_spec

    own = [
        (key, spec)
        for key in ("encoding", "network")
        for spec in [getattr(status.config, key), *(getattr(arguments, key) or ())]
    ]
    return "".join(f" --{key} {shell_words(spec)}" for key, spec in dict.fromkeys(own) if split_class_spec(spec))


def _game_flags(status: "RunStatus") -> str:
    """Return flags for one of the run's games, if it mixes several and the default game is not among them."""
    config = status.config
    flags = ""
    if len(set(config.players)) > 1 and 2 not in config.players:
        flags += f" --players {config.players[0]}"
    names = [str(rules) for rules in config.rules]
    is_mixed = len(set(names)) > 1 or config.random_rules
    if is_mixed and "texas" not in names and names[0].isidentifier():
        flags += f" --rules {names[0]}"
    return flags


def _run_seeds(arguments: argparse.Namespace, out: Path, overrides: list[str]) -> int:
    from ..common.progress import ProgressBar, say
    from ..train import resume_seeds, train_seeds

    folder = shell_words(out)
    say(f"Watch the curves with: tensorboard --logdir {folder}")
    with failing_cleanly(), ProgressBar("steps") as bar:
        if arguments.resume:
            statuses = resume_seeds(out, overrides, progress=bar, accept_code_changes=arguments.accept_code_changes)
        else:
            statuses = train_seeds(
                arguments.config,
                out,
                arguments.seeds,
                overrides,
                progress=bar,
                accept_code_changes=arguments.accept_code_changes,
            )
    stopped_by = max(status.stopped_by or 0 for status in statuses)
    if stopped_by:
        say(f"Stopped and saved. Continue with: thirtyone train --resume {folder}")
        return 128 + stopped_by
    for status in statuses:
        print(f"{status.folder.name}: {status.steps:,} steps in {status.seconds:.0f} s. Win rates: {_rates(status)}")
    print(f"Compare: thirtyone compare {folder}{_flags_for(statuses[0], arguments)}")
    return 0


def run(arguments: argparse.Namespace) -> int:
    from ..common.errors import InputError
    from ..train import resume, train
    from ..train.runs.driver import default_folder
    from ..train.runs.seeds import seed_folders

    if arguments.resume and (arguments.out or arguments.seeds):
        raise InputError("--out and --seeds do not go with --resume: a run continues in its own folder")
    if arguments.exist_ok and not arguments.out:
        raise InputError("--exist-ok goes with --out")
    overrides = _overrides(arguments)
    out = Path(arguments.resume or arguments.out or default_folder(arguments.config, overrides))
    if arguments.seeds or (arguments.resume and seed_folders(out)):
        return _run_seeds(arguments, out, overrides)
    with training_progress() as show:
        if arguments.config is None:
            status = resume(out, overrides, progress=show, accept_code_changes=arguments.accept_code_changes)
        else:
            status = train(
                arguments.config,
                out,
                overrides,
                progress=show,
                exist_ok=arguments.exist_ok,
                accept_code_changes=arguments.accept_code_changes,
            )
    if status.stopped_by:
        return explain_stop(status)
    if status.memory_note:  # under torchrun, only the leader reports
        folder = shell_words(status.folder)
        print(f"Finished {status.steps:,} steps in {status.seconds:.0f} s of training. Win rates: {_rates(status)}")
        print(f"Curves:   tensorboard --logdir {folder}")
        print(f"Evaluate: thirtyone eval {folder}{_game_flags(status)}{_flags_for(status, arguments)}")
    return 0
