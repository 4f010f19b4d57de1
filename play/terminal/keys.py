"""Reads single keys from a terminal or a pipe. An arrow key's escape sequence counts as one key, and plays no move."""

import asyncio
import functools
import sys
from collections import deque
from collections.abc import Collection
from typing import Any, TextIO

from prompt_toolkit.input import create_input
from prompt_toolkit.input.vt100_parser import Vt100Parser
from prompt_toolkit.key_binding import KeyPress

ENTER = "\r"
_CTRL_C = "\x03"
_CTRL_D = "\x04"


class Quit(Exception):
    """The player pressed q, or the input ended."""


def _piped_key() -> str:
    presses: list[KeyPress] = []
    parser = Vt100Parser(presses.append)
    while not presses or presses[-1].data.isspace():
        character = sys.stdin.read(1)
        if not character:
            return _CTRL_D
        parser.feed(character)
    return presses[-1].data


@functools.cache
def _keyboard(stream: TextIO) -> tuple[Any, deque[str]]:
    """Return the terminal's input, and a queue for keys that were typed ahead."""
    return create_input(stream), deque()


async def _typed_key() -> str:
    (keyboard, typed) = _keyboard(sys.stdin)
    arrived = asyncio.Event()
    with keyboard.attach(arrived.set):
        while not typed and not keyboard.closed:
            await arrived.wait()
            arrived.clear()
            typed.extend(press.data for press in keyboard.read_keys())
    return typed.popleft() if typed else _CTRL_D


def _next_key(prompt: str) -> str:
    key = ""
    try:
        if sys.stdin.isatty():
            with _keyboard(sys.stdin)[0].raw_mode():
                print(prompt, end=" ", flush=True)
                key = asyncio.run(_typed_key())
        else:
            print(prompt, end=" ", flush=True)
            key = _piped_key()
    finally:  # the line ends even on Ctrl-C
        print(key if key.isascii() and key.isprintable() else "")
    if key == _CTRL_C:
        raise KeyboardInterrupt
    if key in ("q", "Q", _CTRL_D):
        raise Quit
    return key.lower().replace("\n", ENTER)


def ask(prompt: str, keys: Collection[str]) -> str:
    """Wait for one of `keys`, in either case, and return it. Any other key asks again."""
    while (key := _next_key(prompt)) not in keys:
        print(f"That key does nothing here. Press {', '.join(key for key in keys if key.isalnum())} or q.")
    return key


def pause(prompt: str) -> None:
    """Wait for a key, if someone is there to press one."""
    if sys.stdin.isatty():
        _next_key(prompt)
