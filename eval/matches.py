"""Plays deals, each once with every rotation of a line-up."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..agents.base import Agent, AgentError, check_game, training_caveat
from ..agents.neural.critic import Critic
from ..agents.seating import play_seats
from ..envs.game.batch import Batch
from ..envs.game.rng import Purpose, match_seeds
from ..envs.game.rules import Rules
from ..envs.game.state import copy_tables
from ..envs.game.tally import WINS
from .luck import LuckMeter, check_critic, shipped_critic
from .luck_fitting import fitted_critic
from .records import GameRecord
from .statistics import WHOLE

_WITH_LUCK = 512  # matches at once
_WORTH_FITTING, _TO_FIT, _TO_CHOOSE = 2000, 14_000, 400  # matches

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
    luck: LuckMeter | None = None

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
        usual = min(*(agent.batch_size for agent in self.agents), _WITH_LUCK if self.luck else 10**6)
        return max((batch_size or usual) // self.players, 1)

    def _dealt(self, first: int, deals: int) -> tuple[Batch, np.ndarray, list[Agent], np.ndarray]:
        """The matches, their seating, the agents that it counts, and the first agent's seats."""
        players, distinct = self.players, list(dict.fromkeys(self.agents))
        logged = any(agent.needs_views for agent in distinct)
        batch = Batch(deals * players, [(players, self.rules)], logged=logged, tallied=True)
        batch.start(batch.rows, match_seeds(self.seed, self.purpose, deals, first).repeat(players))
        indices = [distinct.index(agent) for agent in self.agents]
        seating = np.tile([np.roll(indices, rotation) for rotation in range(players)], (deals, 1))
        return batch, seating, distinct, batch.rows % players

    def play(self, first: int, deals: int) -> np.ndarray:
        """Tallies as `[deal, rotation, place in the line-up, counter]`. In rotation r, agent 0 has seat r.

        Every match is played to its end: counting only the first to finish would favour short ones.
        With `luck`, a last counter has the wins without it, in parts of `WHOLE`.
        """
        (batch, seating, distinct, subjects), meter, players = self._dealt(first, deals), self.luck, self.players
        luck = meter.of_first_deals(batch, subjects) if meter else np.zeros(0)

        def play_and_charge(rows: np.ndarray, actions: np.ndarray) -> None:
            assert meter
            before = copy_tables(batch.tables, rows)
            batch.play(rows, actions)
            luck[rows] += meter.of_moves(batch, before, actions, copy_tables(batch.tables, rows), subjects[rows])

        with recorded_failures(batch, lambda row: [distinct[index].name for index in seating[row]]):
            play_seats(
                batch, batch.rows, seating, [agent.act_batch for agent in distinct], play_and_charge if meter else None
            )
        tallies = (with_luck_taken_out(batch.tallies, luck) if meter else batch.tallies).reshape(
            deals, players, players, -1
        )
        return np.stack([np.roll(tallies[:, rotation], -rotation, axis=1) for rotation in range(players)], axis=1)

    def without_luck(self, critic: Critic | bool, matches: int) -> "Lineup":
        """With a given critic or the shipped one, unless the matches would repay one fitted to these agents."""
        if isinstance(critic, Critic):
            check_critic(critic, self.players)
            return replace(self, luck=LuckMeter(critic))
        meters, trial = (
            [LuckMeter(shipped_critic(self.players))],
            replace(self, purpose="validation", seed=self.seed + 1),
        )
        if matches >= _WORTH_FITTING and all(agent.batch_size > Agent.batch_size for agent in self.agents):
            deals = 2 * _TO_FIT // self.players**2
            meters.append(
                LuckMeter(
                    fitted_critic(shipped_critic(self.players), *trial._dealt(_TO_CHOOSE, deals)), reads_roles=True
                )
            )
            meters.sort(
                key=lambda meter: (
                    replace(trial, luck=meter).play(0, _TO_CHOOSE // self.players)[:, :, 0, -1].sum(1).var()
                )
            )
        return replace(self, luck=meters[0])


def with_luck_taken_out(tallies: np.ndarray, luck: np.ndarray) -> np.ndarray:
    """In ints, whose sums are the same in any order."""
    return np.dstack([tallies, np.rint(WHOLE * (tallies[..., WINS] - luck)).astype(np.int64)])


def play_lineups(lineups: Sequence[Lineup], span: Span) -> list[np.ndarray]:
    return [lineup.play(*span) for lineup in lineups]
