"""The processes of one run, on torch.distributed. Rank 0 is the leader, which alone reads and writes the run folder."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from multiprocessing.connection import Client, Connection, Listener
from typing import Any

import torch
import torch.distributed as distributed

from ..common.errors import WorkerError
from .torchrun import torchrun_rank, torchrun_restarts, torchrun_size

# The leader evaluates and runs callbacks while the others wait, which may take any time. A process that has died is
# noticed at once, by its closed connection.
_WAIT_FOR_WORKER, _WAIT_FOR_LEADER = timedelta(minutes=30), timedelta(days=20)

# Two workers on one machine also have a direct connection. Gloo moves data on a thread of its own, which waits for
# milliseconds when every core is busy.
_partner: list[Connection] = []


@contextlib.contextmanager
def _as_worker_error() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, EOFError, ConnectionError, TimeoutError) as error:
        raise WorkerError("a worker has died or cannot be reached") from error


@dataclass(frozen=True)
class ProcessGroup:
    """One process's place among `size`. Each exchange must be called by all of them, and is free with one."""

    rank: int = 0
    size: int = 1

    @classmethod
    def from_torchrun(cls) -> "ProcessGroup | None":
        """Return the group that torchrun started, or None."""
        return cls(torchrun_rank(), torchrun_size()) if torchrun_size() > 1 else None

    def average_gradients(self, parameters: Sequence[torch.Tensor]) -> None:
        """Replace each parameter's gradient by its mean over the workers."""
        if self.size == 1:
            return
        gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
        flat = torch.cat([gradient.flatten() for gradient in gradients]).cpu()
        with _as_worker_error():
            if self.size == 2:  # two workers need one exchange, where all-reduce takes several
                flat += self._swap(flat)
            else:
                distributed.all_reduce(flat)
        for gradient, total in zip(
            gradients, flat.div_(self.size).split([each.numel() for each in gradients]), strict=True
        ):
            gradient.copy_(total.view_as(gradient))

    def _swap(self, own: torch.Tensor) -> torch.Tensor:
        other = torch.empty_like(own)
        sent, received = (each.view(torch.uint8).numpy().data for each in (own, other))
        if not _partner:
            for request in (distributed.irecv(other, 1 - self.rank), distributed.isend(own, 1 - self.rank)):
                request.wait()  # type: ignore[union-attr]
        elif self.rank:  # they take turns, since two large messages at once would both block
            _partner[0].send_bytes(sent)
            _partner[0].recv_bytes_into(received)
        elif _partner[0].poll(_WAIT_FOR_WORKER.total_seconds()):
            _partner[0].recv_bytes_into(received)
            _partner[0].send_bytes(sent)
        else:
            raise TimeoutError
        return other

    def broadcast(self, message: Any = None) -> Any:
        """Return the leader's message on every worker."""
        messages = [message]
        with _as_worker_error():
            if self.size > 1 and not _partner:
                distributed.broadcast_object_list(messages)
            elif self.rank:
                return _partner[0].recv()
            elif self.size > 1:
                _partner[0].send(message)
        return messages[0]

    def gather(self, own: Any) -> list[Any]:
        """Return every worker's value on the leader."""
        found = [own] * self.size
        if self.size > 1:
            with _as_worker_error():
                distributed.gather_object(own, None if self.rank else found)
        return found

    def scatter(self, values: list[Any] | None = None) -> Any:
        """Return this worker's entry of the leader's list."""
        own = (values or [None])[:1]
        if self.size > 1:
            with _as_worker_error():
                distributed.scatter_object_list(own, values)
        return own[0]

    def _connect(self) -> Any:
        with _as_worker_error():
            if self.rank:
                connection = Client(self.broadcast())
                distributed.barrier()
                return connection
            with Listener() as listener:  # a Unix socket in a private folder, or a named pipe
                self.broadcast(listener.address)
                distributed.barrier()  # unlike `accept`, this notices a worker that has died
                return listener.accept()

    @contextlib.contextmanager
    def joined(self, store_file: str | None = None) -> Iterator[None]:
        """Join the group within the context, by way of a shared file or else of torchrun's variables."""
        with _as_worker_error():
            store = (
                distributed.FileStore(store_file, self.size)
                if store_file
                else next(distributed.rendezvous("env://"))[0]
            )
            # torchrun's store outlives a restart, and still holds the addresses of the workers that died.
            store = distributed.PrefixStore(f"attempt-{torchrun_restarts()}", store)
            timeout = _WAIT_FOR_LEADER if self.rank else _WAIT_FOR_WORKER
            distributed.init_process_group("gloo", store=store, rank=self.rank, world_size=self.size, timeout=timeout)
        try:
            if store_file and self.size == 2:
                _partner.append(self._connect())
            yield
        finally:
            while _partner:
                _partner.pop().close()
            distributed.destroy_process_group()
