"""Commands for the user to copy, quoted for the shell of this system."""

import os
import shlex
import sys

import mslex


def shell_words(*words: str | os.PathLike[str]) -> str:
    """Join words into a command line. On Windows it is for cmd.exe, which does not read single quotes."""
    return (mslex if sys.platform == "win32" else shlex).join([os.fspath(word) for word in words])
