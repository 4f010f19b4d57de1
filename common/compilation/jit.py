"""How functions are compiled by Numba.

A kernel is a compiled function that Python calls. A subroutine is one that only kernels call.
"""

import contextlib
import functools
import pickle
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import caching, event, registry
from numba.core.compiler_lock import global_compiler_lock

from .compiler import Pipeline, Subroutine
from .kernel_cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Widens a record's 8-bit ints, whose arithmetic could overflow.
as_int: Callable[[Any], int] = np.int64  # type: ignore[assignment]

# Without Numba's runtime there is no reference counting, which would cost more than the game.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}


class _ForgivingCache(caching.FunctionCache):
    """A cache only saves time, so a damaged or a full one just means compiling again."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file may raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError, pickle.UnpicklingError, EOFError):
            super().save_overload(signature, compiled)


@contextlib.contextmanager
def _numba_settings(**settings: Any) -> Iterator[None]:
    """Change Numba's settings within the context alone, which leaves the user's own functions as they ask."""
    previous = {name: getattr(numba.config, name) for name in settings}
    vars(numba.config).update(settings)
    try:
        yield
    finally:
        vars(numba.config).update(previous)


class _Kernel(registry.CPUDispatcher):
    """A compiled function that finds its cache at its first call, when all that it refers to has been defined."""

    before_first_call: Callable[[], None] | None = None  # such as waiting for another process to fill the cache
    _looked_for_cache = False

    def compile(self, signature: Any) -> Any:
        if self.before_first_call:
            self.before_first_call()
        # Kernels use the processor's own instructions, so they cannot run as Python under NUMBA_DISABLE_JIT.
        with global_compiler_lock, _numba_settings(DISABLE_JIT=False):
            if not self._looked_for_cache:
                self._use_cache()
                self._looked_for_cache = True
            return super().compile(signature)

    def _use_cache(self) -> None:
        folder = str(cache_folder(self.py_func))
        settings = _numba_settings(CACHE_DIR=folder, CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator")
        with settings, contextlib.suppress(RuntimeError):  # on a read-only disk, each process compiles for itself
            self._cache = _ForgivingCache(self.py_func)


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
