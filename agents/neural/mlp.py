"""Plays a trained network without torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.tensor_file import Tensors
from ...envs.encodings import Encoding, is_built_in
from .layer_kernels import BLOCK_UNITS, hidden_layer, output_layer
from .network_agent import NetworkAgent

Layer = tuple[np.ndarray, np.ndarray]  # weight[outputs, inputs] and bias, as in torch


def _aligned(array: np.ndarray) -> np.ndarray:
    """Return a float32 copy that starts on a cache line, where vector loads are fastest."""
    room = np.empty(array.size + 16, np.float32)
    copy = room[-room.ctypes.data % 64 // 4 :][: array.size].reshape(array.shape)
    copy[...] = array
    return copy


def _padded(array: np.ndarray) -> np.ndarray:
    return _aligned(np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, -array.shape[-1] % BLOCK_UNITS)]))


class CompiledMLP:
    """ReLU layers and a linear head, for inference."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self._hidden = [(_padded(weight.T), _padded(bias)) for weight, bias in layers[:-1]]
        self._output = _aligned(layers[-1][0]), _aligned(layers[-1][1])
        self._widths = [weight.shape[1] for weight, _ in layers]
        self.inputs = self._widths[0]

    @property
    def layers(self) -> list[Layer]:
        """The weight and bias of each layer."""
        hidden = zip(self._hidden, self._widths[1:], strict=True)
        return [*((weight.T[:width], bias[:width]) for (weight, bias), width in hidden), self._output]

    def __call__(self, inputs: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Return the outputs for float32 inputs, with minus infinity where the int8 mask is 0."""
        values, active = np.asarray(inputs, np.float32), np.empty(max(self._widths) + 1, np.uint32)
        for weight, bias in self._hidden:
            inputs, values = values, np.empty((len(values), len(bias)), np.float32)
            hidden_layer(inputs, weight, bias, active, values)
        output_layer(values, *self._output, masks, outputs := np.empty(masks.shape, np.float32))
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
    named = (zip(("weight", "bias"), layer, strict=True) for layer in layers)
    return {f"{index}.{name}": array for index, parts in enumerate(named) for name, array in parts}


def layers_from_tensors(tensors: Tensors) -> list[Layer]:
    """Undo `layers_to_tensors`."""
    return [(tensors[f"{index}.weight"], tensors[f"{index}.bias"]) for index in range(len(tensors) // 2)]


def with_head_scaled(tensors: Tensors, factor: float) -> Tensors:
    """Return the weights of an MLP whose outputs are this one's times `factor`."""
    *hidden, (weight, bias) = layers_from_tensors(tensors)
    return layers_to_tensors([*hidden, (weight * factor, bias * factor)])
