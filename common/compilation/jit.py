"""How functions are compiled by Numba.

A kernel is a compiled function that Python calls. A subroutine is one that only kernels call.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event, registry
from numba.core.compiler_lock import global_compiler_lock

from .compiler import Pipeline, Subroutine
from .kernel_cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Widens a record's 8-bit ints, whose arithmetic could overflow.
as_int: Callable[[Any], int] = np.int64  # type: ignore[assignment]

# Without Numba's runtime there is no reference counting, which would cost more than the game.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}


class _Kernel(registry.CPUDispatcher):
    """A compiled function that finds its cache at its first call, when all that it refers to has been defined."""

    before_first_call: Callable[[], None] | None = None  # such as waiting for another process to fill the cache
    _looked_for_cache = False

    def compile(self, signature: Any) -> Any:
        if self.before_first_call:
            self.before_first_call()
        with global_compiler_lock:
            if not self._looked_for_cache:
                self._use_cache()
                self._looked_for_cache = True
        return super().compile(signature)

    def _use_cache(self) -> None:
        # Numba reads these settings at this moment. Restoring them leaves the user's own kernels alone.
        config = numba.config
        previous = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
        config.CACHE_DIR = str(cache_folder(self.py_func))
        config.CACHE_LOCATOR_CLASSES = "UserProvidedCacheLocator"
        with contextlib.suppress(RuntimeError):  # on a read-only disk, each process compiles for itself
            self.enable_caching()
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = previous


def _compile(function: Function, **options: Any) -> Function:
    options |= _OPTIONS | {"nopython": True, "nogil": True}
    return _Kernel(function, targetoptions=options, pipeline_class=Pipeline)  # type: ignore[return-value]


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
    compiled = kernel(function)
    enter = None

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
