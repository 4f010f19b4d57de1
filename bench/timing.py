"""How a speed is taken."""

import statistics
import time
from collections.abc import Callable

_WINDOWS = 5


def rate(work: Callable[[], int], seconds: float) -> float:
    """Units a second, where `work` does some and counts them: the median of five windows, after a warm-up."""
    work()
    rates = []
    for _ in range(_WINDOWS):
        count, start = 0, time.perf_counter()
        while not count or time.perf_counter() - start < seconds / _WINDOWS:
            count += work()
        rates.append(count / (time.perf_counter() - start))
    return statistics.median(rates)
