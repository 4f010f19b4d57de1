"""How a speed is taken."""

import time
from collections.abc import Callable
from typing import Any

Work = Callable[[], int]  # does some units of work, and counts them

_WINDOWS = 10
_start_line: Any = None


def start_together(barrier: Any) -> None:
    """Have this process wait at `barrier` after its warm-up, so that it is timed while the others run too."""
    global _start_line
    _start_line = barrier


def wait_for_others() -> None:
    """Wait until the other processes of this benchmark, if any, have warmed up."""
    if _start_line:
        _start_line.wait()


def window_rate(work: Work, seconds: float) -> float:
    """Return units a second over one stretch of time."""
    count = 0
    start = time.perf_counter()
    while not count or time.perf_counter() - start < seconds:
        count += work()
    return count / (time.perf_counter() - start)


def rate(work: Work, seconds: float) -> float:
    """Return units a second.

    It is the best of ten windows after a warm-up, as in `timeit`, because other work on a machine can only slow a
    window down.
    """
    work()
    wait_for_others()
    return max(window_rate(work, seconds / _WINDOWS) for _ in range(_WINDOWS))
