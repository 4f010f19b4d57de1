"""The stream for algorithms that treat the other seats as part of the environment."""

import numpy as np

from ...agents.environments.seated_tables import draw_seats
from ...agents.seating import CALLER, one_against
from .critic_features import HIDDEN_FEATURES, write_hidden_features
from .league import League
from .plans import RewardPlan, TablePlan
from .stream import SelfPlayStream


class OneSeatStream(SelfPlayStream):
    """The learner has one seat at each table. In self-play, its frozen weights play the others.

    A critic values that seat alone, and an episode may be truncated.

    Args:
        plan: The tables, their games and the encoding.
        reward: The rewards and the episodes.
        league: The opponents.
        shows_hands: Whether observations have `critic_features`.
    """

    has_all_seats = False

    def __init__(self, plan: TablePlan, reward: RewardPlan, league: League, shows_hands: bool) -> None:
        super().__init__(plan, reward, league)
        self.critic_size = HIDDEN_FEATURES if shows_hands else 0
        self.critic_outputs = 1

    def critic_view(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        features = np.zeros((len(rows), self.critic_size), np.float32)
        if self.critic_size:
            write_hidden_features(self.batch.tables, rows, features)
        return features, self.batch.tables["seat"][rows, None]

    def _draw_seats(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        draw_seats(self.batch.tables, rows, self.seats)

    def _seat_players(self, rows: np.ndarray) -> None:
        self.tables.seating[rows] = one_against(self.seats[rows], CALLER, self.facing[rows])

    def _drop_unplayed_rounds(self, rows: np.ndarray) -> None:
        """Keep them. What the seat earns before its first move of a match is paid with that move."""

    def _truncated_rows(self, round_ended: np.ndarray) -> np.ndarray:
        if self.reward.max_steps is None:
            return super()._truncated_rows(round_ended)
        is_over = round_ended if self.reward.ends_with_round else self.tables.finished(self.batch.rows)
        is_last_step = self.episodes.steps + 1 == self.reward.max_steps
        return np.flatnonzero(is_last_step & ~is_over)

    def _paid_seats(self, movers: np.ndarray) -> tuple[np.ndarray, ...]:
        return self.batch.rows, movers
