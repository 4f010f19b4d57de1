"""Shares the rows of a batch among threads. Kernels release the GIL, so the threads really run side by side."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from .values import whole_number

MOST_THREADS = 256
LEAST_ROWS = 1024  # for each thread; with fewer, waking it takes longer than it saves


def check_threads(threads: int) -> int:
    """Return a valid number of threads, or raise `InputError`."""
    return whole_number("threads", threads, 1, MOST_THREADS)


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return the pool of this process. A forked child has none of its parent's threads, so it needs its own."""
    return ThreadPoolExecutor(MOST_THREADS, "thirtyone")


def in_parts(work: Callable[[slice], object], count: int, threads: int) -> None:
    """Call `work` on consecutive slices that cover `count` rows, each on its own thread."""
    parts = min(threads, count // LEAST_ROWS)
    if parts < 2:
        work(slice(0, count))
        return
    own, *others = itertools.starmap(slice, itertools.pairwise(count * part // parts for part in range(parts + 1)))
    jobs = [_pool(os.getpid()).submit(work, part) for part in others]
    try:
        work(own)
        for job in jobs:
            job.result()
    except BaseException:
        wait(jobs)  # so that nothing is still writing to the caller's arrays
        raise
