"""What commands share in writing. Results go to standard output and everything else to standard error."""

import argparse
import contextlib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..agents.base import AgentError
from ..agents.neural.architectures import network_classes
from ..agents.specs import file_named_by, names_class
from ..common.errors import InputError, warn
from ..common.files import unused_path
from ..common.outputs import Output
from ..common.plugins import split_class_spec
from ..envs.encodings import load_encoding


@contextlib.contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Keep what users' code prints out of the results, even from a library or a child process."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


@contextlib.contextmanager
def load_user_classes(arguments: argparse.Namespace) -> Iterator[None]:
    """Make those named by --encoding and --network known to the checkpoints that need them."""
    given = {flag: getattr(arguments, flag, None) or [] for flag in ("encoding", "network")}
    with contextlib.ExitStack() as stack:
        with stdout_to_stderr():
            for spec in given["encoding"]:
                load_encoding(spec)
            stack.enter_context(network_classes(given["network"]))
        for flag, specs in given.items():
            for spec in specs:
                if arguments.command != "train" and not split_class_spec(spec):
                    warn(
                        f"--{flag} {spec} has no effect: a checkpoint names its own, and the flag is for FILE.py:Class"
                    )
        yield


def other_files(arguments: argparse.Namespace, own: str) -> list[str]:
    """Return the files that the arguments other than `own` name, as inputs or as outputs."""
    """Return the files that the arguments other than `own` name, as inputs or as outputs."""
    found = []
    for key, value in vars(arguments).items():
        if key in (own, "words", "command"):
            continue
        words = value if isinstance(value, list) else [value]
        for path in [file_named_by(word) for word in words if isinstance(word, str)]:
            if key in ("csv", "html", "latex", "plot") or os.path.exists(os.path.expanduser(path)):
                found.append(path)
    return found


def file_output(arguments: argparse.Namespace, flag: str, kind: str) -> Output:
    """Check the output that a flag names, for a kind of file that cannot be printed."""
    output = Output.checked(getattr(arguments, flag), kind, other_files(arguments, flag))
    if output.path is None:
        raise InputError(f"--{flag} needs the name of a file")
    return output


def csv_output(arguments: argparse.Namespace) -> Output | None:
    """Check the output of --csv, if that was given."""
    if not arguments.csv:
        return None
    output = Output.checked(arguments.csv, "CSV", other_files(arguments, "csv"))
    if arguments.json and not output.path:
        raise InputError("--json and --csv cannot both print; give --csv a file")
    return output


def worker_count(arguments: argparse.Namespace, specs: Sequence[str], is_long: bool) -> int:
    """Return --workers or, for long work, all the cores. A user's class gets one, as it may not expect more."""
    from ..common.machine import available_cores

    if arguments.workers is not None:
        if getattr(arguments, "address", None):
            warn("--workers has no effect with --address, where Ray uses all the cluster's cores")
        return arguments.workers
    return available_cores() if is_long and not any(map(names_class, specs)) else 1


def are_many(arguments: argparse.Namespace, specs: Sequence[str], matches: int) -> bool:
    """Say whether so many matches between these agents repay starting workers."""
    has_search = any(spec.lower().partition(":")[0] == "search" for spec in specs)
    if has_search:
        return matches >= 1000
    if arguments.remove_luck:
        return matches >= 10_000
    return matches >= 500_000


def explain_agent_error(error: AgentError) -> str:
    """Save the record of the failed match, and return the error with the line of the agent's code."""
    lines = [str(error), *([f"Raised at {error.place}"] if error.place else [])]
    if error.record:
        path = unused_path(Path(f"failed-match-{error.record.engine_seed:016x}.json"))
        try:
            error.record.save(path)
            lines.append(f"The match up to that moment is in {path}")
        except (OSError, ValueError) as failure:
            lines.append(f"{path} could not be written ({failure}). The record: {json.dumps(error.record.to_dict())}")
    return "\n".join(lines)
