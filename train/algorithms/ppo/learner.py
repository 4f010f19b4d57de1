"""sb3-contrib's MaskablePPO. The update is SB3's; the data path is batched."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from torch import nn

from ....common.machine import format_bytes, require_memory
from ....common.tensor_file import Tensors
from ...config.plans import Workshop
from ...networks.mlp import ILLEGAL, MLP
from ...networks.optimiser import Optimiser
from ...networks.policies import policy_network, weight_generator
from ..learner import Learner, between
from .schema import PPOConfig

_NEVER = -60.0  # a logarithm; `exp` is slow on those that underflow


class ActorCritic(nn.Module):
    """Without the distribution objects that cost SB3 more than these networks do.

    Observations come as a pair: the actor's inputs and the critic's.
    """

    def __init__(self, workshop: Workshop, build_critic: Callable[[torch.Generator], MLP]) -> None:
        super().__init__()
        random = weight_generator(workshop.random)
        self.actor, self.critic = policy_network(workshop.network, random), build_critic(random)
        self.to(workshop.network.device)
        matrices = self.actor.hidden_matrices() + self.critic.hidden_matrices()
        self.optimizer = Optimiser(self.parameters(), matrices, workshop.optimiser, workshop.team, eps=1e-5)

    def set_training_mode(self, mode: bool) -> None:
        self.train(mode)

    def log_probabilities(self, observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        """As `[actions, rows]`: torch vectorises along the last axis, and there are few actions."""
        return torch.where(masks, self.actor(observations), ILLEGAL).T.contiguous().log_softmax(0)

    def evaluate_actions(self, obs: Any, actions: torch.Tensor, action_masks: Any = None) -> Any:
        observations, critics_inputs, in_use = obs
        log_probabilities, values = self.log_probabilities(observations, action_masks), self.critic(critics_inputs)
        entropy = -(log_probabilities.clamp(min=_NEVER).exp() * log_probabilities * action_masks.T).sum(0)
        return values if in_use is None else values * in_use, log_probabilities.gather(0, actions[None])[0], entropy


class Rollouts:
    """Filled in place. The actor reads the first columns of `inputs`, and the critic those from `critic_start`."""

    def __init__(self, shape: tuple[int, int], width: int, places: int, critic_start: int, workshop: Workshop) -> None:
        plan, self._random = workshop.network, workshop.random
        self._actor_end, self._critic_start = plan.inputs, critic_start
        dtype = getattr(torch, plan.precision)
        self.bytes = shape[0] * shape[1] * (width * dtype.itemsize + 100)
        require_memory(self.bytes * workshop.team.size, "a rollout", "lower tables or rollout_steps")
        self.inputs = torch.empty(*shape, width, dtype=dtype, device=plan.device)
        self.masks = torch.empty(*shape, plan.actions, dtype=torch.bool, device=plan.device)
        self.actions, self.in_use = np.zeros(shape, np.int64), np.ones((*shape, places), bool)
        self.log_probs, self.advantages = np.zeros((2, *shape), np.float32)
        self.values, self.returns = np.zeros((2, *shape, places), np.float32)

    def split(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return inputs[:, : self._actor_end], inputs[:, self._critic_start :]

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        device, has_gaps = self.inputs.device, not self.in_use.all()
        numbers = self.actions, self.log_probs, self.advantages, self.returns, self.in_use
        columns = [
            each.flatten(0, 1)
            for each in (self.inputs, self.masks, *(torch.as_tensor(array, device=device) for array in numbers))
        ]
        order = torch.as_tensor(self._random.permutation(self.actions.size), device=device)
        # Near-equal parts, since a last part of one step could not be normalised.
        for rows in order.tensor_split(max(len(order) // batch_size, 1)):
            inputs, masks, actions, log_probs, advantages, returns, in_use = (
                each.index_select(0, rows) for each in columns
            )
            observations: Any = (*self.split(inputs), in_use if has_gaps else None)
            # The old values serve only to clip the new ones, which is off.
            yield MaskableRolloutBufferSamples(
                observations, actions, returns, log_probs, advantages, returns.flatten(), masks
            )


class PPOLearner(Learner, MaskablePPO):  # type: ignore[misc]
    policy: Any
    rollout_buffer: Any

    def __init__(
        self, config: PPOConfig, workshop: Workshop, tables: Any, policy: ActorCritic, rollouts: Rollouts
    ) -> None:
        options = {
            name: getattr(config, name)
            for name in ("batch_size", "n_epochs", "gamma", "gae_lambda", "vf_coef", "max_grad_norm")
        }
        MaskablePPO.__init__(
            self,
            "MlpPolicy",
            None,  # type: ignore[arg-type]
            n_steps=config.rollout_steps,
            device=config.device,
            _init_setup_model=False,
            **options,
        )
        self.set_up(workshop)
        self.config, self.tables, self.policy, self.rollout_buffer = config, tables, policy, rollouts
        self.action_space, self.n_envs = spaces.Discrete(workshop.network.actions), config.tables
        self.clip_range, self.lr_schedule = (
            lambda _: config.clip_range,
            lambda left: policy.optimizer.schedule(1 - left),
        )

    def memory_note(self) -> str:
        return (
            f"each rollout of {self.config.steps_per_rollout:,} steps takes {format_bytes(self.rollout_buffer.bytes)}"
        )

    def weights(self) -> Tensors:
        return self.policy.actor.tensors()

    def start_from(self, weights: Tensors) -> None:
        self.policy.actor.load_tensors(weights)

    def improve(self, progress: float) -> None:
        self._current_progress_remaining = 1 - progress
        self.ent_coef = between(self.config.ent_coef, self.config.final_ent_coef, progress)
        self.logger.record("train/ent_coef", self.ent_coef)
        self.train()
