"""Saves and restores an algorithm's attributes without pickling, so that a run resumes exactly."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import nn

from ...common.errors import InputError
from ...common.tensor_file import Tensors, prefixed, under

# Keys for values that are replaced whole. No attribute has such a name.
_ARRAY = "=array"
_TENSOR = "=tensor"
_JSON = "=json"
_RATES = "learning_rates"


def _as_json(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def _is_plain(value: Any) -> bool:
    """Say whether JSON would give the value back unchanged."""
    if type(value) is dict:
        return all(type(key) is str and _is_plain(item) for key, item in value.items())
    return all(map(_is_plain, value)) if type(value) is list else type(value) in (bool, int, float, str, type(None))


def _optimiser_state(optimiser: torch.optim.Optimizer) -> Tensors:
    tensors = {
        f"{index}/{name}": torch.as_tensor(value).numpy(force=True)
        for index, moments in optimiser.state_dict()["state"].items()
        for name, value in moments.items()
    }
    return tensors | {_RATES: np.array([float(group["lr"]) for group in optimiser.param_groups])}


def _restore_optimiser(optimiser: torch.optim.Optimizer, tensors: Tensors) -> None:
    state = optimiser.state_dict()
    for key, array in tensors.items():
        if key == _RATES:
            for group, rate in zip(state["param_groups"], array.tolist(), strict=True):
                group["lr"] = rate
        else:
            index, name = key.split("/")
            state["state"].setdefault(int(index), {})[name] = torch.tensor(array)
    optimiser.load_state_dict(state)


def _state_of(value: Any) -> Tensors | None:
    if isinstance(value, nn.Module):
        return {name: tensor.numpy(force=True) for name, tensor in value.state_dict().items()}
    if isinstance(value, torch.optim.Optimizer):
        return _optimiser_state(value)
    if isinstance(value, torch.Tensor):
        return {_TENSOR: value.numpy(force=True)}
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return {_ARRAY: np.asarray(value)}
    if callable(getattr(value, "state", None)) and callable(getattr(value, "restore", None)):
        return value.state()
    return {_JSON: _as_json(value)} if _is_plain(value) else None


def attribute_state(owner: Any, names: Iterable[str]) -> Tensors:
    """Return the state of these attributes. Raises `InputError` if one is of a kind that cannot be saved."""
    tensors: Tensors = {}
    for name in names:
        value = getattr(owner, name)
        state = _state_of(value)
        if state is None:
            raise InputError(
                f"{type(owner).__name__}.{name} is a {type(value).__name__}, which cannot be saved for resuming. Use a "
                "torch module or optimiser, an array, plain JSON data, or an object with state() and restore(tensors). "
                "If it never changes, list it in `not_saved`"
            )
        tensors |= prefixed(name, state)
    return tensors


def restore_attributes(owner: Any, tensors: Tensors, device: torch.device) -> None:
    """Undo `attribute_state`."""
    for name in dict.fromkeys(key.partition("/")[0] for key in tensors):
        own = under(name, tensors)
        value = getattr(owner, name, None)
        if _JSON in own:
            setattr(owner, name, json.loads(own[_JSON].tobytes()))
        elif _ARRAY in own:
            setattr(owner, name, own[_ARRAY].copy()[()])
        elif _TENSOR in own and isinstance(value, torch.Tensor) and value.shape == own[_TENSOR].shape:
            value.detach().copy_(torch.tensor(own[_TENSOR]))  # in place, as an optimiser may hold it
        elif _TENSOR in own:
            setattr(owner, name, torch.tensor(own[_TENSOR], device=device))
        elif isinstance(value, nn.Module):
            value.load_state_dict({key: torch.tensor(array) for key, array in own.items()})
        elif isinstance(value, torch.optim.Optimizer):
            _restore_optimiser(value, own)
        elif value is None:
            raise InputError(f"cannot restore {type(owner).__name__}.{name}, as __init__ does not create it")
        else:
            value.restore(own)
