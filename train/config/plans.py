"""A config, resolved into the values that each part of a run needs."""

from dataclasses import dataclass

from ...envs.encodings import Encoding
from ...envs.game.batch import Game


@dataclass(frozen=True)
class TablePlan:
    count: int
    games: list[Game]
    encoding: Encoding
    seed: int
    share_exponent: float


@dataclass(frozen=True)
class Payoff:
    reward: int
    ends_with_round: bool
    equal_stakes: bool
    max_steps: int | None


@dataclass(frozen=True)
class NetworkPlan:
    inputs: int
    hidden: tuple[int, ...]
    actions: int
    precision: str
    device: str
