"""Two threads beside two separate processes with half of the tables each.

The two take turns in short windows, since the speed of a shared machine changes from second to second.
"""

import functools
import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from . import environments
from .timing import Work, window_rate

TABLES, _TURNS = 8192, 30


@functools.cache
def _stepper(name: str, *arguments: Any) -> Work:
    (work := getattr(environments, name)(*arguments))()
    return work


def _rate(seconds: float, *stepper: Any) -> float:
    return window_rate(_stepper(*stepper), seconds)


def two_threads(seconds: float, *stepper: Any) -> dict[str, float]:
    """Time the function of `environments` that `stepper` names and gives the first arguments of.

    `rate` is the best window, as in the other benchmarks, and `share_of_processes` the median over the turns.
    """
    window, half, turns = seconds / _TURNS, (*stepper, TABLES // 2), []
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        for _ in range(1 + _TURNS):
            other = process.submit(_rate, window, *half)
            apart = _rate(window, *half) + other.result()
            turns.append((_rate(window, *stepper, TABLES, 2), apart))
    del turns[0]  # it includes compilation
    share = statistics.median(threads / apart for threads, apart in turns)
    return {"rate": max(threads for threads, _ in turns), "share_of_processes": share}
