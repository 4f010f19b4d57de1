"""Runs a network that is being trained on NumPy arrays, while it plays."""

from collections.abc import Callable

import numpy as np
import torch

from ...agents.neural.mlp import CompiledMLP
from .mlp import MLP
from .policies import Policy

Forward = Callable[[np.ndarray], np.ndarray]

_ROW_BLOCK = 128  # torch compiles a bfloat16 product anew for each number of rows, so that number is rounded up


def in_blocks(count: int) -> int:
    """Round a number of rows up to whole blocks."""
    return count + -count % _ROW_BLOCK


def forward_of(network: Policy, device: torch.device) -> Forward:
    """Return a function from inputs to the network's outputs, which serves until the weights change.

    On the CPU an MLP runs in our own kernels, which skip its zeros and take a third less time than torch.
    """
    if isinstance(network, MLP) and device.type == "cpu":
        compiled = CompiledMLP(network.layers())
        return lambda inputs: compiled(inputs, np.ones((len(inputs), network.sizes[-1]), np.int8))

    def forward(inputs: np.ndarray) -> np.ndarray:
        count, width = inputs.shape
        padded = torch.zeros(in_blocks(count), width, dtype=network.compute_dtype, device=device)
        padded[:count] = torch.from_numpy(inputs)
        return network(padded)[:count].numpy(force=True)

    return forward
