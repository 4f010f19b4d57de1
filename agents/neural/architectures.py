"""Finds the torch class that a checkpoint's weights belong to.

A checkpoint never runs code, so a user's class is used only where the user names it again.
"""

import contextlib
import contextvars
import inspect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...common.errors import InputError, option_name
from ...common.plugins import load_named
from ...common.tensor_file import Tensors

MLP = "mlp"
SEQUENCE_NETWORKS = ("gru", "attention")

NetworkSpec = str | type  # `FILE.py:Class`, or the class

_named: contextvars.ContextVar[dict[str, Any]] = contextvars.ContextVar("networks", default={})  # noqa: B039


@dataclass(frozen=True)
class ModuleWeights:
    """The weights of a network that torch plays. `kind` is `gru`, `attention` or the name of a user's class."""

    kind: str
    hidden: tuple[int, ...]
    players: int  # the table size whose layout it was built for
    tensors: Tensors


def kind_of(spec: NetworkSpec) -> str:
    """Return the name by which a checkpoint knows a network: a built-in's, or the class's."""
    return spec.rpartition(":")[2] if isinstance(spec, str) else spec.__name__


@contextlib.contextmanager
def network_classes(specs: Iterable[NetworkSpec]) -> Iterator[None]:
    """Within the context, checkpoints may use these classes. Built-in names among the specs are ignored."""
    classes = dict(_named.get())
    for spec in specs:
        if spec not in (MLP, *SEQUENCE_NETWORKS):
            classes[kind_of(spec)] = load_named(spec) if isinstance(spec, str) else spec
    token = _named.set(classes)
    try:
        yield
    finally:
        _named.reset(token)


def known_class(kind: str, owner: str) -> Any:
    """Return the user's class of this name, or raise an `InputError` that says how to supply it."""
    if kind not in _named.get():
        remedy = option_name(
            f'load_agent(..., network="FILE.py:{kind}"), or --network on the command line', f"--network FILE.py:{kind}"
        )
        raise InputError(
            f"{owner} needs the network class {kind}, and a checkpoint never runs code; name it with {remedy}"
        )
    return _named.get()[kind]


def known_classes() -> list[Any]:
    """Return the users' classes that are in use, to pass on to a worker."""
    return list(_named.get().values())


def spec_of(kind: str, owner: str) -> str:
    """Return what a config says for this kind of network, which the checkpoint `owner` has.

    A user's file comes from the class, never from a checkpoint.
    """
    if kind in (MLP, *SEQUENCE_NETWORKS):
        return kind
    file = inspect.getfile(known_class(kind, owner))
    return f"{file}:{kind}"
