"""Shares the rows of a batch among threads. Kernels release the GIL, so the threads really run side by side."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from .stopping import ctrl_c_postponed
from .values import whole_number

MOST_THREADS = 256
LEAST_ROWS = 4096  # for each thread; with fewer, waking it takes longer than it saves


def check_threads(threads: int) -> int:
    """Return a valid number of threads, or raise `InputError`."""
    return whole_number("threads", threads, 1, MOST_THREADS)


@functools.cache
def _pool(process: int, size: int) -> ThreadPoolExecutor:
    """Return a pool for this process. A forked child has none of its parent's threads, so it needs its own."""
    return ThreadPoolExecutor(size, thread_name_prefix="thirtyone")


def in_parts(work: Callable[[slice], object], count: int, threads: int) -> None:
    """Call `work` on consecutive slices that cover `count` rows, each on its own thread.

    If several parts raise an error, that of the first is passed on.
    """
    part_count = min(threads, count // LEAST_ROWS)
    if part_count < 2:
        work(slice(0, count))
        return
    bounds = [count * index // part_count for index in range(part_count + 1)]
    own_part, *other_parts = itertools.starmap(slice, itertools.pairwise(bounds))
    with ctrl_c_postponed():  # so that no batch is left half stepped
        pool = _pool(os.getpid(), len(other_parts))
        others = [pool.submit(work, part) for part in other_parts]
        try:
            work(own_part)
        finally:
            wait(others)  # so that nothing is still writing to the caller's arrays
    for other in others:
        other.result()
