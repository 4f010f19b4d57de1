"""Two threads, or two workers, beside two separate processes that do half of the work each.

The two ways take turns, since the speed of a shared machine changes from second to second.
"""

import functools
import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from . import environments
from .timing import Work, start_together, window_rate

TABLES = 8192
_TURNS = 30
_TRAINING_TURNS = 5


@functools.cache
def _stepper(name: str, *arguments: Any) -> Work:
    work = getattr(environments, name)(*arguments)
    work()
    return work


def _rate(seconds: float, *stepper: Any) -> float:
    return window_rate(_stepper(*stepper), seconds)


def two_threads(seconds: float, *stepper: Any) -> dict[str, float]:
    """Time the function of `environments` that `stepper` names and gives the first arguments of."""
    window = seconds / _TURNS
    half = (*stepper, TABLES // 2)
    turns = []
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        for _ in range(1 + _TURNS):
            other = process.submit(_rate, window, *half)
            apart = _rate(window, *half) + other.result()
            turns.append((_rate(window, *stepper, TABLES, 2), apart))
    return _summary(turns[1:])  # the first includes compilation


def two_workers(seconds: float, config: str) -> dict[str, float]:
    """Time one run with two workers, beside two runs with one."""
    from . import agents  # late, as it loads torch

    context = multiprocessing.get_context("spawn")
    turns = []
    with ProcessPoolExecutor(2, context, start_together, (context.Barrier(2),)) as processes:
        for _ in range(_TRAINING_TURNS):
            apart = sum(each["rate"] for each in processes.map(agents.training, [seconds] * 2, [config] * 2, [1, 1]))
            turns.append((agents.training(seconds, config, 1, workers=2)["rate"], apart))
    return _summary(turns)


def _summary(turns: list[tuple[float, float]]) -> dict[str, float]:
    """Return the best rate, as the other benchmarks do, and the median share of the processes' rate in its turn."""
    share = statistics.median(together / apart for together, apart in turns)
    return {"rate": max(together for together, _ in turns), "share_of_processes": share}
