"""Reads single keys from a terminal, or characters from a pipe."""

import contextlib
import os
import sys
from collections.abc import Collection, Iterator

ENTER = "\n"
_END_OF_INPUT = ("", "\x04", "\x1a")


class Quit(Exception):
    """The player pressed q, or the input ended."""


@contextlib.contextmanager
def single_keys() -> Iterator[None]:
    """Deliver keys at once and unechoed, and always give the terminal back as it was."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    import termios
    import tty

    before = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin, termios.TCSANOW)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)


def _next_key() -> str:
    if not sys.stdin.isatty():
        while (character := sys.stdin.read(1)).isspace():
            pass
        return character
    if sys.platform == "win32":
        import msvcrt

        return msvcrt.getwch().replace("\r", ENTER)
    import select

    key = os.read(sys.stdin.fileno(), 1)
    # An arrow key arrives as several bytes, and its last, such as D, must not count as a move.
    if key == b"\x1b" and select.select([sys.stdin], [], [], 0.05)[0]:
        key += os.read(sys.stdin.fileno(), 2)
    return key.decode("ascii", "replace").replace("\r", ENTER)


def ask(prompt: str, keys: Collection[str]) -> str:
    """One of `keys`, in either case. Any other key asks again."""
    while True:
        print(prompt, end=" ", flush=True)
        key = ""
        try:
            key = _next_key().lower()
        finally:  # the line ends even on Ctrl-C
            print(key if key.isascii() and key.isprintable() else "")
        if key == "q" or key in _END_OF_INPUT:
            raise Quit
        if key in keys:
            return key
        print(f"That key does nothing here. Press {', '.join(key for key in keys if key.isalnum())} or q.")


def pause(prompt: str) -> None:
    """Wait for a key, if someone is there to press one."""
    if sys.stdin.isatty():
        print(prompt, end=" ", flush=True)
        key = _next_key()
        print()
        if key.lower() == "q" or key in _END_OF_INPUT:
            raise Quit
