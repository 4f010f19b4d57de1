"""A network and a reward of one's own. Run this file, or:

thirtyone train quickstart --set network=examples/own_network.py:Residual reward=examples/own_network.py:bold
"""

import sys
import tempfile

import numpy as np
import torch

from thirtyone.envs import Layout
from thirtyone.train import Outcomes, train


class Residual(torch.nn.Module):
    def __init__(self, layout: Layout, actions: int) -> None:
        super().__init__()
        self.first = torch.nn.Linear(layout.size, 64)
        self.head = torch.nn.Linear(64, actions)
        self.block = torch.nn.Sequential(torch.nn.LayerNorm(64), torch.nn.Linear(64, 64), torch.nn.GELU())

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        hidden = self.first(observations).relu()
        return self.head(hidden + self.block(hidden))


def bold(outcomes: Outcomes) -> np.ndarray:
    """The usual reward, and a bonus for each knock that wins."""
    return 5 * outcomes.share + 0.1 * (outcomes.knocks - outcomes.knocks_lost)


if __name__ == "__main__":
    own = {
        "network": f"{__file__}:Residual",
        "reward": f"{__file__}:bold",
        "total_steps": float(sys.argv[1]) if sys.argv[1:] else 1e6,
    }
    with tempfile.TemporaryDirectory() as folder:
        run = train("quickstart", folder, own | {"eval_every": 1e9, "eval_against": "guide"})
    print(f"against guide: {run.win_rates['guide']:.1%}")
