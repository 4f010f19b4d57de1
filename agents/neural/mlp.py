"""Plays a trained network without torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.tensor_file import Tensors
from ...envs.encodings import Encoding, is_built_in
from .layer_kernels import hidden_layers, output_layer, pack_layers
from .network_agent import NetworkAgent

Layer = tuple[np.ndarray, np.ndarray]  # weight[outputs, inputs] and bias, as in torch


def _aligned(array: np.ndarray) -> np.ndarray:
    """Return a float32 copy that starts on a cache line, where vector loads are fastest."""
    room = np.empty(array.size + 16, np.float32)
    bytes_to_next_line = -room.ctypes.data % 64
    start = bytes_to_next_line // room.itemsize
    copy = room[start : start + array.size].reshape(array.shape)
    copy[...] = array
    return copy


class CompiledMLP:
    """ReLU layers and a linear head, for inference.

    Attributes:
        layers: The weight and bias of each layer.
        inputs: The number of inputs.
    """

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = [(_aligned(weight), _aligned(bias)) for weight, bias in layers]
        parameters, self._shapes = pack_layers(layers[:-1])
        self._parameters = _aligned(parameters)
        self.inputs = layers[0][0].shape[1]
        self._widest = int(self._shapes[:, 1].max(initial=0))

    def __call__(self, inputs: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Return the outputs for float32 inputs, with minus infinity where the int8 mask is 0."""
        values = np.ascontiguousarray(inputs, np.float32)
        depth = len(self._shapes)
        if depth:
            active = np.empty(max(self.inputs, self._widest), np.int32)
            activations = np.empty((2, len(values), self._widest), np.float32)
            hidden_layers(values, self._parameters, self._shapes, active, activations)
            values = activations[(depth - 1) % 2]
        outputs = np.empty(masks.shape, np.float32)
        output_layer(values, *self.layers[-1], masks, outputs)
        return outputs


class MLPAgent(NetworkAgent):
    """Plays an MLP, without torch. The options are those of `NetworkAgent`."""

    def __init__(self, layers: Sequence[Layer], encoding: Encoding, name: str = "network", **options: Any) -> None:
        self._network = CompiledMLP(layers)
        super().__init__(self._network.inputs, encoding, name, **options)
        self.is_thread_safe = is_built_in(encoding) and (self.heads_up is None or self.heads_up.is_thread_safe)

    @property
    def layers(self) -> list[Layer]:
        """The weight and bias of each layer."""
        return self._network.layers

    def _outputs(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self._network(observations, masks)


def layers_to_tensors(layers: Sequence[Layer]) -> Tensors:
    """Name the layers' arrays `0.weight`, `0.bias` and so on."""
    tensors = {}
    for index, (weight, bias) in enumerate(layers):
        tensors[f"{index}.weight"] = weight
        tensors[f"{index}.bias"] = bias
    return tensors


def layers_from_tensors(tensors: Tensors) -> list[Layer]:
    """Undo `layers_to_tensors`."""
    return [(tensors[f"{index}.weight"], tensors[f"{index}.bias"]) for index in range(len(tensors) // 2)]


def with_head_scaled(tensors: Tensors, factor: float) -> Tensors:
    """Return the weights of an MLP whose outputs are this one's times `factor`."""
    *hidden, (weight, bias) = layers_from_tensors(tensors)
    return layers_to_tensors([*hidden, (weight * factor, bias * factor)])
