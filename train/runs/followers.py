"""The workers beside the leader. They do as it tells them, and write nothing."""

import contextlib
import ipaddress
import os
import socket
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import psutil

from ...agents.neural.designs import networks_named
from ...common.stopping import deferred_signals
from ...common.workers import WorkerError, processes
from ...envs.encodings import ENCODINGS, register_encoding
from ..algorithms import ALGORITHMS
from ..team import Team
from .apprentice import Apprentice
from .folder import RunFolder
from .hardware import torch_for

START, RESTORE, LEARN, SAVE, STOP = range(5)


def follow(team: Team, meeting_place: str | None = None) -> tuple[Any, int]:
    """Returns the run's config, and its steps."""
    with deferred_signals(), team.joined(meeting_place):  # the leader answers signals
        keys, folder = team.tell()
        config = ALGORITHMS[keys["algorithm"]].model_validate(keys)
        with torch_for(config), networks_named([config.network]):
            apprentice = Apprentice(config, RunFolder(folder), team)
            orders = {
                START: apprentice.start,
                RESTORE: lambda: apprentice.restore(team.scatter()),
                LEARN: apprentice.learn,
                SAVE: lambda: team.gather(apprentice.state()),
            }
            while (order := team.tell()) != STOP:
                orders[order]()  # type: ignore[operator]
    return config, apprentice.steps


def _on_loopback() -> Any:
    addresses = ((name, each) for name, found in psutil.net_if_addrs().items() for each in found)
    name = next(
        name
        for name, each in addresses
        if each.family == socket.AF_INET and ipaddress.ip_address(each.address).is_loopback
    )
    return mock.patch.dict(os.environ, GLOO_SOCKET_IFNAME=name)


def _follow_here(team: Team, scratch: Path, encodings: list[Any], networks: list[Any]) -> None:
    for encoding in encodings:
        register_encoding(encoding)
    (scratch / f"ready-{team.rank}").touch()
    with _on_loopback(), networks_named(networks):
        follow(team, str(scratch / "meeting"))


@contextlib.contextmanager
def local_team(size: int, networks: list[Any]) -> Iterator[None]:
    """Start the followers on this machine, and join them on loopback."""
    with tempfile.TemporaryDirectory() as folder, processes(size - 1) as pool:
        scratch, own = Path(folder), (list(ENCODINGS.values()), networks)
        followers = [pool.submit(_follow_here, Team(rank, size), scratch, *own) for rank in range(1, size)]
        while len(list(scratch.glob("ready-*"))) < len(followers):  # joining would wait long for one that has died
            for follower in filter(lambda each: each.done(), followers):
                follower.result()
            time.sleep(0.05)
        try:
            with _on_loopback(), Team(0, size).joined(str(scratch / "meeting")):
                yield
        except WorkerError:
            for follower in followers:  # its own error says more, if it lived to raise one
                with contextlib.suppress(WorkerError, TimeoutError):
                    follower.result(2)
            raise
