"""Reading text however it was saved, and writing so that a crash or a full disk never leaves half a file."""

import os
from pathlib import Path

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
    text = charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if text is None:
        raise InputError(f"{path} is not a text file; save it as UTF-8")
    return str(text)


def write_atomically(path: FilePath, content: bytes | str) -> None:
    """Afterwards `path` holds either all of `content` or what it held before."""
    path = Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
