"""Adam or, for the hidden matrices, Muon, on gradients that are averaged over the workers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import nn

from ..process_group import ProcessGroup
from .plans import OptimiserPlan

_MOMENTUM = 0.95
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315  # Keller Jordan's coefficients


def _orthogonalised(matrices: list[torch.Tensor]) -> list[torch.Tensor]:
    """Bring the singular values of wide matrices of one height close to 1, by Newton-Schulz iteration.

    The iteration runs on their small Gram matrices, all at once. `torch.optim.Muon` is not used because it works in
    bfloat16, which is slow on most processors.
    """
    a, b, c = _NEWTON_SCHULZ
    gram = torch.stack([matrix @ matrix.T for matrix in matrices])
    size = gram.diagonal(dim1=1, dim2=2).sum(1).clamp(min=1e-24)[:, None, None]
    gram, product = gram / size, torch.eye(len(gram[0]), device=gram.device) / size.sqrt()
    for step in range(5):
        factor = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        factor.diagonal(dim1=1, dim2=2).add_(a)
        product = torch.bmm(factor, product)
        if step < 4:
            gram = torch.bmm(torch.bmm(factor, gram), factor)
    return [each @ matrix for each, matrix in zip(product, matrices, strict=True)]


class Optimiser(torch.optim.Adam):
    """Adam for all parameters or, where the plan has Muon, for all but `matrices`.

    Muon steps each matrix along its Nesterov momentum, orthogonalised (Jordan and others, 2024).
    """

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        matrices: Sequence[nn.Parameter],
        plan: OptimiserPlan,
        group: ProcessGroup,
        eps: float = 1e-8,
    ) -> None:
        super().__init__(parameters, plan.learning_rate, eps=eps, fused=plan.is_fused)
        self._plan, self._group = plan, group
        self._matrices = list(matrices) if plan.muon_learning_rate else []

    def schedule(self, progress: float) -> float:
        """Set the learning rate for this `progress` of the run, and return it."""
        plan = self._plan
        rate = self.param_groups[0]["lr"] = (
            plan.learning_rate + (plan.final_learning_rate - plan.learning_rate) * progress
        )
        return rate

    @torch.no_grad()
    def _step_muon(self) -> None:
        rate = self.param_groups[0]["lr"] / self._plan.learning_rate * (self._plan.muon_learning_rate or 0)
        by_height: dict[int, list[tuple[torch.Tensor, torch.Tensor, float]]] = defaultdict(list)
        for matrix in self._matrices:
            if (gradient := matrix.grad) is not None:
                if not (state := self.state[matrix]):
                    # The entry `step` is needed only because Adam refuses to load a state without it.
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
                update = gradient.lerp_(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
                stretch = max(1, matrix.shape[0] / matrix.shape[1]) ** 0.5
                by_height[min(matrix.shape)].append(
                    (matrix.T, update.T, stretch) if stretch > 1 else (matrix, update, 1)
                )
                matrix.grad = None  # so Adam leaves it alone
        for group in by_height.values():
            for (wide, _, stretch), update in zip(group, _orthogonalised([each[1] for each in group]), strict=True):
                wide.mul_(1 - rate * self._plan.muon_weight_decay).sub_(update, alpha=rate * stretch)

    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        self._group.average_gradients(self.param_groups[0]["params"])
        self._step_muon()
        super().step()

    def descend(self, loss: torch.Tensor, max_norm: float) -> None:
        """Take one gradient step on `loss`, with the gradient clipped to `max_norm`."""
        self.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.param_groups[0]["params"], max_norm)
        self.step()
