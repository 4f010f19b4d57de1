"""A reward of the user's own: a function of what a step brought each seat."""

from dataclasses import dataclass

import numpy as np

from ...common.errors import InputError, described
from ...common.plugins import USERS_FAULTS, load_named
from ...envs.game import tally


@dataclass(frozen=True)
class Outcomes:
    """Arrays with an entry for each seat that is to be paid. The counts are of the rounds that ended in the step."""

    action: np.ndarray  # the action id that the seat played, or -1 if the move was another's
    share: np.ndarray  # what the reward `share` would pay
    rounds: np.ndarray
    lives_lost: np.ndarray
    knocks: np.ndarray
    knocks_lost: np.ndarray
    thirty_ones: np.ndarray
    won: np.ndarray  # 1 where the seat has won the match


_COUNTERS = [tally.ROUNDS, tally.LIVES_LOST, tally.KNOCKS, tally.KNOCKS_LOST, tally.THIRTY_ONES, tally.WINS]


class UserReward:
    """Building one tries the function on a few typical steps."""

    def __init__(self, spec: str) -> None:
        self._spec, self._function = spec, load_named(spec, "function")
        counts = np.zeros((3, tally.COUNTERS), np.int64)
        counts[1:, tally.ROUNDS] = counts[1, tally.LIVES_LOST] = counts[2, tally.KNOCKS] = counts[2, tally.WINS] = 1
        self(np.array([0, -1, 2]), np.array([0, -0.1, 0.25], np.float32), counts)

    def __call__(self, actions: np.ndarray, shares: np.ndarray, counts: np.ndarray) -> np.ndarray:
        try:
            rewards = np.array(self._function(Outcomes(actions.copy(), shares, *counts[:, _COUNTERS].T)), np.float32)
        except USERS_FAULTS as error:
            raise InputError(f"{self._spec}(outcomes) must return numbers, but raised {described(error)}") from error
        if rewards.shape != shares.shape:
            raise InputError(
                f"{self._spec} must return shape {shares.shape}, a reward for each entry, not {rewards.shape}"
            )
        if not np.isfinite(rewards).all():
            raise InputError(f"{self._spec} returned NaN or an infinite reward")
        return rewards
