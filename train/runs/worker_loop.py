"""The workers other than the leader. They carry out its commands, and write nothing."""

import contextlib
import ipaddress
import socket
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from ...agents.neural.architectures import network_classes
from ...common.environment import environment_variables
from ...common.errors import WorkerError
from ...common.stopping import deferred_signals
from ...common.workers import processes
from ...envs.encodings import ENCODINGS, register_encoding
from ..process_group import ProcessGroup
from ..registry import find_algorithm
from .folder import RunFolder
from .hardware import torch_for
from .worker import Worker

START, RESTORE, LEARN, SAVE, STOP = range(5)


def worker_loop(group: ProcessGroup, store_file: str | None = None) -> tuple[Any, int]:
    """Carry out the leader's commands until it says stop. Returns the run's config and its steps."""
    with deferred_signals(), group.joined(store_file):  # the leader answers signals
        keys, folder = group.broadcast()
        config = find_algorithm(keys["algorithm"]).schema.model_validate(keys)
        with torch_for(config), network_classes([config.network]):
            worker = Worker(config, RunFolder(folder), group)
            commands = {
                START: worker.start,
                RESTORE: lambda: worker.restore(group.scatter()),
                LEARN: worker.learn,
                SAVE: lambda: group.gather(worker.state()),
            }
            while (command := group.broadcast()) != STOP:
                commands[command]()  # type: ignore[operator]
    return config, worker.steps


def _on_loopback() -> Any:
    addresses = ((name, each) for name, found in psutil.net_if_addrs().items() for each in found)
    name = next(
        name
        for name, each in addresses
        if each.family == socket.AF_INET and ipaddress.ip_address(each.address).is_loopback
    )
    return environment_variables({"GLOO_SOCKET_IFNAME": name})


def _local_worker(group: ProcessGroup, scratch: Path, encodings: list[Any], networks: list[Any]) -> None:
    for encoding in encodings:
        register_encoding(encoding)
    (scratch / f"ready-{group.rank}").touch()
    with _on_loopback(), environment_variables({"LOCAL_RANK": str(group.rank)}), network_classes(networks):
        worker_loop(group, str(scratch / "meeting"))


@contextlib.contextmanager
def local_process_group(size: int, networks: list[Any]) -> Iterator[None]:
    """Start the other workers on this machine, and join them on loopback within the context."""
    with tempfile.TemporaryDirectory() as folder, processes(size - 1) as pool:
        scratch, own = Path(folder), (list(ENCODINGS.values()), networks)
        workers = [pool.submit(_local_worker, ProcessGroup(rank, size), scratch, *own) for rank in range(1, size)]
        # Wait here, as joining would hang long on a worker that has died.
        while len(list(scratch.glob("ready-*"))) < len(workers):
            for worker in filter(lambda each: each.done(), workers):
                worker.result()
            time.sleep(0.05)
        try:
            with _on_loopback(), ProcessGroup(0, size).joined(str(scratch / "meeting")):
                yield
        except WorkerError:
            for worker in workers:  # a worker's own error says more, if it lived to raise one
                with contextlib.suppress(WorkerError, TimeoutError):
                    worker.result(2)
            raise
