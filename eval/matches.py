"""Plays deals, each once with every rotation of a line-up."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..agents.base import Agent, AgentError, check_game, training_caveat
from ..agents.seating import play_seats
from ..envs.game.batch import Batch
from ..envs.game.rng import Purpose, match_seeds
from ..envs.game.rules import Rules
from .records import GameRecord

Span = tuple[int, int]  # the first deal, and how many


def spans(deals: int, size: int) -> Iterator[Span]:
    return ((first, min(size, deals - first)) for first in range(0, deals, size))


@contextlib.contextmanager
def recorded_failures(batch: Batch, names_at: Callable[[int], Sequence[str]]) -> Iterator[None]:
    """Give an agent's error the record of its match, unless it arose in a search's imagination."""
    try:
        yield
    except AgentError as error:
        if len(batch.log) > error.row and error.view == batch.view(error.row):
            error.record = GameRecord.from_batch(batch, error.row, names_at(error.row))
        raise


@dataclass(frozen=True)
class Lineup:
    """Agents in their order round the table, and the deals that they play."""

    agents: tuple[Agent, ...]
    rules: Rules
    seed: int
    purpose: Purpose = "evaluation"

    def __post_init__(self) -> None:
        for agent in self.agents:
            check_game(agent, self.players, self.rules)

    @property
    def caveat(self) -> str | None:
        found = dict.fromkeys(training_caveat(agent, self.players, self.rules) for agent in self.agents)
        return "; ".join(filter(None, found)) or None

    @property
    def players(self) -> int:
        return len(self.agents)

    def deals_per_batch(self, batch_size: int | None) -> int:
        return max((batch_size or min(agent.batch_size for agent in self.agents)) // self.players, 1)

    def play(self, first: int, deals: int) -> np.ndarray:
        """Tallies as `[deal, rotation, place in the line-up, counter]`. In rotation r, agent 0 has seat r.

        Every match is played to its end: counting only the first to finish would favour short ones.
        """
        players, distinct = self.players, list(dict.fromkeys(self.agents))
        logged = any(agent.needs_views for agent in distinct)
        batch = Batch(deals * players, [(players, self.rules)], logged=logged, tallied=True)
        batch.start(batch.rows, match_seeds(self.seed, self.purpose, deals, first).repeat(players))
        indices = [distinct.index(agent) for agent in self.agents]
        seating = np.tile([np.roll(indices, rotation) for rotation in range(players)], (deals, 1))
        with recorded_failures(batch, lambda row: [distinct[index].name for index in seating[row]]):
            play_seats(batch, batch.rows, seating, [agent.act_batch for agent in distinct])
        tallies = batch.tallies.reshape(deals, players, players, -1)
        return np.stack([np.roll(tallies[:, rotation], -rotation, axis=1) for rotation in range(players)], axis=1)


def play_lineups(lineups: Sequence[Lineup], span: Span) -> list[np.ndarray]:
    return [lineup.play(*span) for lineup in lineups]
