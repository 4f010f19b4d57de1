"""Reading text however it was saved, and writing so that a crash or a full disk never leaves half a file."""

import contextlib
import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

from .errors import InputError

FilePath = str | os.PathLike[str]

# What editors save. Offered every encoding, the library misreads short files.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def read_text(path: FilePath, max_bytes: int) -> str:
    try:
        with Path(path).expanduser().open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(raw) > max_bytes:
        raise InputError(f"{path} is too large: the limit is {max_bytes:,} bytes")
    return decoded(raw, path)


def decoded(raw: bytes, path: object) -> str:
    text = charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if text is None:
        raise InputError(f"{path} is not a text file; save it as UTF-8")
    return str(text)


@contextlib.contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A file to write. Afterwards `path` holds either all that was written or what it held before.

    A link is followed, and a pipe or a device is written into.
    """
    path = Path(path).expanduser()
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: FilePath, content: bytes | str) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def unused_path(path: Path) -> Path:
    """`path`, or with the first number after its stem that is free."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not os.path.lexists(each))
