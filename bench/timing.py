"""How a speed is taken."""

import time
from collections.abc import Callable

_WINDOWS = 10


def rate(work: Callable[[], int], seconds: float) -> float:
    """Return units a second, where `work` does some and counts them.

    It is the best of ten windows after a warm-up, as in `timeit`, because other work on a machine can only slow a
    window down.
    """
    work()
    rates = []
    for _ in range(_WINDOWS):
        count, start = 0, time.perf_counter()
        while not count or time.perf_counter() - start < seconds / _WINDOWS:
            count += work()
        rates.append(count / (time.perf_counter() - start))
    return max(rates)
