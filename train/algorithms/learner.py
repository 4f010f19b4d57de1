"""What the trainer needs from an algorithm, and what Stable-Baselines3's callbacks need from a model."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from ...agents.neural.critic import Critic
from ...common.jit import kernel
from ...common.tensor_file import Tensors, under
from ..config.plans import Workshop


class DivergedError(ArithmeticError):
    """The loss or the weights are no longer finite."""


def between(start: Any, end: Any, progress: float) -> Any:
    return start + (end - start) * progress


@kernel
def _sample(logits: np.ndarray, masks: np.ndarray, dice: np.ndarray, actions: np.ndarray, chances: np.ndarray) -> bool:
    is_finite = True
    for row in range(len(logits)):
        highest, total = np.float32(-np.inf), np.float32(0)
        for action in range(logits.shape[1]):
            highest = max(highest, logits[row, action]) if masks[row, action] else highest
        for action in range(logits.shape[1]):
            chances[row, action] = np.exp(logits[row, action] - highest) if masks[row, action] else 0
            total += chances[row, action]
        remaining, is_finite = dice[row], is_finite and bool(total >= 1)
        for action in range(logits.shape[1]):
            chances[row, action] /= total
            if chances[row, action] > 0 and remaining >= 0:
                actions[row], remaining = action, remaining - chances[row, action]
    return is_finite


def sample_actions(logits: np.ndarray, masks: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A legal action for each row, and every action's chance."""
    actions, chances = np.empty(len(logits), np.int64), np.empty_like(logits)
    if not _sample(logits, masks, random.random(len(logits)), actions, chances):
        raise DivergedError("the policy's output is NaN")
    return actions, chances


class Learner:
    """An algorithm that the trainer drives a rollout at a time.

    It stands in for SB3's `learn`, `save` and `load`, which restart schedules, reseed global generators and
    write pickles.
    """

    policy: Any  # a torch module with an `optimizer`
    tables: Any  # where it plays: with `num_envs`, `reset`, `summary`, `state` and `restore`
    config: Any

    def set_up(self, workshop: Workshop) -> None:
        self.plan, self.random, self.team = workshop.network, workshop.random, workshop.team
        self.device: Any = torch.device(self.plan.device)
        self.num_timesteps, self._logger = 0, Logger(None, [])
        self.callback: BaseCallback | None = None
        self.is_asked_to_stop = False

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
        self.improve(progress)
        self.policy.eval()

    def collect(self, progress: float) -> None:
        raise NotImplementedError

    def improve(self, progress: float) -> None:
        raise NotImplementedError

    def weights(self) -> Tensors:
        """The policy, as a checkpoint holds it."""
        raise NotImplementedError

    def start_from(self, weights: Tensors) -> None:
        raise NotImplementedError

    def start_critic_from(self, critic: Critic) -> None:
        raise NotImplementedError

    def critic(self) -> Critic | None:
        return None

    def memory_note(self) -> str:
        raise NotImplementedError

    def count_step(self, **variables: Any) -> None:
        """After each step of the tables. A callback that returns False stops the run when the rollout is over."""
        self.num_timesteps += self.tables.num_envs * self.team.size
        if self.callback and not self.is_asked_to_stop:
            self.callback.update_locals(variables | {"infos": [{}] * self.tables.num_envs})
            self.is_asked_to_stop = not self.callback.on_step()

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, device=self.device)

    def state(self) -> Tensors:
        tensors = {f"policy/{name}": value for name, value in self.policy.state_dict().items()}
        for index, moments in self.policy.optimizer.state_dict()["state"].items():
            tensors |= {f"optimiser/{index}/{name}": value for name, value in moments.items()}
        return {name: value.numpy(force=True) for name, value in tensors.items()}

    def restore(self, tensors: Tensors) -> None:
        self.policy.load_state_dict({name: torch.tensor(array) for name, array in under("policy", tensors).items()})
        state = self.policy.optimizer.state_dict()
        for key, array in under("optimiser", tensors).items():
            index, name = key.split("/")
            state["state"].setdefault(int(index), {})[name] = torch.tensor(array)
        self.policy.optimizer.load_state_dict(state)

    @property
    def logger(self) -> Logger:
        return self._logger

    def get_env(self) -> Any:
        return self.tables

    def get_vec_normalize_env(self) -> None:
        """Observations and rewards are never normalised."""

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        """The policy's actions for one observation or many. Without `action_masks` they may be illegal."""
        rows = np.array(observation, np.float32, ndmin=2)[:, : self.plan.inputs].copy()
        masks = np.ones((len(rows), self.plan.actions)) if action_masks is None else action_masks
        masks = np.array(masks, np.int8, ndmin=2)
        agent = self.plan.checkpoint(self.config.algorithm, self.weights()).agent("the learner")
        scores = agent.scores(rows, masks)
        if not (deterministic or agent.gives_values):
            # Not the run's generator, so the run is the same.
            scores += np.random.default_rng().gumbel(size=scores.shape)
        return scores.argmax(1).reshape(np.shape(observation)[:-1]), state

    def save(self, path: Any, *_options: Any, **_more: Any) -> None:
        """Write the policy as a checkpoint, whatever the name ends in."""
        file = Path(os.fspath(path))
        self.config.checkpoint(self.weights(), self.num_timesteps).save(file if file.suffix else f"{file}.safetensors")
