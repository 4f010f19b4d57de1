"""Builds and plays the networks that need torch."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from ...common.errors import InputError, describe_error
from ...common.generators import seeded_generators
from ...common.plugins import USER_ERRORS
from ...envs.encodings import Encoding, Layout
from .architectures import ModuleWeights, known_class
from .mlp import Layer
from .network_agent import NetworkAgent
from .sequence_networks import GRU, Attention

_BUILT_IN = {"gru": GRU, "attention": Attention}


@contextlib.contextmanager
def float32_by_default() -> Iterator[None]:
    """Make float32 torch's default type within the context. Another library may have changed it."""
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


def _check_outputs(module: nn.Module, layout: Layout, actions: int) -> None:
    outputs = module.eval()(torch.zeros(3, layout.size))
    if not isinstance(outputs, torch.Tensor) or outputs.shape != (3, actions):
        found = f"shape {list(outputs.shape)}" if isinstance(outputs, torch.Tensor) else f"a {type(outputs).__name__}"
        raise InputError(f"for observations of shape [3, {layout.size}] it must give shape [3, {actions}], not {found}")
    if not outputs.isfinite().all():
        raise InputError("its outputs are NaN or infinite")
    if not outputs.requires_grad:
        raise InputError("its outputs depend on no parameter that can be trained")


def build_module(kind: str, layout: Layout, actions: int, hidden: Sequence[int], seed: int, owner: str) -> nn.Module:
    """Build a network with weights from this seed. A user's class is tried once; `owner` is named in any error."""
    with seeded_generators(seed), float32_by_default(), torch.enable_grad():
        if kind in _BUILT_IN:
            return _BUILT_IN[kind](layout, actions, hidden).eval()
        network_class = known_class(kind, owner)
        if not (isinstance(network_class, type) and issubclass(network_class, nn.Module)):
            raise InputError(f"the network {kind} must be a subclass of torch.nn.Module")
        try:
            module = network_class(layout, actions)
            _check_outputs(module, layout, actions)
        except USER_ERRORS as error:
            cause = error if isinstance(error, InputError) else describe_error(error)
            raise InputError(f"the network {kind}(layout, actions) does not work: {cause}") from error
        return module


def restored_module(weights: ModuleWeights, encoding: Encoding, owner: str) -> nn.Module:
    """Build a network and load its weights. Raises `InputError` if they do not fit."""
    module = build_module(weights.kind, encoding.layout(weights.players), encoding.actions, weights.hidden, 0, owner)
    try:
        module.load_state_dict({name: torch.tensor(array) for name, array in weights.tensors.items()})
    except RuntimeError as error:
        raise InputError(f"the weights of {owner} do not fit {weights.kind}: {' '.join(str(error).split())}") from None
    return module


def layers_as_module(layers: Sequence[Layer]) -> nn.Module:
    """Return an MLP's layers as a torch module."""
    parts: list[nn.Module] = []
    for weight, bias in layers:
        linear = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
        linear.weight = nn.Parameter(torch.tensor(weight, dtype=torch.float32))
        linear.bias = nn.Parameter(torch.tensor(bias, dtype=torch.float32))
        parts += [linear, nn.ReLU()]
    return nn.Sequential(*parts[:-1])


class TorchAgent(NetworkAgent):
    """Plays a `gru`, an `attention` or a user's network, with torch."""

    def __init__(self, weights: ModuleWeights, encoding: Encoding, name: str, **options: Any) -> None:
        super().__init__(encoding.layout(weights.players).size, encoding, name, **options)
        self._module = restored_module(weights, encoding, name)

    def _outputs(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        try:
            with torch.no_grad(), float32_by_default():
                outputs = self._module(torch.from_numpy(observations)).float().numpy()
        except USER_ERRORS as error:
            raise InputError(f"the network of {self.name} raised {describe_error(error)}") from error
        if np.isnan(outputs).any():
            raise InputError(f"the network of {self.name} gave NaN")
        return np.where(masks, outputs, np.float32(-np.inf))
