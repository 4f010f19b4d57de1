"""Where compiled kernels are kept.

Numba checks only the file that defines a kernel. It would miss an edit to a subroutine or a constant that was compiled
into the kernel from another file. So each kernel has a folder that is named after all that went into it.
"""

import dis
import functools
import hashlib
import inspect
import os
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import platformdirs

_PACKAGE = __name__.partition(".")[0]


def cache_folder(kernel: FunctionType) -> Path:
    """Return the folder for the machine code of `kernel`, whose module must have been imported to its end."""
    parent = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    digest = hashlib.sha256(_settings() + _fingerprint(kernel))
    return Path(parent, "thirtyone", digest.hexdigest()[:16])


@functools.cache
def _settings() -> bytes:
    """Return what affects every kernel: the code in this folder, and whether bounds are checked."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return b"".join(sources) + os.environ.get("NUMBA_BOUNDSCHECK", "").encode()


@functools.cache
def _fingerprint(function: FunctionType) -> bytes:
    """Hash a function's file, and everything that the function refers to."""
    digest = hashlib.sha256(Path(inspect.getfile(function)).read_bytes())
    for value in _references(function):
        digest.update(_describe(value))
    return digest.digest()


def _names(code: CodeType, operations: tuple[str, ...]) -> Iterator[str]:
    """Yield the names that these bytecode operations read, in the code and in the functions nested in it."""
    yield from (each.argval for each in dis.get_instructions(code) if each.opname in operations)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant, operations)


def _references(function: FunctionType) -> Iterator[Any]:
    """Yield the values that Numba freezes into a function: its globals, its closure and its defaults."""
    for name in dict.fromkeys(_names(function.__code__, ("LOAD_GLOBAL",))):
        value = function.__globals__.get(name)
        if not isinstance(value, ModuleType):
            yield value
        elif value.__name__.startswith(_PACKAGE):
            attributes = _names(function.__code__, ("LOAD_ATTR", "LOAD_METHOD"))
            yield from (vars(value).get(attribute) for attribute in attributes)
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    yield function.__defaults__


def _describe(value: Any) -> bytes:
    function = inspect.unwrap(value)
    if isinstance(function, FunctionType):
        return _fingerprint(function) if function.__module__.startswith(_PACKAGE) else b""
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}".encode() + value.tobytes()
    if isinstance(value, tuple):
        fields = repr(getattr(value, "_fields", ())).encode()
        return fields + b",".join(map(_describe, value))
    return repr(value).encode()
