"""What the learner sees of a stream at one decision, and what that decision leads to."""

from typing import NamedTuple

import numpy as np


class Observation(NamedTuple):
    """What the networks read at each table, for the learner's seat that is to act.

    Attributes:
        observations: The policy's inputs. They hold only what that seat may know.
        masks: The legal actions.
        critic_features: Features of the hidden cards, for a critic alone.
        value_seats: The seat to which each of the critic's outputs belongs, or NOBODY. The seat to act is first.
        is_first: Where this is the first decision of an episode.
    """

    observations: np.ndarray
    masks: np.ndarray
    critic_features: np.ndarray
    value_seats: np.ndarray
    is_first: np.ndarray

    @property
    def seats(self) -> np.ndarray:
        """The seat that is to act at each table."""
        return self.value_seats[:, 0]


class Step(NamedTuple):
    """What one decision at each table led to.

    Attributes:
        rewards: An array `[table, seat]`. Each seat has rewards of its own.
        terminated: Where the episode ended, by the reward plan.
        round_ended: Where a round ended.
        match_ended: Where the match ended for the learner. A new one has been dealt.
        truncated_rows: The tables whose episode reached `max_steps`. A new match has been dealt there too.
        final_observation: What those tables showed before that, to bootstrap from. None if there are none.
    """

    rewards: np.ndarray
    terminated: np.ndarray
    round_ended: np.ndarray
    match_ended: np.ndarray
    truncated_rows: np.ndarray
    final_observation: Observation | None
