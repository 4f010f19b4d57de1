"""The MLP in torch, for training."""

import itertools
import math
from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

from ...agents.neural.mlp import Layer, layers_from_tensors, layers_to_tensors
from ...common.tensor_file import Tensors

ILLEGAL = -1e9  # finite, so that an illegal action's probability times its logarithm is 0


class MLP(nn.Module):
    """ReLU layers in `dtype`, then a float32 head, since bfloat16 is too coarse for logits and values."""

    def __init__(self, sizes: Sequence[int], head_gain: float, dtype: torch.dtype, random: torch.Generator) -> None:
        super().__init__()
        self.sizes = list(sizes)
        self.compute_dtype = dtype
        self.weights = nn.ParameterList()
        self.biases = nn.ParameterList()
        for index, (inputs, outputs) in enumerate(itertools.pairwise(sizes), 2):
            gain = head_gain if index == len(sizes) else math.sqrt(2)
            self.weights.append(nn.init.orthogonal_(torch.empty(outputs, inputs), gain, random))  # type: ignore[arg-type]
            self.biases.append(torch.zeros(outputs))
        self._pairs = list(zip(self.weights, self.biases, strict=True))  # indexing a ParameterList is slow

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        *hidden, head = self._pairs
        values = values.to(self.compute_dtype)
        for weight, bias in hidden:
            values = functional.linear(values, weight.to(values.dtype), bias.to(values.dtype)).relu_()
        return functional.linear(values.float(), *head)

    def layers(self) -> list[Layer]:
        """Return a copy of each layer's weight and bias."""
        pairs = zip(self.weights, self.biases, strict=True)
        return [(weight.numpy(force=True).copy(), bias.numpy(force=True).copy()) for weight, bias in pairs]

    @torch.no_grad()
    def load_layers(self, layers: Sequence[Layer]) -> None:
        """Set each layer's weight and bias."""
        for weight, bias, layer in zip(self.weights, self.biases, layers, strict=True):
            weight.copy_(torch.tensor(layer[0]))
            bias.copy_(torch.tensor(layer[1]))

    def tensors(self) -> Tensors:
        """Return the weights as a checkpoint names them."""
        return layers_to_tensors(self.layers())

    def load_tensors(self, tensors: Tensors) -> None:
        """Set the weights from a checkpoint's."""
        self.load_layers(layers_from_tensors(tensors))

    def hidden_matrices(self) -> list[nn.Parameter]:
        """Return the matrices that Muon may train: all but the head's."""
        return list(self.weights)[:-1]
