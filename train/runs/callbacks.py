"""Attaches Stable-Baselines3's callbacks to a learner. One that would fail in mid-run is refused first."""

from collections.abc import Iterator, Sequence
from typing import Any

from sb3_contrib.common.maskable.utils import is_masking_supported
from stable_baselines3.common.callbacks import (
    BaseCallback,
    CallbackList,
    CheckpointCallback,
    EvalCallback,
    ProgressBarCallback,
    StopTrainingOnNoModelImprovement,
    StopTrainingOnRewardThreshold,
)
from stable_baselines3.common.logger import Logger

from ...common.errors import InputError, warn
from ..algorithms.base import Algorithm


def _with_parents(callback: Any, parent: Any = None) -> Iterator[tuple[BaseCallback, Any]]:
    """Yield a callback and all those nested in it, each with the one whose event calls it."""
    if isinstance(callback, CallbackList):
        for member in callback.callbacks:
            yield from _with_parents(member, parent)
    elif isinstance(callback, BaseCallback):
        yield callback, parent
        for name in ("callback", "callback_on_new_best"):
            yield from _with_parents(getattr(callback, name, None), callback)


def _evaluation_fault(callback: EvalCallback, learner: Algorithm) -> str | None:
    env = callback.eval_env
    plan = learner.plan
    if (env.observation_space.shape, getattr(env.action_space, "n", None)) != ((plan.inputs,), plan.actions):
        return f"needs an environment with the run's encoding, '{plan.encoding.name}', and its table size"
    if getattr(callback, "use_masking", False):
        return None if is_masking_supported(env) else "needs an environment with action_masks()"
    if env.has_attr("on_illegal") and "raise" in env.get_attr("on_illegal"):
        return (
            "ignores action masks, so it would play illegal moves. Use sb3-contrib's MaskableEvalCallback, "
            'or an environment with on_illegal="lose"'
        )
    return None


def _fault(callback: BaseCallback, parent: Any, learner: Algorithm) -> str | None:
    if isinstance(callback, EvalCallback):
        return _evaluation_fault(callback, learner)
    if isinstance(callback, StopTrainingOnRewardThreshold | StopTrainingOnNoModelImprovement):
        return None if hasattr(parent, "best_mean_reward") else "works only inside an evaluation callback"
    return None


def attach_callbacks(learner: Algorithm, callbacks: Any, logger: Any) -> None:
    """Check the arguments of `train` with these names, and give the callbacks to the learner."""
    callbacks = list(callbacks) if isinstance(callbacks, Sequence) else [callbacks]
    if not all(isinstance(callback, BaseCallback) for callback in callbacks):
        raise InputError("callbacks must be instances of Stable-Baselines3's BaseCallback")
    if not isinstance(logger, Logger | None):
        raise InputError("logger must be a Logger of Stable-Baselines3, as its `configure` returns")
    together = CallbackList(callbacks)
    for callback, parent in _with_parents(together):
        fault = _fault(callback, parent, learner)
        if fault:
            raise InputError(f"{type(callback).__name__} {fault}")
        if isinstance(callback, CheckpointCallback) and callback.save_replay_buffer:
            warn(
                "save_replay_buffer has no effect, as it would write a pickle; the run's resume state holds any buffer"
            )
        if isinstance(callback, ProgressBarCallback) and learner.group.size > 1:
            warn("ProgressBarCallback counts the steps of one worker alone; the argument `progress` counts them all")
    if callbacks:
        learner.callback = together
        together.init_callback(learner)  # type: ignore[arg-type]
