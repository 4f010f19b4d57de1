"""How functions are compiled, and where the machine code is cached."""

import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Widens a record's small ints, so that Numba compiles a function once rather than once for each width.
as_int: Callable[[Any], int] = np.int64  # type: ignore[assignment]

_ROOT = Path(__file__).parent.parent
# Without Numba's runtime there is no reference counting, which would cost more than the game.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


@functools.cache
def _cache_folder() -> str | None:
    """A writable folder named after every source file that a kernel may contain.

    Numba checks only the file that defines a function, so it would miss an edit to a function
    or a constant that was compiled into it from another file.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted(path for marker in _ROOT.glob("*/py.typed") for path in marker.parent.rglob("*.py")):
        digest.update(path.read_bytes())
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for base in filter(None, (numba.config.CACHE_DIR, user_cache, _ROOT / "envs" / "__pycache__")):
        folder = Path(base, "thirtyone", digest.hexdigest()[:16])
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return str(folder)
    return None


def _compile(function: Function, **options: Any) -> Function:
    folder = _cache_folder()
    # Numba reads this setting while decorating; restoring it leaves the user's own kernels alone.
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder or ""
    try:
        return numba.njit(cache=folder is not None, nogil=True, **_OPTIONS, **options)(function)
    finally:
        numba.config.CACHE_DIR = previous


def kernel(function: Function) -> Function:
    """Compile a function. It cannot allocate: callers pass in the arrays that it fills."""
    return _compile(function)


def inline_kernel(function: Function) -> Function:
    """Compile a small, hot function into each of its callers. Called from Python, it runs as Python."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def summing_kernel(function: Function) -> Function:
    """Compile a function whose floating-point sums may be reordered, so that they vectorise."""
    return _compile(function, fastmath={"reassoc", "contract"})


def on_first_compilation(notify: Callable[[], None]) -> AbstractContextManager[Any]:
    """Within this context, call `notify` once if anything has to be compiled."""
    notify_once = functools.cache(notify)

    class Listener(event.Listener):
        def on_start(self, _event: Any) -> None:
            notify_once()

        def on_end(self, _event: Any) -> None:
            """Numba requires both methods."""

    return event.install_listener("numba:compile", Listener())
