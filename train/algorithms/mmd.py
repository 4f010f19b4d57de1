"""Magnetic mirror descent (Sokota and others, arXiv 2206.05825), in which every seat learns.

It is a policy gradient with two pulls on the policy π: toward a *magnet* policy m, and toward the policy π_old that
played the rollout. With the advantage A of the action played, in units of the reward, it minimises

    -A · π(a|s) / π_old(a|s)  +  magnet_coef · KL(π ‖ m)  +  kl_coef · KL(π ‖ π_old)  +  vf_coef · (V - return)²

The magnet is uniform, or with `magnet_steps` a slow average of the policy. Plain self-play circles round an
equilibrium. The pull to the magnet damps that, and the policy itself converges, to an equilibrium that is softened by
`magnet_coef`. So the weight is annealed. The ratio is clipped as in PPO, as in arXiv 2511.07312.

With `exploration`, some moves are played at random, so that the policy also learns in positions that only an exploiter
would steer into. Importance weights correct for those moves, and cut the returns' traces as in V-trace (arXiv
1802.01561).
"""

import copy

import numpy as np
import torch

from ...envs.game.state import NOBODY
from ..config.algorithms import MMDConfig
from ..experience.rollout import Rollout
from ..experience.stream import Observation
from .base import Algorithm, LearnerContext, interpolate


class MMD(Algorithm):
    """Magnetic mirror descent, with a critic that sees all hands."""

    Config = MMDConfig
    config: MMDConfig

    def __init__(self, config: MMDConfig, context: LearnerContext) -> None:
        super().__init__(config, context)
        self.policy, self.value_network = self.policy_network(), self.critic_network()
        self.magnet = copy.deepcopy(self.policy) if config.magnet_steps else None
        self.optimiser = self.optimiser_for(self.policy, self.value_network)

    def start_from(self, weights: dict[str, np.ndarray]) -> None:
        for network in filter(None, (self.policy, self.magnet)):
            network.load_tensors(weights)

    def behaviour(self, seen: Observation, progress: float) -> np.ndarray:
        """Mix the policy with the uniform one."""
        uniform = seen.masks / seen.masks.sum(1, keepdims=True, dtype=np.float32)
        return interpolate(super().behaviour(seen, progress), uniform, self.config.exploration)

    def update(self, rollout: Rollout, progress: float) -> None:
        """Take `n_epochs` passes of gradient steps over the rollout, then move the magnet."""
        config, losses = self.config, []
        magnet_coef = config.magnet_coef * (config.final_magnet_coef / config.magnet_coef) ** progress
        columns = self._targets(rollout)
        for _ in range(config.n_epochs):
            for batch in self.minibatches(*columns):
                policy_loss, value_loss, entropy = self._losses(magnet_coef, *batch)
                self.optimiser.descend(policy_loss + config.vf_coef * value_loss, config.max_grad_norm)
                losses.append((policy_loss.item(), value_loss.item(), -entropy.item()))
        if self.magnet and config.magnet_steps:
            for slow, fast in zip(self.magnet.parameters(), self.policy.parameters(), strict=True):
                slow.detach().lerp_(fast.detach(), min(config.steps_per_rollout / config.magnet_steps, 1))
        for name, value in zip(("loss", "value_loss", "entropy_loss"), np.mean(losses, axis=0), strict=True):
            self.logger.record(f"train/{name}", value)
        self.logger.record("train/magnet_coef", magnet_coef)

    @torch.no_grad()
    def _targets(self, rollout: Rollout) -> list[np.ndarray | torch.Tensor]:
        """Return the arguments of `_losses` for the whole rollout."""
        observations, masks = self.tensor(rollout.observations[:-1]), self.tensor(rollout.masks[:-1])
        actions, critic_inputs = self.tensor(rollout.actions)[..., None], self.critic_inputs(rollout)

        def log_policy(network: torch.nn.Module | None) -> torch.Tensor:
            logits = (
                network(observations.flatten(0, 1)).view(masks.shape) if network else torch.zeros_like(masks).float()
            )
            return self.log_softmax(logits, masks)

        old = log_policy(self.policy.eval())
        self.policy.train()
        weights = (old.gather(2, actions).exp() / self.tensor(rollout.probabilities).gather(2, actions))[..., 0]
        values = self.value_network(critic_inputs).numpy(force=True)
        traces = self.config.gae_lambda * weights.clamp(max=1).numpy(force=True)
        returns = rollout.returns(values, self.config.gamma, traces)
        advantages, in_use = (returns - values[:-1])[..., 0], rollout.value_seats[:-1] != NOBODY
        for_policy = [observations, masks, actions, old, log_policy(self.magnet), advantages]
        return [*for_policy, weights, critic_inputs[:-1], returns, in_use]

    def _losses(self, magnet_coef: float, *batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        observations, masks, actions, old, magnet, advantages, weights, critic_inputs, returns, in_use = batch
        config, new = self.config, self.log_softmax(self.policy(observations), masks)
        ratio, probabilities = (new - old).gather(1, actions)[:, 0].exp(), new.exp()
        clipped = ratio.clamp(1 - config.clip_range, 1 + config.clip_range)
        gain = weights * torch.minimum(ratio * advantages, clipped * advantages)
        pulls = (probabilities * (magnet_coef * (new - magnet) + config.kl_coef * (new - old))).sum(1)
        value_loss = weights[:, None] * in_use * (self.value_network(critic_inputs) - returns).square()
        return (pulls - gain).mean(), value_loss.mean(), -(probabilities * new).sum(1).mean().detach()
