"""Plays deals, each once with every rotation of a line-up."""

from dataclasses import dataclass

import numpy as np

from ..agents.base import Agent, AgentError
from ..agents.seating import play_seats
from ..envs.game.batch import Batch
from ..envs.game.rng import Purpose, match_seeds
from ..envs.game.rules import Rules
from .records import GameRecord


@dataclass(frozen=True)
class Lineup:
    """Agents in their order round the table, and the deals that they play."""

    agents: tuple[Agent, ...]
    rules: Rules
    seed: int
    purpose: Purpose = "evaluation"

    def __post_init__(self) -> None:
        for agent in self.agents:
            agent.check_table(self.players)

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
        try:
            play_seats(batch, batch.rows, seating, [agent.act_batch for agent in distinct])
        except AgentError as error:
            names = [distinct[index].name for index in seating[error.row]]
            record = GameRecord.from_batch(batch, error.row, names)
            raise AgentError(error.agent, error.problem, error.view, record=record) from error.__cause__
        tallies = batch.tallies.reshape(deals, players, players, -1)
        return np.stack([np.roll(tallies[:, rotation], -rotation, axis=1) for rotation in range(players)], axis=1)
