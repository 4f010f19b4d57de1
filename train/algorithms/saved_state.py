"""Saves an algorithm's attributes without pickling, so that `restored_state.py` can resume a run exactly.

A save is a JSON tree that describes the attributes, and the tensors that it refers to by their *path*, such as
`history[3]`. A resumed algorithm has run its `__init__` again, which made its *initial* objects. Those are filled in
place, so that whatever holds one of them still does. Anything that the algorithm made later is built anew.
"""

import copy
import json
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

from ...common.errors import InputError
from ...common.tensor_file import Tensors, prefixed

Attributes = Mapping[str, Any]

# The last parts of the tensors' names. No attribute has such a name.
TREE = "=tree"
ARRAY = "=array"
TENSOR = "=tensor"

_PLAIN = (bool, int, float, str, type(None))
COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "deque": deque, "dict": dict}
_ADVICE = (
    "Use numbers, text, arrays, tensors, networks, optimisers, lists and dicts of those, or an object with state() and "
    "restore(tensors). If it never changes, list it in `not_saved`"
)


def _kind_of(value: Any) -> str | None:
    """Return how a value is saved, or None if it cannot be."""
    if isinstance(value, nn.Module):
        return "module"
    if isinstance(value, torch.optim.Optimizer):
        return "optimiser"
    if isinstance(value, torch.Tensor):
        return None if value.dtype == torch.bfloat16 else "tensor"
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return "array" if isinstance(value, np.ndarray) else "number"
    if isinstance(value, np.random.Generator):
        return "generator"
    if hasattr(value, "state") and hasattr(value, "restore"):
        return "own"
    if hasattr(value, "state_dict") and hasattr(value, "load_state_dict"):  # such as a scheduler
        return "state_dict"
    return next((name for name, kind in COLLECTIONS.items() if isinstance(value, kind)), None)


def _items(path: str, value: Any) -> list[tuple[str, Any]]:
    """Return the paths and the values of a collection's entries."""
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    return [(f"{path}[{key!r}]", item) for key, item in pairs]


def objects_in(attributes: Attributes) -> dict[str, Any]:
    """Return each object among the attributes and inside their collections, by the first path to it."""
    found = {}
    seen = set()
    unseen = deque(attributes.items())
    while unseen:
        path, value = unseen.popleft()
        kind = None if type(value) in _PLAIN else _kind_of(value)
        if kind not in (None, "number") and id(value) not in seen:
            seen.add(id(value))
            found[path] = value
            if kind in COLLECTIONS:
                unseen.extend(_items(path, value))
    return found


def _shape_of(value: Any) -> Any:
    """Return what two objects must share for one to be restored into the other."""
    if isinstance(value, nn.Module):
        return type(value), {name: tensor.shape for name, tensor in value.state_dict().items()}
    if isinstance(value, torch.Tensor):
        return type(value), value.shape, value.dtype
    return type(value), getattr(value, "maxlen", None)


def _span(address: int, shape: Any, strides: Any) -> tuple[int, int]:
    offsets = [(size - 1) * int(stride) for size, stride in zip(shape, strides, strict=True)]
    return address + sum(min(each, 0) for each in offsets), address + sum(max(each, 0) for each in offsets) + 1


def _memory_of(value: Any) -> Iterator[tuple[int, int]]:
    """Yield the address ranges that an array, a tensor or a network takes."""
    if isinstance(value, nn.Module):
        for tensor in value.state_dict().values():
            yield from _memory_of(tensor)
    elif isinstance(value, torch.Tensor) and value.numel():
        yield _span(value.data_ptr(), value.shape, np.multiply(value.stride(), value.element_size()))
    elif isinstance(value, np.ndarray) and value.size:
        yield _span(value.ctypes.data, value.shape, value.strides)


def _parameters_of(optimiser: torch.optim.Optimizer) -> list[torch.Tensor]:
    return [parameter for group in optimiser.param_groups for parameter in group["params"]]


class _Saver:
    """Describes one algorithm's attributes at one moment."""

    def __init__(self, owner: str, attributes: Attributes, initial: Attributes) -> None:
        self.tensors: Tensors = {}
        self._owner = owner
        self._initial = initial
        self._objects = objects_in(attributes)
        self._described: dict[int, tuple[str, Any]] = {}  # each is held, so that no other object gets its id

        # An object is restored into itself if it is initial, or else into an initial one whose place it has taken.
        self._initial_ids = {id(value): path for path, value in initial.items()}
        self._origins = dict(self._initial_ids)
        present = set(map(id, self._objects.values()))
        for path, value in self._objects.items():
            former = initial.get(path)
            has_replaced = id(value) not in self._origins and former is not None and id(former) not in present
            if (
                has_replaced
                and not isinstance(value, np.ndarray | torch.Tensor)
                and _shape_of(value) == _shape_of(former)
            ):
                self._origins[id(value)] = path

    def _refuse(self, path: str, fault: str) -> InputError:
        return InputError(f"{self._owner}.{path} {fault}")

    def refuse_shared_memory(self) -> None:
        """Raise `InputError` for a view that would come back as a copy. Those that `__init__` made stay views."""
        ranges = sorted((*span, path) for path, value in self._objects.items() for span in _memory_of(value))
        open_ranges: list[tuple[int, str]] = []
        for start, end, path in ranges:
            open_ranges = [(other_end, other) for other_end, other in open_ranges if other_end > start]
            for _, other in open_ranges:
                made_later = [each for each in (path, other) if id(self._objects[each]) not in self._initial_ids]
                if made_later and path != other:
                    base = other if made_later[0] == path else path
                    fault = (
                        f"shares memory with {base}, which resuming cannot restore. Keep a copy, or a slice's bounds"
                    )
                    raise self._refuse(made_later[0], fault)
            open_ranges.append((end, path))

    def describe(self, path: str, value: Any) -> Any:
        """Return the tree for one value, and add its tensors."""
        if type(value) in _PLAIN:
            return value
        kind = _kind_of(value)
        if kind is None:
            raise self._refuse(
                path, f"is of the type {type(value).__name__}, which cannot be saved for resuming. {_ADVICE}"
            )
        if kind == "number":
            return {"kind": kind, "dtype": value.dtype.str, "value": value.item()}
        if id(value) in self._described and kind != "tuple":
            return {"kind": "same", "path": self._described[id(value)][0]}
        self._described[id(value)] = path, value

        origin = self._origins.get(id(value))
        is_rebuilt = kind in ("module", "tensor", "array") or type(value) is COLLECTIONS.get(kind)
        if origin is None and not is_rebuilt:
            raise self._refuse(
                path, f"is a {type(value).__name__} that __init__ did not make there, so resuming could not"
            )
        if kind == "tuple" and not is_rebuilt:
            raise self._refuse(
                path, f"is of the type {type(value).__name__}, which cannot be saved for resuming. {_ADVICE}"
            )
        return {"kind": kind, "origin": origin, **self._contents(kind, path, value)}

    def _contents(self, kind: str, path: str, value: Any) -> dict[str, Any]:
        if kind == "module":
            return self._module(path, value)
        if kind == "optimiser":
            return self._optimiser(path, value)
        if kind == "tensor":
            self.tensors[f"{path}/{TENSOR}"] = value.numpy(force=True)
            is_trained = value.is_leaf and value.requires_grad
            return {"requires_grad": is_trained, "on_cpu": value.is_cpu}
        if kind == "array":
            self.tensors[f"{path}/{ARRAY}"] = value
            return {}
        if kind == "own":
            self.tensors |= prefixed(path, value.state())
            return {}
        if kind == "generator":
            return {"state": self.describe(f"{path}.state", value.bit_generator.state)}
        if kind == "state_dict":
            return {"state": self.describe(f"{path}.state", copy.deepcopy(dict(value.state_dict())))}
        keys = [self.describe(path, key) for key in value] if kind == "dict" else None
        items = [self.describe(*item) for item in _items(path, value)]
        return {"keys": keys, "items": items, "maxlen": getattr(value, "maxlen", None)}

    def _module(self, path: str, module: nn.Module) -> dict[str, Any]:
        like = self._origins.get(id(module))
        if like is None:
            shape = _shape_of(module)
            modules = {name: each for name, each in self._initial.items() if isinstance(each, nn.Module)}
            like = next((name for name, each in modules.items() if _shape_of(each) == shape), None)
        if like is None:
            raise self._refuse(path, "is unlike every network that __init__ made, so resuming could not build it")
        self.tensors |= prefixed(path, {name: each.numpy(force=True) for name, each in module.state_dict().items()})
        frozen = [name for name, parameter in module.named_parameters() if not parameter.requires_grad]
        return {"like": like, "frozen": frozen, "training": module.training}

    def _optimiser(self, path: str, optimiser: torch.optim.Optimizer) -> dict[str, Any]:
        restored_as: dict[int, int] = {}
        for module in self._objects.values():
            if isinstance(module, nn.Module) and id(module) in self._origins:
                former = self._initial[self._origins[id(module)]]
                restored_as |= dict(zip(map(id, module.parameters()), map(id, former.parameters()), strict=False))
        trained = [restored_as.get(id(each), id(each)) for each in _parameters_of(optimiser)]
        if trained != list(map(id, _parameters_of(self._initial[self._origins[id(optimiser)]]))):
            raise self._refuse(
                path, "trains other parameters than it did after __init__, so resuming could not build it"
            )

        state = optimiser.state_dict()
        for index, moments in state["state"].items():
            for name, moment in moments.items():
                if moment is not None:
                    self.tensors[f"{path}/{index}/{name}"] = torch.as_tensor(moment).numpy(force=True)
        return {"groups": self.describe(f"{path}.param_groups", copy.deepcopy(state["param_groups"]))}


def attribute_state(owner: str, attributes: Attributes, initial: Attributes) -> Tensors:
    """Return the state of the `attributes` of the class `owner`, whose `initial` objects `objects_in` gave.

    Raises:
        InputError: Something could not be restored exactly.
    """
    saver = _Saver(owner, attributes, initial)
    tree = {name: saver.describe(name, value) for name, value in attributes.items()}
    saver.refuse_shared_memory()
    return saver.tensors | {TREE: np.frombuffer(json.dumps(tree).encode(), np.uint8)}
