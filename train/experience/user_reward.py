"""A reward of the user's own: a function of what a step brought each seat."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...common.errors import InputError, describe_error
from ...common.plugins import USER_ERRORS, load_named
from ...envs.game import tally


@dataclass(frozen=True)
class Outcomes:
    """What a step brought, as a reward function of your own is given it.

    Each array has an entry for each seat that is to be paid. The counts are of the rounds that ended in the step.

    Attributes:
        action: The action id that the seat played, or -1 if the move was another's.
        share: What the reward `share` would pay.
        rounds: The rounds that ended with the seat in them.
        lives_lost: The lives that it lost.
        knocks: Its knocks.
        knocks_lost: Its knocks that lost.
        thirty_ones: The 31s that it showed.
        won: 1 where it has won the match.
    """

    action: np.ndarray
    share: np.ndarray
    rounds: np.ndarray
    lives_lost: np.ndarray
    knocks: np.ndarray
    knocks_lost: np.ndarray
    thirty_ones: np.ndarray
    won: np.ndarray


_COUNTERS = [tally.ROUNDS, tally.LIVES_LOST, tally.KNOCKS, tally.KNOCKS_LOST, tally.THIRTY_ONES, tally.WINS]


class UserReward:
    """Calls a user's function, and checks its result. Building one tries it on a few typical steps."""

    def __init__(self, spec: str | Callable[[Outcomes], Any]) -> None:
        self._function = load_named(spec, "function") if isinstance(spec, str) else spec
        self._spec = spec if isinstance(spec, str) else getattr(spec, "__name__", "reward")
        counts = np.zeros((3, tally.COUNTERS), np.int64)
        counts[1:, tally.ROUNDS] = counts[1, tally.LIVES_LOST] = counts[2, tally.KNOCKS] = counts[2, tally.WINS] = 1
        self(np.array([0, -1, 2]), np.array([0, -0.1, 0.25], np.float32), counts)

    def __call__(self, actions: np.ndarray, shares: np.ndarray, counts: np.ndarray) -> np.ndarray:
        try:
            rewards = np.array(self._function(Outcomes(actions.copy(), shares, *counts[:, _COUNTERS].T)), np.float32)
        except USER_ERRORS as error:
            raise InputError(
                f"{self._spec}(outcomes) must return numbers, but raised {describe_error(error)}"
            ) from error
        if rewards.shape != shares.shape:
            raise InputError(
                f"{self._spec} must return shape {shares.shape}, a reward for each entry, not {rewards.shape}"
            )
        if not np.isfinite(rewards).all():
            raise InputError(f"{self._spec} returned NaN or an infinite reward")
        return rewards
