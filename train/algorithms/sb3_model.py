"""What Stable-Baselines3's callbacks expect of a model."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Logger

from ...common.sampling import sample_actions, softmax
from ...common.tensor_file import Tensors
from ..config.plans import checkpoint_of
from ..experience.stream import SelfPlayStream
from ..experience.stream_vec_env import StreamVecEnv
from ..networks.plans import NetworkPlan


class SB3Model:
    """The part of an `Algorithm` that lets a callback treat it as one of Stable-Baselines3's models.

    The trainer takes the place of SB3's `learn`, `save` and `load`, which restart schedules, reseed global generators
    and write pickles.
    """

    config: Any
    plan: NetworkPlan
    stream: SelfPlayStream
    num_timesteps: int
    _logger: Logger

    def weights(self) -> Tensors:
        """Return the policy's weights, as a checkpoint holds them."""
        raise NotImplementedError

    @property
    def logger(self) -> Logger:
        """The logger whose records join the run's curves."""
        return self._logger

    def dump_logs(self, iteration: int = 0) -> None:
        """Ask for a point on the curves at the end of this rollout. `iteration` is ignored."""
        self.logger.record("time/total_timesteps", self.num_timesteps)
        self.logger.dump(self.num_timesteps)

    def get_env(self) -> Any:
        """Return the stream as a `VecEnv`."""
        return StreamVecEnv(self.stream, self.plan.inputs)

    def get_vec_normalize_env(self) -> None:
        """Return None, as observations and rewards are never normalised."""

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        """Choose actions, as SB3's models do.

        Args:
            observation: One observation or many.
            state: Returned as it is.
            episode_start: Ignored.
            deterministic: Play the most likely action.
            action_masks: The legal actions. Without them, those chosen may be illegal.

        Returns:
            The actions, and `state`.
        """
        rows = np.array(observation, np.float32, ndmin=2)[:, : self.plan.inputs].copy()
        masks = np.ones((len(rows), self.plan.actions)) if action_masks is None else action_masks
        masks = np.array(masks, np.int8, ndmin=2)
        agent = checkpoint_of(self.config, self.weights(), self.num_timesteps).agent("the learner")
        scores = agent.scores(rows, masks)
        if deterministic or agent.gives_values:
            actions = scores.argmax(1)
        else:
            uniforms = np.random.default_rng().random(len(rows))  # the run's own generator would change the run
            actions = sample_actions(softmax(scores, masks), uniforms)
        return actions.reshape(np.shape(observation)[:-1]), state

    def save(self, path: Any, *_options: Any, **_more: Any) -> None:
        """Write the policy to `path` as a checkpoint, whatever the name ends in. `_options` and `_more` are ignored."""
        file = Path(os.fspath(path))
        if not file.suffix:
            file = file.with_suffix(".safetensors")
        checkpoint_of(self.config, self.weights(), self.num_timesteps).save(file)
