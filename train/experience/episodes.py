"""The returns and lengths of a stream's episodes, for the curves and for callbacks."""

import time
from typing import Any

import numpy as np

from ...common.tensor_file import Tensors


class EpisodeStatistics:
    """Follows one seat at each table.

    Attributes:
        steps: The length so far of each table's episode.
        ended: Where the latest step ended or truncated an episode.
    """

    def __init__(self, count: int) -> None:
        self.steps, self.ended = np.zeros(count, np.int64), np.zeros(count, bool)
        self._returns, self._started = np.zeros(count), time.time()
        self._totals = np.zeros(3)  # rewards, episodes and steps since the last summary
        self._finished = np.zeros((2, 0))  # the returns and lengths of those that `ended`
        self._results = np.zeros(count, np.int8)
        self._final_observations: dict[int, np.ndarray] = {}

    def add_step(
        self,
        rewards: np.ndarray,
        terminated: np.ndarray,
        results: np.ndarray,
        final_observations: dict[int, np.ndarray],
    ) -> None:
        """Count a step.

        `results` is 1 where a match was won, -1 where one was lost, and else 0. `final_observations` has the rows that
        were truncated.
        """
        self._results, self._final_observations, self.ended = results, final_observations, terminated.copy()
        self.ended[list(final_observations)] = True
        self.steps += 1
        self._returns += rewards
        self._finished = np.array([self._returns[self.ended], self.steps[self.ended]])
        self._returns[self.ended] = self.steps[self.ended] = 0
        self._totals += np.array([rewards.sum(), self.ended.sum(), len(rewards)])

    def infos(self) -> list[dict[str, Any]]:
        """Return an info for each table about the latest step, as Stable-Baselines3's `Monitor` would."""
        infos, seconds = [dict[str, Any]() for _ in self.ended], round(time.time() - self._started, 6)
        for row, total, length in zip(np.flatnonzero(self.ended).tolist(), *self._finished.tolist(), strict=True):
            infos[row]["episode"] = {"r": total, "l": int(length), "t": seconds}
            infos[row]["TimeLimit.truncated"] = row in self._final_observations
        for row, observation in self._final_observations.items():
            infos[row]["terminal_observation"] = observation
        for row in np.flatnonzero(self._results).tolist():
            infos[row]["is_success"] = bool(self._results[row] > 0)
        return infos

    def summary(self) -> dict[str, float]:
        """Return the mean reward and length of the episodes since the last call, by their TensorBoard tags."""
        (rewards, episodes, steps), self._totals = self._totals, np.zeros(3)
        return {"rollout/ep_rew_mean": rewards / episodes, "rollout/ep_len_mean": steps / episodes} if episodes else {}

    def arrays(self) -> Tensors:
        """Return the arrays that a resume state holds. Restoring writes into them."""
        return {"episode_steps": self.steps, "episode_returns": self._returns, "totals": self._totals}
