"""The workers other than the leader. They carry out its commands, and write nothing."""

import contextlib
import enum
import ipaddress
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from ...agents.neural.architectures import network_classes
from ...common.environment import environment_variables
from ...common.errors import WorkerError
from ...common.stopping import deferred_signals
from ...common.workers import Channel, parent_channel, processes
from ...envs.encodings import ENCODINGS, register_encoding
from ..process_group import ProcessGroup
from ..registry import find_algorithm
from .folder import RunFolder
from .hardware import torch_for
from .worker import Worker


class Command(enum.Enum):
    """What the leader has every worker do next."""

    START = enum.auto()
    RESTORE = enum.auto()
    LEARN = enum.auto()
    SAVE = enum.auto()
    STOP = enum.auto()


def worker_loop(group: ProcessGroup, store_file: str | None = None) -> tuple[Any, int]:
    """Carry out the leader's commands until it says stop. Returns the run's config and its steps."""
    with deferred_signals(), group.joined(store_file):  # the leader answers signals
        group.require_shared()
        keys, folder = group.broadcast()
        config = find_algorithm(keys["algorithm"]).schema.model_validate(keys)
        with torch_for(config), network_classes([config.network]):
            worker = Worker(config, RunFolder(folder), group)
            while True:
                match group.broadcast():
                    case Command.START:
                        worker.start()
                    case Command.RESTORE:
                        worker.restore(group.scatter())
                    case Command.LEARN:
                        worker.learn()
                    case Command.SAVE:
                        group.gather(worker.state())
                    case Command.STOP:
                        return config, worker.steps


def _on_loopback() -> contextlib.AbstractContextManager[Any]:
    """Within the context, Gloo listens on the loopback interface alone."""
    for name, addresses in psutil.net_if_addrs().items():
        for each in addresses:
            if each.family == socket.AF_INET and ipaddress.ip_address(each.address).is_loopback:
                return environment_variables({"GLOO_SOCKET_IFNAME": name})
    raise WorkerError("workers need a loopback network interface, and this machine has none")


def _local_worker(group: ProcessGroup, store_file: str, encodings: list[Any], networks: list[Any]) -> None:
    for encoding in encodings:
        register_encoding(encoding)
    parent_channel().messages.put("ready")
    with _on_loopback(), environment_variables({"LOCAL_RANK": str(group.rank)}), network_classes(networks):
        worker_loop(group, store_file)


def _wait_until_ready(workers: list[Any], channel: Channel) -> None:
    """Wait for each worker's message, since joining the group would hang long on one that has died."""
    for _ in workers:
        while channel.receive() is None:
            for worker in workers:
                if worker.done():
                    worker.result()


@contextlib.contextmanager
def local_process_group(size: int, networks: list[Any]) -> Iterator[None]:
    """Start the other workers on this machine, and join them on loopback within the context."""
    channel = Channel()
    encodings = list(ENCODINGS.values())
    with tempfile.TemporaryDirectory() as folder, processes(size - 1, channel) as pool:
        store_file = str(Path(folder, "store"))
        groups = [ProcessGroup(rank, size) for rank in range(1, size)]
        workers = [pool.submit(_local_worker, group, store_file, encodings, networks) for group in groups]
        _wait_until_ready(workers, channel)
        try:
            with _on_loopback(), ProcessGroup(0, size).joined(store_file):
                yield
        except WorkerError:
            for worker in workers:  # a worker's own error says more, if it lived to raise one
                with contextlib.suppress(WorkerError, TimeoutError):
                    worker.result(2)
            raise
