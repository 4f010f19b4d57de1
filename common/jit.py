"""How functions are compiled by Numba.

A kernel is a compiled function that Python calls. A subroutine is one that only kernels call.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event

from .compiler import Pipeline, Subroutine
from .kernel_cache import cache_folder, is_cached

Function = TypeVar("Function", bound=Callable[..., Any])

# Widens a record's 8-bit ints, whose arithmetic could overflow.
as_int: Callable[[Any], int] = np.int64  # type: ignore[assignment]

_MOST_SECONDS_TO_WAIT = 60
# Without Numba's runtime there is no reference counting, which would cost more than the game.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}

work_while_waiting: list[Callable[[], None]] = []  # done once, in place of waiting for another process's compilation


def _one_process_at_a_time(compiled: Any) -> Callable[[Any], Any]:
    """Have a process wait for a kernel that another is compiling, and then load it from the cache."""
    compile_for, name = compiled.compile, f"{compiled.py_func.__module__}.{compiled.py_func.__qualname__}"

    def compile_in_turn(signature: Any) -> Any:
        if is_cached(name):
            return compile_for(signature)
        import filelock  # only now, as it would slow every start

        with contextlib.ExitStack() as held:
            lock = filelock.FileLock(cache_folder() / f"{name}.lock")
            with contextlib.suppress(OSError):  # a read-only disk, or a wait that is too long
                try:
                    held.enter_context(lock.acquire(blocking=False))
                except filelock.Timeout:
                    while work_while_waiting:
                        work_while_waiting.pop()()
                    held.enter_context(lock.acquire(_MOST_SECONDS_TO_WAIT))
            return compile_for(signature)

    return compile_in_turn


def _compile(function: Function, **options: Any) -> Function:
    compiled, config = numba.njit(nogil=True, pipeline_class=Pipeline, **_OPTIONS, **options)(function), numba.config
    # Numba reads these settings at this moment; restoring them leaves the user's own kernels alone.
    previous = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(cache_folder()), "UserProvidedCacheLocator"
    with contextlib.suppress(RuntimeError):  # on a read-only disk, each process compiles for itself
        compiled.enable_caching()
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = previous
    compiled.compile = _one_process_at_a_time(compiled)
    return compiled


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It cannot allocate: callers pass in the arrays that it fills."""
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """Compile a kernel whose floating-point sums may be reordered, so that they vectorise."""
    return _compile(function, fastmath={"reassoc", "contract"})


def subroutine(function: Function, **options: Any) -> Function:
    """Compile a function into the kernels that call it. Called from Python, it runs as Python."""
    options |= _OPTIONS | {"nopython": True, "no_cpython_wrapper": True}
    return Subroutine(function, targetoptions=options, pipeline_class=Pipeline)  # type: ignore[return-value]


def inline(function: Function) -> Function:
    """Compile a small, much used subroutine that is always inlined."""
    return subroutine(function, forceinline=True)


def entry_point(compiled: Any, *examples: Any) -> Callable[..., Any]:
    """Compile a kernel for the types of the examples. A call then takes half as long, as nothing checks the types."""
    return compiled.compile(tuple(map(numba.typeof, examples)))


def frequent_kernel(function: Function) -> Function:
    """Compile a kernel as an `entry_point` for the types of its first call. Later calls must have the same types."""
    compiled, enter = kernel(function), None

    def call(*arguments: Any) -> Any:
        nonlocal enter
        enter = enter or entry_point(compiled, *arguments)
        return enter(*arguments)

    return call  # type: ignore[return-value]


def on_first_compilation(notify: Callable[[], None]) -> contextlib.AbstractContextManager[Any]:
    """Within this context, call `notify` once if anything has to be compiled."""
    notify_once = functools.cache(notify)

    class Listener(event.Listener):
        def on_start(self, _event: Any) -> None:
            notify_once()

        def on_end(self, _event: Any) -> None:
            """Numba requires both methods."""

    return event.install_listener("numba:compile", Listener())
