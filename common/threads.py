"""Shares the rows of a batch among threads. Kernels release the GIL, so the threads really run side by side.

A thread that sleeps, on a queue or for the GIL, takes about 0.1 ms to wake, and a whole kernel may take only a few
times that. So before a thread would sleep, it spins for a while without the GIL, watching a counter. The counters only
save time: it is the queues that order the work.
"""

import functools
import itertools
import os
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue

import numpy as np

from .intrinsics import load_shared
from .jit import kernel
from .values import whole_number

MOST_THREADS = 256
LEAST_ROWS = 1024  # for each thread; with fewer, handing them over takes longer than it saves
# A spin takes about a clock cycle. The head start is for a helper to take the GIL and reach its first kernel.
_SPINS_BEFORE_SLEEP, _HEAD_START = 2_000_000, 50_000
_SETTLING_SECONDS = 0.001  # a shorter job says less about a helper's speed


def check_threads(threads: int) -> int:
    """Return a valid number of threads, or raise `InputError`."""
    return whole_number("threads", threads, 1, MOST_THREADS)


@kernel
def _signal_and_spin(own: np.ndarray, count: int, other: np.ndarray, most_spins: int) -> None:
    """Set the own counter, and wait until the other has passed it, but no longer than so many spins."""
    own[0] = count
    for _ in range(most_spins):
        if load_shared(other) > count:
            return


class _Helper:
    """A thread that does one job at a time. Its counter and the caller's take turns to lead.

    `speed` is relative to the caller's. It is measured, as cores differ, and on a shared machine they change.
    """

    def __init__(self) -> None:
        self._jobs, self._errors = SimpleQueue[Callable[[], object]](), SimpleQueue[BaseException | None]()
        self._caller_counter, self._helper_counter = np.zeros((2, 16), np.int64)  # on cache lines of their own
        self._turn, self._finished_at, self.speed = -1, 0.0, 1.0
        threading.Thread(target=self._serve, name="thirtyone", daemon=True).start()

    def _serve(self) -> None:
        for turn in itertools.count(2, 2):
            try:
                self._jobs.get()()
                self._finished_at = time.perf_counter()
                self._errors.put(None)
            except BaseException as error:
                self._errors.put(error)
            _signal_and_spin(self._helper_counter, turn, self._caller_counter, _SPINS_BEFORE_SLEEP)

    def start(self, job: Callable[[], object]) -> None:
        self._jobs.put(job)
        self._turn += 2
        _signal_and_spin(self._caller_counter, self._turn, self._helper_counter, _HEAD_START)

    def finish(self) -> BaseException | None:
        """Wait for the job, and return what it raised."""
        _signal_and_spin(self._caller_counter, self._turn, self._helper_counter, _SPINS_BEFORE_SLEEP)
        return self._errors.get()

    def adjust_speed(self, started_at: float, caller_finished_at: float) -> None:
        """Move `speed` towards the value at which both would have finished together."""
        lead = (caller_finished_at - self._finished_at) / max(self._finished_at - started_at, _SETTLING_SECONDS)
        self.speed = min(max(self.speed * (1 + lead / 2), 1 / 3), 3)


@functools.cache
def _idle_helpers(process: int) -> list[_Helper]:
    """Return the helpers of this process. A forked child has none of its parent's threads, so it needs its own."""
    return []


def _take_helper(idle: list[_Helper]) -> _Helper:
    try:
        return idle.pop()
    except IndexError:
        return _Helper()


def in_parts(work: Callable[[slice], object], count: int, threads: int) -> None:
    """Call `work` on consecutive slices that cover `count` rows, each on its own thread.

    If several parts raise an error, that of the first is passed on.
    """
    parts = min(threads, count // LEAST_ROWS)
    if parts < 2:
        work(slice(0, count))
        return
    idle, started_at = _idle_helpers(os.getpid()), time.perf_counter()
    helpers = [_take_helper(idle) for _ in range(parts - 1)]
    ends = list(itertools.accumulate([1, *(helper.speed for helper in helpers)]))
    bounds = [round(count * end / ends[-1]) for end in ends]
    for helper, part in zip(helpers, itertools.pairwise(bounds), strict=True):
        helper.start(functools.partial(work, slice(*part)))
    try:
        work(slice(0, bounds[0]))
    finally:  # so that nothing is still writing to the caller's arrays
        finished_at, errors = time.perf_counter(), [helper.finish() for helper in helpers]
        idle += reversed(helpers)  # so that each gets much the same rows again, which its core still has in cache
    for helper, error in zip(helpers, errors, strict=True):
        if error:
            raise error
        helper.adjust_speed(started_at, finished_at)
