"""A self-play stream as Stable-Baselines3's `VecEnv`."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ...agents.environments.sb3 import BatchedVecEnv
from .stream import SelfPlayStream


class StreamVecEnv(BatchedVecEnv):
    """A self-play stream as Stable-Baselines3's callbacks see it, in `training_env`. The rewards are the movers'."""

    def __init__(self, stream: SelfPlayStream, inputs: int) -> None:
        self._stream = stream
        self.render_mode = None
        observation_space = spaces.Box(-np.inf, np.inf, (inputs,))
        super().__init__(stream.num_envs, observation_space, spaces.Discrete(stream.encoding.actions))

    def reset(self) -> np.ndarray:
        return self._stream.reset().observations

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        stream = self._stream
        movers = stream.observation.seats
        step = stream.step(self._actions)
        rewards = step.rewards[stream.batch.rows, movers]
        return stream.observation.observations, rewards, stream.episodes.ended.copy(), stream.episodes.infos()

    def action_masks(self) -> np.ndarray:
        """Return which actions are legal at each table."""
        return self._stream.observation.masks.astype(bool)
