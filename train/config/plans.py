"""A config, resolved into the values that each part of a run needs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...agents.neural.checkpoint import Checkpoint
from ...agents.neural.designs import MLP, ModuleWeights
from ...common.tensor_file import Tensors
from ...envs.encodings import Encoding
from ...envs.game.batch import Game
from ...envs.game.rng import match_seeds

if TYPE_CHECKING:
    from ..experience.league import League
    from ..team import Team


@dataclass(frozen=True)
class TablePlan:
    count: int
    games: list[Game]
    encoding: Encoding
    seed: int
    share_exponent: float
    rank: int = 0  # of the worker

    def first_seeds(self) -> np.ndarray:
        return match_seeds(self.seed, "training", self.count, self.rank * self.count)


@dataclass(frozen=True)
class Payoff:
    reward: int
    ends_with_round: bool
    equal_stakes: bool
    max_steps: int | None = None
    function: str | None = None  # a user's, which is given `reward` among other things


@dataclass(frozen=True)
class CriticPlan:
    hidden: tuple[int, ...]
    reads_observation: bool


@dataclass(frozen=True)
class NetworkPlan:
    kind: str
    encoding: Encoding
    players: int
    hidden: tuple[int, ...]
    precision: str
    device: str

    @property
    def inputs(self) -> int:
        return self.encoding.layout(self.players).size

    @property
    def actions(self) -> int:
        return self.encoding.actions

    def checkpoint(self, algorithm: str, weights: Tensors) -> Checkpoint:
        module = None if self.kind == MLP else ModuleWeights(self.kind, self.hidden, self.players, weights)
        return Checkpoint([], self.encoding, algorithm, module=module).with_weights(weights)


@dataclass(frozen=True)
class OptimiserPlan:
    learning_rate: float
    final_learning_rate: float
    muon_learning_rate: float | None
    is_fused: bool
    muon_weight_decay: float = 0.0


@dataclass(frozen=True)
class Workshop:
    """What a learner is built with. It draws only from `random`."""

    network: NetworkPlan
    optimiser: OptimiserPlan
    tables: TablePlan
    league: "League"
    team: "Team"
    random: np.random.Generator
