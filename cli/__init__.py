"""The `thirtyone` command. Each command's module imports heavy libraries only once it runs."""

import argparse
import atexit
import contextlib
import contextvars
import functools
import gc
import importlib
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence

from .. import __version__
from .precompile import compiling_ahead
from .status import BAD_INPUT, FAILED, INTERRUPTED

__all__ = ["main"]

COMMANDS = {
    "train": "train an agent from a config, or resume a run",
    "eval": "evaluate an agent against others",
    "tournament": "play agents against each other and rate them",
    "exploit": "find a best response to an agent: exactly, by search or by training",
    "solve": "find an equilibrium of a small game",
    "compare": "compare groups of runs over their seeds",
    "benchmark": "rank an algorithm by its exact exploitability in a small game",
    "sweep": "search seeds and hyper-parameters on Ray Tune",
    "export": "write a network as ONNX",
    "serve": "play, be coached and watch agents in the browser",
    "play": "play a match in the terminal",
    "replay": "step through a game record, or make a GIF of it",
    "advise": "ask an agent about a position at a real table",
    "review": "say what each move of a game record cost",
    "chart": "draw an agent's strategy",
    "bench": "measure speeds beside other libraries",
}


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


@contextlib.contextmanager
def _plain_warnings() -> Iterator[None]:
    """Print each of our warnings once, as a line of its own."""
    from ..common.errors import ThirtyOneWarning
    from ..common.progress import say

    with warnings.catch_warnings():
        show_others = warnings.showwarning
        say_once = functools.cache(say)
        warnings.simplefilter("always", ThirtyOneWarning)
        warnings.showwarning = lambda message, kind, *place, **more: (
            say_once(f"warning: {message}") if kind is ThirtyOneWarning else show_others(message, kind, *place, **more)
        )
        yield


def _run(arguments: argparse.Namespace) -> int:
    from ..agents.base import AgentError
    from ..common.compilation.jit import on_first_compilation
    from ..common.errors import InputError, WorkerError, on_command_line
    from ..common.progress import say
    from ..common.stopping import signal_number, signals_as_interrupts
    from .output import explain_agent_error, load_user_classes

    on_command_line.set(True)
    compiling = functools.partial(say, "Compiling for first use; this takes some seconds, and is then cached.")
    try:
        with (
            _plain_warnings(),
            signals_as_interrupts(),
            on_first_compilation(compiling),
            load_user_classes(arguments),
        ):
            status = arguments.run(arguments) or 0
            sys.stdout.flush()
            return status
    except KeyboardInterrupt as interruption:
        say("\nInterrupted.")
        return 128 + signal_number(interruption)
    except AgentError as error:
        message = explain_agent_error(error)
        status = BAD_INPUT
    except (InputError, WorkerError) as error:
        message = str(error)
        status = FAILED if isinstance(error, WorkerError) else BAD_INPUT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # so that the flush at exit stays quiet
        return FAILED
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        status = BAD_INPUT
    say(f"thirtyone {arguments.command}: error: {message}")
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command.

    Args:
        argv: The words after `thirtyone`. By default they are the process's own.

    Returns:
        The exit status: 0, 1 for a failure, 2 for bad input, or 128 plus the number of a signal.
    """
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # output in a code page such as cp1252 lacks most characters
    parser = _parser()
    arguments = parser.parse_args(words, argparse.Namespace(words=words))
    if arguments.version:
        print(f"thirtyone {__version__}")
        return 0
    if arguments.command is None:
        parser.error("name a command: " + ", ".join(COMMANDS))
    # Numba's import makes so many objects that garbage collection, then and at exit, would take much of a short
    # command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        with compiling_ahead(arguments.command):
            return contextvars.copy_context().run(_run, arguments)
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return INTERRUPTED
