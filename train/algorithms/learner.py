"""What the trainer needs from an algorithm."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import Logger

from ...agents.neural.network import Layer
from ...common.tensor_file import Tensors, under
from ..config.plans import NetworkPlan
from ..config.schema import EpisodicConfig
from ..experience.vec_env import TablesVecEnv


class DivergedError(ArithmeticError):
    """The loss or the weights are no longer finite."""


def between(start: float, end: float, progress: float) -> float:
    return start + (end - start) * progress


class Learner:
    """An algorithm that the trainer drives a rollout at a time. It draws only from the trainer's `random`."""

    policy: Any  # a torch module with an `optimizer`
    tables: Any  # where it plays: with `reset`, `summary`, `state` and `restore`
    logger: Any
    num_timesteps: int

    def iterate(self, progress: float) -> None:
        """Play one rollout and learn from it. `progress` runs from 0 to 1 over the run."""
        raise NotImplementedError

    def layers(self) -> list[Layer]:
        """The policy, as a checkpoint holds it."""
        raise NotImplementedError

    def start_from(self, layers: list[Layer]) -> None:
        raise NotImplementedError

    def memory_note(self) -> str:
        raise NotImplementedError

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


class SB3Learner(Learner):
    """A mix-in for an SB3 algorithm.

    SB3's own `learn`, `save` and `load` are left unused: they restart schedules, reseed global
    generators and write pickles.
    """

    def set_up(
        self, config: EpisodicConfig, plan: NetworkPlan, env: TablesVecEnv, random: np.random.Generator
    ) -> dict[str, Any]:
        """Keep the tables and the generator, and return the arguments that PPO and DQN both pass to SB3."""
        self.tables, self.random = env, random
        self.set_logger(Logger(None, []))  # type: ignore[attr-defined]
        first_weights = torch.Generator().manual_seed(int(random.integers(2**63)))
        return {
            "env": env,
            "learning_rate": lambda left: between(config.learning_rate, config.final_learning_rate, 1 - left),
            "batch_size": config.batch_size,
            "gamma": config.gamma,
            "max_grad_norm": config.max_grad_norm,
            "device": config.device,
            "policy_kwargs": {"plan": plan, "random": first_weights},
        }
