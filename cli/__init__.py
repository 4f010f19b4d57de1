"""The `thirtyone` command. Each command's module imports heavy libraries only once it runs."""

import argparse
import atexit
import contextvars
import gc
import importlib
import os
import sys
from collections.abc import Sequence

from .. import __version__

__all__ = ["main"]

COMMANDS = {
    "train": "train an agent from a config, or resume a run",
    "eval": "evaluate an agent against others",
    "tournament": "play agents against each other and rate them",
    "exploit": "train a best response to an agent",
    "sweep": "search seeds and hyper-parameters on Ray Tune",
    "play": "play a match in the terminal",
    "replay": "step through a game record, or make a GIF of it",
    "advise": "ask an agent about a position at a real table",
    "chart": "draw an agent's strategy",
    "bench": "measure speeds beside other libraries",
}
BAD_INPUT, FAILED, INTERRUPTED = 2, 1, 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="thirtyone", description="Train, evaluate and play agents for the card game 31."
    )
    parser.add_argument("--version", action="store_true", help="show the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        module = importlib.import_module(f".{name}", __name__)
        # Abbreviated flags would stop working when a later release adds a similar one.
        command = commands.add_parser(name, help=summary, description=module.__doc__, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _mention_compilation() -> None:
    print("Compiling for first use; this takes some seconds, and is then cached.", file=sys.stderr, flush=True)


def _run(arguments: argparse.Namespace) -> int:
    from ..agents.base import AgentError
    from ..common.errors import InputError, on_command_line
    from ..common.jit import on_first_compilation
    from ..envs.encodings import load_encoding

    on_command_line.set(True)
    try:
        for spec in getattr(arguments, "encoding", None) or ():
            load_encoding(spec)
        with on_first_compilation(_mention_compilation):
            return arguments.run(arguments) or 0
    except AgentError as error:
        from .output import explain_agent_error

        message = explain_agent_error(error)
    except InputError as error:
        message = str(error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # so that the flush at exit stays quiet
        return FAILED
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    print(f"thirtyone {arguments.command}: error: {message}", file=sys.stderr)
    return BAD_INPUT


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = _parser()
    arguments = parser.parse_args(words, argparse.Namespace(words=words))
    if arguments.version:
        print(f"thirtyone {__version__}")
        return 0
    if arguments.command is None:
        parser.error("name a command: " + ", ".join(COMMANDS))
    # Numba's import makes so many objects that sweeping them, then and at exit, is much of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        return contextvars.copy_context().run(_run, arguments)
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return INTERRUPTED
