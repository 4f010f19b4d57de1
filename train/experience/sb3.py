"""Stable-Baselines3's `VecEnv`, for batched tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv

from ...agents.vector_env import OneSeatVectorEnv
from .stream import SelfPlayStream


class BatchedVecEnv(VecEnv):
    """A `VecEnv` in which one object stands for all the environments."""

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        results = getattr(self, method_name)(*args, **kwargs)
        return list(results) if indices is None else [results[index] for index in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        return [None] * self.num_envs

    def close(self) -> None:
        """There is nothing to release."""


def _last_info(
    observation: np.ndarray, is_truncated: bool, is_success: bool, total: float, steps: float
) -> dict[str, Any]:
    return {
        "terminal_observation": observation,
        "TimeLimit.truncated": is_truncated,
        "is_success": is_success,
        "episode": {"r": total, "l": int(steps)},
    }


class MatchesVecEnv(BatchedVecEnv):
    """An episode is a match. Its last info has `is_success` and, as `Monitor` would give it, `episode`."""

    def __init__(self, vector: OneSeatVectorEnv, seed: int | None) -> None:
        self._vector, self.render_mode, self.on_illegal = vector, vector.render_mode, vector.on_illegal
        super().__init__(vector.num_envs, vector.single_observation_space, vector.single_action_space)
        self._seeds[0], self._totals = seed, np.zeros((vector.num_envs, 2))  # the return and the steps

    def reset(self) -> np.ndarray:
        observations, _ = self._vector.reset(seed=self._seeds[0])
        self._reset_seeds()
        self._totals[:] = 0
        return observations

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self._vector.step(self._actions)
        self._totals[:, 0] += rewards
        self._totals[:, 1] += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if len(rows := np.flatnonzero(dones := terminated | truncated)):
            columns = info["final_obs"], truncated, info["final_info"]["is_success"], *self._totals.T
            for row, *values in zip(rows.tolist(), *(column[rows].tolist() for column in columns), strict=True):
                infos[row] = _last_info(*values)
            self._totals[rows] = 0
        return observations, rewards, dones, infos

    def action_masks(self) -> np.ndarray:
        """Return which actions are legal at each table."""
        return self._vector.action_masks()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self._vector.render() if self.render_mode == "rgb_array" else super().get_images()

    def render(self, mode: str | None = None) -> Any:
        """Render all the tables: as one text for `ansi`, printed for `human`, and as one picture for `rgb_array`."""
        if self.render_mode not in ("ansi", "human") or mode not in (None, self.render_mode):
            return super().render(mode)
        frames = self._vector.render()
        return "\n\n".join(frames) if self.render_mode == "ansi" else None

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        if method_name != "render":
            return super().env_method(method_name, *args, indices=indices, **kwargs)
        frames = self._vector.render()  # one for each table, where our own `render` joins them
        return [frames[index] for index in self._get_indices(indices)]


class StreamVecEnv(BatchedVecEnv):
    """A self-play stream as Stable-Baselines3's callbacks see it, in `training_env`. The rewards are the movers'."""

    def __init__(self, stream: SelfPlayStream, inputs: int) -> None:
        self._stream, self.render_mode = stream, None
        observation_space = spaces.Box(-np.inf, np.inf, (inputs,))
        super().__init__(stream.num_envs, observation_space, spaces.Discrete(stream.encoding.actions))

    def reset(self) -> np.ndarray:
        return self._stream.reset().observations

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        stream, movers = self._stream, self._stream.observation.seats
        step = stream.step(self._actions)
        rewards = step.rewards[stream.batch.rows, movers]
        return stream.observation.observations, rewards, stream.episodes.ended.copy(), stream.episodes.infos()

    def action_masks(self) -> np.ndarray:
        """Return which actions are legal at each table."""
        return self._stream.observation.masks.astype(bool)
