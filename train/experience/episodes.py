"""The returns and lengths of a stream's episodes, for the curves and for callbacks."""

import time
from typing import Any

import numpy as np

from ...common.tensor_file import Tensors
from .steps import Observation


class EpisodeStatistics:
    """Follows one seat at each table.

    Attributes:
        steps: The length so far of each table's episode.
        ended: Where the latest step ended or truncated an episode.
    """

    def __init__(self, count: int) -> None:
        self.steps = np.zeros(count, np.int64)
        self.ended = np.zeros(count, bool)
        self._returns = np.zeros(count)
        self._totals = np.zeros(3)  # rewards, episodes and steps since the last summary
        self._started = time.time()
        self._pending_results = np.zeros(count, np.int8)  # 1 for a match won in this step, and -1 for one lost

        # About the latest step, for `infos`.
        self._results = np.zeros(count, np.int8)
        self._ended_returns = np.zeros(0)
        self._ended_lengths = np.zeros(0, np.int64)
        self._final_observations: dict[int, np.ndarray] = {}

    def add_matches(self, rows: np.ndarray, won: np.ndarray) -> None:
        """Note the matches that end in the step that is being played."""
        self._pending_results[rows] = np.where(won, 1, -1)

    def add_step(
        self, rewards: np.ndarray, terminated: np.ndarray, truncated: np.ndarray, final: Observation | None = None
    ) -> None:
        """Count a step. `truncated` has the rows whose episode was cut short, and `final` what they showed."""
        self._results = self._pending_results
        self._pending_results = np.zeros_like(self._results)
        self._final_observations = dict(zip(truncated.tolist(), final.observations, strict=True)) if final else {}
        self.ended = terminated.copy()
        self.ended[truncated] = True

        self.steps += 1
        self._returns += rewards
        self._ended_returns = self._returns[self.ended]
        self._ended_lengths = self.steps[self.ended]
        self._returns[self.ended] = 0
        self.steps[self.ended] = 0
        self._totals += np.array([rewards.sum(), self.ended.sum(), len(rewards)])

    def infos(self) -> list[dict[str, Any]]:
        """Return an info for each table about the latest step, as Stable-Baselines3's `Monitor` would."""
        infos: list[dict[str, Any]] = [{} for _ in self.ended]
        seconds = round(time.time() - self._started, 6)
        rows = np.flatnonzero(self.ended).tolist()
        for row, total, length in zip(rows, self._ended_returns.tolist(), self._ended_lengths.tolist(), strict=True):
            infos[row]["episode"] = {"r": total, "l": length, "t": seconds}
            infos[row]["TimeLimit.truncated"] = row in self._final_observations
        for row, observation in self._final_observations.items():
            infos[row]["terminal_observation"] = observation
        for row in np.flatnonzero(self._results).tolist():
            infos[row]["is_success"] = bool(self._results[row] > 0)
        return infos

    def summary(self) -> dict[str, float]:
        """Return the mean reward and length of the episodes since the last call, by their TensorBoard tags."""
        rewards, episodes, steps = self._totals
        self._totals = np.zeros(3)
        if not episodes:
            return {}
        return {"rollout/ep_rew_mean": rewards / episodes, "rollout/ep_len_mean": steps / episodes}

    def arrays(self) -> Tensors:
        """Return the arrays that a resume state holds. Restoring writes into them."""
        return {"episode_steps": self.steps, "episode_returns": self._returns, "totals": self._totals}
