"""What the trainer needs from an algorithm, and what Stable-Baselines3's callbacks need from a model."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from ...agents.neural.critic import Critic
from ...common.sampling import sample_actions, softmax
from ...common.tensor_file import Tensors, under
from ..experience.league import League
from ..experience.plans import TablePlan
from ..experience.sb3 import StreamVecEnv
from ..experience.stream import SelfPlayStream
from ..networks.plans import NetworkPlan, OptimiserPlan
from ..process_group import ProcessGroup


class DivergedError(ArithmeticError):
    """The loss or the weights are no longer finite."""


def interpolate(start: Any, end: Any, progress: float) -> Any:
    """Go linearly from `start` to `end` as `progress` runs from 0 to 1."""
    return start + (end - start) * progress


@dataclass(frozen=True)
class LearnerContext:
    """What an algorithm is built with. To resume exactly, it must draw all its random numbers from `random`."""

    network: NetworkPlan
    optimiser: OptimiserPlan
    tables: TablePlan
    league: League
    group: ProcessGroup
    random: np.random.Generator


class Algorithm:
    """A learner, which the trainer drives one rollout at a time.

    A subclass builds a `stream` and a `policy`, and writes `collect` and `update`. The trainer takes the place of
    Stable-Baselines3's `learn`, `save` and `load`, which restart schedules, reseed global generators and write pickles.
    The methods from `logger` on are those that SB3's callbacks expect of a model.
    """

    policy: Any  # a torch module with an `optimizer`
    stream: SelfPlayStream

    def __init__(self, config: Any, context: LearnerContext) -> None:
        self.config = config
        self.plan, self.random, self.group = context.network, context.random, context.group
        self.device: Any = torch.device(self.plan.device)
        self.num_timesteps, self._logger = 0, Logger(None, [])
        self.callback: BaseCallback | None = None
        self.is_asked_to_stop = False

    def reset(self) -> None:
        """Deal the first matches."""
        self.stream.reset()

    def iterate(self, progress: float) -> None:
        """Play one rollout and learn from it. `progress` runs from 0 to 1 over the run."""
        self.policy.eval()
        if self.callback:
            self.callback.on_rollout_start()
        with torch.no_grad():
            self.collect(progress)
        if self.callback:
            self.callback.on_rollout_end()
        self.policy.train()
        self.update(progress)
        self.policy.eval()

    def collect(self, progress: float) -> None:
        """Play one rollout on the stream, and keep what `update` needs. Call `count_step` after each step."""
        raise NotImplementedError

    def update(self, progress: float) -> None:
        """Take gradient steps on what `collect` kept."""
        raise NotImplementedError

    def weights(self) -> Tensors:
        """Return the policy's weights, as a checkpoint holds them."""
        return self.policy.actor.tensors()

    def start_from(self, weights: Tensors) -> None:
        """Load a checkpoint's weights into the policy."""
        self.policy.actor.load_tensors(weights)

    def start_critic_from(self, critic: Critic) -> None:
        """Load a saved critic's weights."""
        self.policy.critic.load_layers(critic.layers)

    def critic(self) -> Critic | None:
        """Return the critic to save with the run, if there is one that values every seat."""
        return None

    def memory_note(self) -> str:
        """Say how much memory the run's largest buffer takes."""
        raise NotImplementedError

    def count_step(self, actions: np.ndarray | None, rewards: np.ndarray | None, dones: np.ndarray) -> None:
        """Count a step of the stream, and call the callbacks.

        A callback that returns False stops the run once the rollout is over.
        """
        self.num_timesteps += self.stream.num_envs * self.group.size
        if self.callback and not self.is_asked_to_stop:
            self.callback.update_locals({"dones": dones, "infos": [{}] * self.stream.num_envs})
            if actions is not None:
                new_obs = self.stream.observation.observations
                self.callback.update_locals({"actions": actions, "rewards": rewards, "new_obs": new_obs})
            self.is_asked_to_stop = not self.callback.on_step()

    def sample(self, logits: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Draw a legal action for each row, and return them with the probabilities of all actions."""
        if not np.isfinite(logits).all():
            raise DivergedError("the policy's output is NaN")
        probabilities = softmax(logits, masks)
        return sample_actions(probabilities, self.random.random(len(logits))), probabilities

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        """Return an array as a tensor on the run's device."""
        return torch.as_tensor(array, device=self.device)

    def state(self) -> Tensors:
        """Return all that the learner remembers: its networks and its optimiser's state."""
        tensors = {f"policy/{name}": value for name, value in self.policy.state_dict().items()}
        for index, moments in self.policy.optimizer.state_dict()["state"].items():
            tensors |= {f"optimiser/{index}/{name}": value for name, value in moments.items()}
        return {name: value.numpy(force=True) for name, value in tensors.items()}

    def restore(self, tensors: Tensors) -> None:
        """Go on from a `state`."""
        self.policy.load_state_dict({name: torch.tensor(array) for name, array in under("policy", tensors).items()})
        state = self.policy.optimizer.state_dict()
        for key, array in under("optimiser", tensors).items():
            index, name = key.split("/")
            state["state"].setdefault(int(index), {})[name] = torch.tensor(array)
        self.policy.optimizer.load_state_dict(state)

    @property
    def logger(self) -> Logger:
        """The logger whose records join the run's curves."""
        return self._logger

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
        """Return the policy's actions for one observation or many. Without `action_masks` they may be illegal."""
        rows = np.array(observation, np.float32, ndmin=2)[:, : self.plan.inputs].copy()
        masks = np.ones((len(rows), self.plan.actions)) if action_masks is None else action_masks
        masks = np.array(masks, np.int8, ndmin=2)
        agent = self.plan.checkpoint(self.config.algorithm, self.weights()).agent("the learner")
        scores = agent.scores(rows, masks)
        uniforms = np.random.default_rng().random(len(rows))  # not the run's generator, so that the run is unchanged
        is_greedy = deterministic or agent.gives_values
        actions = scores.argmax(1) if is_greedy else sample_actions(softmax(scores, masks), uniforms)
        return actions.reshape(np.shape(observation)[:-1]), state

    def save(self, path: Any, *_options: Any, **_more: Any) -> None:
        """Write the policy as a checkpoint, whatever the name ends in."""
        file = Path(os.fspath(path))
        self.config.checkpoint(self.weights(), self.num_timesteps).save(file if file.suffix else f"{file}.safetensors")
