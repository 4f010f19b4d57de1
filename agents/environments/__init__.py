"""Environments in which the caller has some seats and agents play the others."""

from typing import TYPE_CHECKING, Any

from .vector import OneSeatVectorEnv

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


def sb3_env(tables: int, *arguments: Any, seed: int | None = None, **options: Any) -> "VecEnv":
    """Build batched tables as a Stable-Baselines3 `VecEnv`, with action masks.

    Args:
        tables: The number of tables.
        arguments: The arguments of `thirtyone/ThirtyOne-v1`, from `players` on.
        seed: Fixes the deals.
        options: Its keyword arguments.

    Returns:
        The environment. An episode is a match.

    Raises:
        InputError: An argument is not valid.
    """
    from .sb3 import MatchesVecEnv  # late, as it loads torch

    return MatchesVecEnv(OneSeatVectorEnv(tables, *arguments, autoreset_mode="SameStep", **options), seed)
