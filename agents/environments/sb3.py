"""Stable-Baselines3's `VecEnv`, for batched tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from .vector import OneSeatVectorEnv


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
    observation: np.ndarray, is_truncated: bool, is_success: bool, total: float, steps: int
) -> dict[str, Any]:
    return {
        "terminal_observation": observation,
        "TimeLimit.truncated": is_truncated,
        "is_success": is_success,
        "episode": {"r": total, "l": steps},
    }


class MatchesVecEnv(BatchedVecEnv):
    """An episode is a match. Its last info has `is_success` and, as `Monitor` would give it, `episode`."""

    def __init__(self, vector: OneSeatVectorEnv, seed: int | None) -> None:
        self._vector = vector
        self.render_mode = vector.render_mode
        self.on_illegal = vector.on_illegal
        super().__init__(vector.num_envs, vector.single_observation_space, vector.single_action_space)
        self._seeds[0] = seed
        self._returns = np.zeros(vector.num_envs)
        self._lengths = np.zeros(vector.num_envs, np.int64)

    def reset(self) -> np.ndarray:
        observations, _ = self._vector.reset(seed=self._seeds[0])
        self._reset_seeds()
        self._returns[:] = 0
        self._lengths[:] = 0
        return observations

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self._vector.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        dones = terminated | truncated
        rows = np.flatnonzero(dones)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if len(rows):
            columns = info["final_obs"], truncated, info["final_info"]["is_success"], self._returns, self._lengths
            for row, *values in zip(rows.tolist(), *(column[rows].tolist() for column in columns), strict=True):
                infos[row] = _last_info(*values)
            self._returns[rows] = 0
            self._lengths[rows] = 0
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
