"""Tables seen from one seat each, with other agents playing the rest."""

from collections.abc import Callable, Sequence

import numpy as np

from ..common.jit import kernel
from ..envs.game.batch import Batch, Game
from ..envs.game.engine import AGENT_CHOICES, NEXT_MATCH
from ..envs.game.rng import derive, scale
from ..envs.game.rules import MAX_PLAYERS
from ..envs.rewards import SHARE, has_finished, share, standing
from .base import Agent
from .seating import CALLER, one_against, play_seats


@kernel
def _next_matches(tables: np.ndarray, rows: np.ndarray, seeds: np.ndarray) -> None:
    for index in range(len(rows)):
        seeds[index] = derive(tables[rows[index]].seed, NEXT_MATCH)


def next_match_seeds(tables: np.ndarray, rows: np.ndarray) -> np.ndarray:
    seeds = np.empty(len(rows), np.uint64)
    _next_matches(tables, rows, seeds)
    return seeds


@kernel
def _draw_seats(tables: np.ndarray, rows: np.ndarray, seats: np.ndarray) -> None:
    for row in rows:
        seats[row] = scale(derive(derive(tables[row].seed, AGENT_CHOICES), -1), tables[row].players)


@kernel
def _collect(
    tables: np.ndarray,
    rows: np.ndarray,
    seats: np.ndarray,
    reward: int,
    exponent: float,
    paid: np.ndarray,
    paid_round: np.ndarray,
    rewards: np.ndarray,
    round_ended: np.ndarray,
    finished: np.ndarray,
) -> None:
    for row in rows:
        table, seat = tables[row], seats[row]
        finished[row] = has_finished(table, seat)
        round_ended[row] = finished[row] or table.round != paid_round[row]
        if round_ended[row] or np.isnan(paid[row]):
            if reward == SHARE:
                earned = share(table, seat, exponent) - 1 / table.players
            else:
                earned = standing(table, seat, reward)
            rewards[row] = earned - (0 if np.isnan(paid[row]) else paid[row])
            paid[row], paid_round[row] = earned, table.round


class OneSeatTables:
    """A learner sits in one seat at each table, and one of `opponents` plays all the others.

    All that the seat earns between two of its decisions, on whoever's turn, is paid with the first.

    Args:
        pick_opponents: gives an index into `opponents` for each of so many new matches. Without it, several
            opponents each have a seat, from the learner's left.
        seat: the learner's seat; by default drawn anew for each match.
    """

    def __init__(
        self,
        count: int,
        games: Sequence[Game],
        opponents: list[Agent],
        reward: int,
        *,
        pick_opponents: Callable[[int], np.ndarray] | None = None,
        share_exponent: float = 1.0,
        seat: int | None = None,
        logged: bool = False,
        tallied: bool = False,
    ) -> None:
        for players, _ in games:
            for opponent in opponents:
                opponent.check_table(players)
        self.batch = Batch(
            count, games, logged=logged or any(agent.needs_views for agent in opponents), tallied=tallied
        )
        self.opponents = opponents
        self.seats = np.full(count, seat or 0, np.int64)
        self.facing = np.zeros(count, np.int64)
        self._seating = np.zeros((count, MAX_PLAYERS), np.int64)
        self.paid = np.zeros(count)  # NaN until a match's first step
        self.paid_round = np.zeros(count, np.int64)
        self._reward, self._exponent = reward, float(share_exponent)
        self._pick_opponents, self._seat_is_fixed = pick_opponents, seat is not None

    def _let_opponents_play(self, rows: np.ndarray) -> None:
        acts = [opponent.act_batch for opponent in self.opponents]
        play_seats(self.batch, rows, self._seating, acts)

    def seat_players(self, rows: np.ndarray) -> None:
        """As `seats` and `facing` say."""
        seats = self.seats[rows]
        if self._pick_opponents or len(self.opponents) == 1:
            self._seating[rows] = one_against(seats, CALLER, self.facing[rows])
        else:
            self._seating[rows] = (np.arange(MAX_PLAYERS) - seats[:, None]) % self.batch.games[0][0] + CALLER

    def start(self, rows: np.ndarray, seeds: np.ndarray | None = None) -> None:
        """Start matches, by default each table's next, and play up to the learner's first decision."""
        tables = self.batch.tables
        while len(rows):
            self.batch.start(rows, next_match_seeds(tables, rows) if seeds is None else seeds)
            if not self._seat_is_fixed:
                _draw_seats(tables, rows, self.seats)
            if self._pick_opponents:
                self.facing[rows] = self._pick_opponents(len(rows))
            self.seat_players(rows)
            self._let_opponents_play(rows)
            self.paid[rows], self.paid_round[rows] = np.nan, tables["round"][rows]
            # A match that ends for the learner before it has decided anything is dealt afresh.
            rows, seeds = (
                rows[(tables["winner"][rows] >= 0) | (tables["lives"][rows, self.seats[rows]] == 0)],
                None,
            )

    def step(self, actions: np.ndarray, rows: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Play a legal action id at each table, or at these rows, then the opponents' replies.

        Returns the rewards, whether a round ended, and whether the match has ended for the learner.
        """
        batch, count, rows = self.batch, len(self.seats), self.batch.rows if rows is None else rows
        batch.play(rows, actions)
        self._let_opponents_play(rows)
        outcome = np.zeros(count, np.float32), np.zeros(count, bool), np.zeros(count, bool)
        _collect(batch.tables, rows, self.seats, self._reward, self._exponent, self.paid, self.paid_round, *outcome)
        return outcome
