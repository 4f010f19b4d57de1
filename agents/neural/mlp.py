"""Plays a trained network without torch.

The arithmetic is compiled here rather than left to BLAS for two reasons. BLAS rounds differently for
different batch sizes, which would now and then change a move. And most inputs and ReLU outputs are
zero, so skipping them saves more than BLAS gains.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.jit import summing_kernel
from ...common.tensor_file import Tensors
from ...envs.encodings import Encoding, is_built_in
from .network_agent import NetworkAgent

Layer = tuple[np.ndarray, np.ndarray]  # weight[outputs, inputs] and bias, as in torch


@summing_kernel
def _hidden_layer(
    inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray, active: np.ndarray, out: np.ndarray
) -> None:
    """Write the ReLU of `inputs @ weight + bias`, adding only the rows of `weight` whose input is not zero."""
    for row in range(len(inputs)):
        x, y, count = inputs[row], out[row], 0
        for index in range(len(x)):
            active[count] = index
            count += x[index] != 0
        for unit in range(len(y)):
            y[unit] = bias[unit]
        for start in range(0, count - 3, 4):
            a, b, c, d = active[start], active[start + 1], active[start + 2], active[start + 3]
            xa, xb, xc, xd = x[a], x[b], x[c], x[d]
            for unit in range(len(y)):
                y[unit] += xa * weight[a, unit] + xb * weight[b, unit] + xc * weight[c, unit] + xd * weight[d, unit]
        for index in active[count & ~3 : count]:
            value = x[index]
            for unit in range(len(y)):
                y[unit] += value * weight[index, unit]
        for unit in range(len(y)):
            y[unit] = max(y[unit], np.float32(0))


@summing_kernel
def _output_layer(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray, masks: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(inputs)):
        for action in range(len(bias)):
            total = np.float32(-np.inf)
            if masks[row, action]:
                total = bias[action]
                for index in range(inputs.shape[1]):
                    total += inputs[row, index] * weight[action, index]
            out[row, action] = total


def _aligned(array: np.ndarray) -> np.ndarray:
    """Return a float32 copy that starts on a cache line, where vector loads are fastest."""
    room = np.empty(array.size + 16, np.float32)
    copy = room[-room.ctypes.data % 64 // 4 :][: array.size].reshape(array.shape)
    copy[...] = array
    return copy


class CompiledMLP:
    """ReLU layers and a linear head, for inference."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self._hidden = [(_aligned(weight.T), _aligned(bias)) for weight, bias in layers[:-1]]
        self._output = _aligned(layers[-1][0]), _aligned(layers[-1][1])
        self.inputs = layers[0][0].shape[1]
        self._widest = max(weight.shape[1] for weight, _ in layers)

    @property
    def layers(self) -> list[Layer]:
        """The weight and bias of each layer."""
        return [*((weight.T, bias) for weight, bias in self._hidden), self._output]

    def last_hidden(self, values: np.ndarray) -> np.ndarray:
        """Return the activations of the last hidden layer."""
        active = np.empty(self._widest + 1, np.uint32)
        for weight, bias in self._hidden:
            inputs, values = values, np.empty((len(values), len(bias)), np.float32)
            _hidden_layer(inputs, weight, bias, active, values)
        return values

    def __call__(self, inputs: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Return the outputs for float32 inputs, with minus infinity where the int8 mask is 0."""
        outputs = np.empty(masks.shape, np.float32)
        _output_layer(self.last_hidden(inputs), *self._output, masks, outputs)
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
