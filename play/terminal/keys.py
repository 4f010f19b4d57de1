"""Reads single keys from a terminal, or characters from a pipe."""

import sys
from collections.abc import Collection

import click

ENTER = "\r"


class Quit(Exception):
    """The player pressed q, or the input ended."""


def _piped_key() -> str:
    while (character := sys.stdin.read(1)).isspace():
        pass
    return character


def _next_key(prompt: str) -> str:
    print(prompt, end=" ", flush=True)
    key = ""
    try:
        key = (click.getchar() if sys.stdin.isatty() else _piped_key()).lower().replace("\n", ENTER)
    except EOFError:
        pass
    finally:  # the line ends even on Ctrl-C
        print(key if key.isascii() and key.isprintable() else "")
    if key in ("q", ""):
        raise Quit
    return key


def ask(prompt: str, keys: Collection[str]) -> str:
    """One of `keys`, in either case. Any other key asks again."""
    while (key := _next_key(prompt)) not in keys:
        print(f"That key does nothing here. Press {', '.join(key for key in keys if key.isalnum())} or q.")
    return key


def pause(prompt: str) -> None:
    """Wait for a key, if someone is there to press one."""
    if sys.stdin.isatty():
        _next_key(prompt)
