"""The stream of `playout`, whose step is a whole round at every table."""

import numpy as np

from .steps import Observation
from .stream import SelfPlayStream


class RoundStream(SelfPlayStream):
    """Tables that wait at the deal of each round. Call `finish_rounds`, then `round_rewards`, then `next_rounds`."""

    def reset(self) -> Observation:
        self._start_matches(self.batch.rows, self.plan.first_seeds())
        self._begin_rounds(self.batch.rows)
        return self.observe(self.batch.rows)

    def next_rounds(self, rewards: np.ndarray) -> None:
        """Count the finished rounds as episodes with these `rewards`, and deal the next round or match."""
        rows = self.batch.rows
        own_rewards = rewards[rows, self.seats]
        self.batch.deal_next_rounds(rows)
        self._start_matches(self._end_matches(rows))
        self._begin_rounds(rows)
        self.episodes.add_step(own_rewards, terminated=np.ones(self.num_envs, bool), truncated=rows[:0])
