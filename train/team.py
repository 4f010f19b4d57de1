"""The processes of one run, on torch.distributed. The first leads: it alone reads and writes the run folder."""

import contextlib
import functools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
import torch.distributed as distributed

from ..common.workers import WorkerError


@contextlib.contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise WorkerError("a worker has died or cannot be reached") from error


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1

    @classmethod
    def from_torchrun(cls) -> "Team | None":
        is_launched = distributed.is_torchelastic_launched() and int(os.environ["WORLD_SIZE"]) > 1
        return cls(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])) if is_launched else None

    def average_gradients(self, parameters: Sequence[torch.Tensor]) -> None:
        if self.size == 1:
            return
        gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
        flat = torch.cat([gradient.flatten() for gradient in gradients]).cpu()
        with _together():
            if self.size == 2:  # one exchange, where a ring takes several
                other = torch.empty_like(flat)
                for request in (distributed.irecv(other, 1 - self.rank), distributed.isend(flat, 1 - self.rank)):
                    request.wait()  # type: ignore[union-attr]
                flat += other
            else:
                distributed.all_reduce(flat)
        for gradient, total in zip(
            gradients, flat.div_(self.size).split([each.numel() for each in gradients]), strict=True
        ):
            gradient.copy_(total.view_as(gradient))

    def tell(self, message: Any = None) -> Any:
        """The leader's message, on every worker."""
        messages = [message]
        if self.size > 1:
            with _together():
                distributed.broadcast_object_list(messages)
        return messages[0]

    def gather(self, own: Any) -> list[Any]:
        """Each worker's value, on the leader."""
        found = [own] * self.size
        if self.size > 1:
            with _together():
                distributed.gather_object(own, None if self.rank else found)
        return found

    def scatter(self, values: list[Any] | None = None) -> Any:
        """This worker's entry in the leader's list."""
        own = (values or [None])[:1]
        if self.size > 1:
            with _together():
                distributed.scatter_object_list(own, values)
        return own[0]

    @contextlib.contextmanager
    def joined(self, meeting_place: str | None = None) -> Iterator[None]:
        """By way of a file, or of the variables that torchrun sets."""
        join = functools.partial(distributed.init_process_group, "gloo", rank=self.rank, world_size=self.size)
        with _together():
            join(store=distributed.FileStore(meeting_place, self.size)) if meeting_place else join()
        try:
            yield
        finally:
            distributed.destroy_process_group()
