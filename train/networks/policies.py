"""The network that a config asks for, behind one interface."""

import numpy as np
import torch
from torch import nn

from ...agents.neural import designs
from ...agents.neural.modules import build_module
from ...common.errors import InputError, described
from ...common.plugins import USERS_FAULTS
from ...common.tensor_file import Tensors
from ..config.plans import CriticPlan, NetworkPlan
from .mlp import MLP


class AnyModule(nn.Module):
    """`gru`, `attention` or a user's class."""

    compute_dtype = torch.float32

    def __init__(self, plan: NetworkPlan, seed: int) -> None:
        super().__init__()
        self.module = build_module(
            plan.kind, plan.encoding.layout(plan.players), plan.actions, plan.hidden, seed, "this run"
        )
        self._plan = plan

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        try:
            with torch.autocast(observations.device.type, torch.bfloat16, self._plan.precision == "bfloat16"):
                return self.module(observations.float().contiguous()).float()
        except USERS_FAULTS as error:
            raise InputError(f"the network {self._plan.kind} raised {described(error)}") from error

    def tensors(self) -> Tensors:
        return {name: value.numpy(force=True).copy() for name, value in self.module.state_dict().items()}

    def load_tensors(self, tensors: Tensors) -> None:
        self.module.load_state_dict({name: torch.tensor(array) for name, array in tensors.items()})

    def hidden_matrices(self) -> list[nn.Parameter]:
        """Those that do not give the outputs, going by their shape."""
        matrices = (each for each in self.parameters() if each.ndim == 2 and each.requires_grad)
        return [matrix for matrix in matrices if len(matrix) != self._plan.actions and min(matrix.shape) > 1]


Policy = MLP | AnyModule


def weight_generator(random: np.random.Generator) -> torch.Generator:
    return torch.Generator().manual_seed(int(random.integers(2**63)))


def policy_network(plan: NetworkPlan, random: torch.Generator, extra_outputs: int = 0) -> Policy:
    if plan.kind != designs.MLP:
        return AnyModule(plan, random.initial_seed())
    return MLP([plan.inputs, *plan.hidden, plan.actions + extra_outputs], 0.01, getattr(torch, plan.precision), random)


def critic_network(plan: CriticPlan, inputs: int, places: int, precision: str, random: torch.Generator) -> MLP:
    return MLP([inputs, *plan.hidden, places], 0.1, getattr(torch, precision), random)
