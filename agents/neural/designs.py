"""Which torch class a checkpoint's weights belong to. A user's class is used only where it is named again."""

import contextlib
import contextvars
import inspect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...common.errors import InputError, spelled
from ...common.plugins import load_named
from ...common.tensor_file import Tensors

MLP = "mlp"
WITH_MEMORY = ("gru", "attention")

NetworkSpec = str | type  # `FILE.py:Class`, or the class

_named: contextvars.ContextVar[dict[str, Any]] = contextvars.ContextVar("networks", default={})  # noqa: B039


@dataclass(frozen=True)
class ModuleWeights:
    """A network that torch plays. `kind` is `gru`, `attention` or the name of a user's class."""

    kind: str
    hidden: tuple[int, ...]
    players: int  # whose layout it was built for
    tensors: Tensors


def kind_of(spec: NetworkSpec) -> str:
    return spec.rpartition(":")[2] if isinstance(spec, str) else spec.__name__


@contextlib.contextmanager
def networks_named(specs: Iterable[NetworkSpec]) -> Iterator[None]:
    own = [spec for spec in specs if spec not in (MLP, *WITH_MEMORY)]
    token = _named.set(
        _named.get() | {kind_of(spec): load_named(spec) if isinstance(spec, str) else spec for spec in own}
    )
    try:
        yield
    finally:
        _named.reset(token)


def named_class(kind: str, owner: str) -> Any:
    if kind not in _named.get():
        remedy = spelled(
            f'load_agent(..., network="FILE.py:{kind}"), or --network on the command line', f"--network FILE.py:{kind}"
        )
        raise InputError(
            f"{owner} needs the network class {kind}, and a checkpoint never runs code; name it with {remedy}"
        )
    return _named.get()[kind]


def named_classes() -> list[Any]:
    return list(_named.get().values())


def spec_of(kind: str) -> str:
    """What a config says for this kind of network. For a user's it is the class as named, never a checkpoint's word."""
    return kind if kind in (MLP, *WITH_MEMORY) else f"{inspect.getfile(_named.get()[kind])}:{kind}"
