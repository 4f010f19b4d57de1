"""Runs batches of deals in this process, in several, or on Ray, always yielding them in order."""

import collections
import contextlib
import functools
import multiprocessing
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import TracebackType
from typing import Any, Self

import cloudpickle
import numpy as np

from ..common.errors import InputError
from ..common.values import whole_number
from .matches import Lineup

Span = tuple[int, int]  # the first deal, and how many

_unpickle = functools.lru_cache(maxsize=2)(cloudpickle.loads)


def _play(lineups: Sequence[Lineup], span: Span) -> list[np.ndarray]:
    return [lineup.play(*span) for lineup in lineups]


def _play_pickled(payload: bytes, span: Span) -> list[np.ndarray] | InputError:
    try:
        return _play(_unpickle(payload), span)
    except InputError as error:
        return error  # returned, so that it arrives unwrapped from any kind of worker


class Workers(contextlib.AbstractContextManager):
    """`count` processes or, with `address` (`local`, or a cluster's), Ray."""

    def __init__(self, count: int = 1, address: str | None = None) -> None:
        self._count, self._address = whole_number("workers", count, 1, 1024), address
        self._submit: Callable[[bytes, Span], Callable[[], Any]] | None = None
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        if self._address:
            from ..common.ray_cluster import connected

            ray = self._stack.enter_context(connected(self._address))
            task = ray.remote(_play_pickled)
            self._count = int(ray.cluster_resources().get("CPU", 1))
            self._submit = lambda *work: functools.partial(ray.get, task.remote(*work))
        elif self._count > 1:
            from concurrent.futures import ProcessPoolExecutor

            # Ctrl-C reaches the whole process group, but only the parent should answer it.
            ignore_interrupts = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
            pool = ProcessPoolExecutor(self._count, multiprocessing.get_context("spawn"), **ignore_interrupts)  # type: ignore[call-overload]
            self._stack.callback(pool.shutdown, cancel_futures=True)
            self._submit = lambda *work: pool.submit(_play_pickled, *work).result
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._stack.close()

    def play(self, jobs: Iterable[tuple[Any, Sequence[Lineup], Span]]) -> Iterator[tuple[Any, list[np.ndarray]]]:
        """For each job of (label, line-ups, span), its label and each line-up's tallies."""
        if self._submit is None:
            yield from ((label, _play(lineups, span)) for label, lineups, span in jobs)
            return
        pending: collections.deque[tuple[Any, Callable[[], Any]]] = collections.deque()
        pickled, payload = None, b""
        for label, lineups, span in jobs:
            if lineups is not pickled:
                pickled, payload = lineups, _pickle(lineups)
            pending.append((label, self._submit(payload, span)))
            if len(pending) > 2 * self._count:  # a bounded queue keeps memory flat
                yield _receive(*pending.popleft())
        while pending:
            yield _receive(*pending.popleft())


def _pickle(lineups: Sequence[Lineup]) -> bytes:
    try:
        return cloudpickle.dumps(lineups)
    except Exception as error:
        raise InputError(f"an agent cannot be sent to a worker ({error}); use one worker, or FILE.py:Class") from error


def _receive(label: Any, wait: Callable[[], Any]) -> tuple[Any, list[np.ndarray]]:
    result = wait()
    if isinstance(result, InputError):
        raise result
    return label, result


def spans(deals: int, size: int) -> Iterator[Span]:
    return ((first, min(size, deals - first)) for first in range(0, deals, size))
