"""Policy iteration on paired playouts, with no critic.

The loss is logistic, weighted by what was at stake. At its minimum two actions' outputs differ by the
logarithm of what one gains over the other when it does better, divided by what it loses when it does worse.
So the better action scores higher, and an obvious choice needs no exact figure.
"""

import numpy as np
import torch
from stable_baselines3.common.logger import Logger
from torch.nn import functional

from ....agents.neural.network import Layer, NetworkAgent
from ....common.machine import format_bytes, require_memory
from ....envs.game.state import TABLE
from ...config.plans import NetworkPlan
from ...experience.branching import BranchingTables, Comparisons
from ...networks.mlp import MLP
from ..learner import Learner, between
from .schema import PlayoutConfig

CHECKPOINT_TEMPERATURE = 0.2  # a checkpoint holds logits, as one from PPO does


def _with_head_scaled(layers: list[Layer], factor: float) -> list[Layer]:
    weight, bias = layers[-1]
    return [*layers[:-1], (weight * factor, bias * factor)]


class _Policy(MLP):
    def __init__(self, plan: NetworkPlan, random: np.random.Generator) -> None:
        sizes = [plan.inputs, *plan.hidden, plan.actions]
        first_weights = torch.Generator().manual_seed(int(random.integers(2**63)))
        super().__init__(sizes, 0.01, getattr(torch, plan.precision), first_weights)
        self.to(plan.device)
        self.optimizer = torch.optim.Adam(self.parameters(), fused=plan.device != "mps")


class PlayoutLearner(Learner):
    policy: _Policy

    def __init__(
        self, config: PlayoutConfig, plan: NetworkPlan, tables: BranchingTables, random: np.random.Generator
    ) -> None:
        self.config, self.tables, self.random = config, tables, random
        # Each comparison holds a few copies of its table and its observation; a round may make a hundred.
        self._rollout_bytes = config.steps_per_rollout * 100 * 3 * (TABLE.itemsize + 4 * plan.inputs)
        require_memory(self._rollout_bytes, "a rollout", "lower tables or rollout_steps")
        self.policy, self.logger, self.num_timesteps = _Policy(plan, random), Logger(None, []), 0

    def memory_note(self) -> str:
        return f"each rollout of {self.config.steps_per_rollout:,} rounds may take {format_bytes(self._rollout_bytes)}"

    def layers(self) -> list[Layer]:
        return _with_head_scaled(self.policy.layers(), 1 / CHECKPOINT_TEMPERATURE)

    def start_from(self, layers: list[Layer]) -> None:
        self.policy.load_layers(_with_head_scaled(layers, CHECKPOINT_TEMPERATURE))

    def iterate(self, progress: float) -> None:
        config = self.config
        temperature = between(config.temperature, config.final_temperature, progress)
        learning_rate = between(config.learning_rate, config.final_learning_rate, progress)
        layers = _with_head_scaled(self.policy.layers(), 1 / temperature)
        player = NetworkAgent(layers, self.tables.encoding, sample=True)
        rounds = [self.tables.compare(player, temperature, self.random) for _ in range(config.rollout_steps)]
        comparisons = Comparisons(*map(np.concatenate, zip(*rounds, strict=True)))
        self.num_timesteps += config.steps_per_rollout
        self.logger.record("train/temperature", temperature)
        self.logger.record("train/learning_rate", learning_rate)
        self.logger.record("train/comparisons_per_round", len(comparisons.gains) / config.steps_per_rollout)
        if len(comparisons.gains):
            self.logger.record("train/loss", self._fit(comparisons, learning_rate))

    def _fit(self, comparisons: Comparisons, learning_rate: float) -> float:
        config, policy, losses = self.config, self.policy, []
        policy.optimizer.param_groups[0]["lr"] = learning_rate
        columns = [torch.as_tensor(column, device=config.device) for column in comparisons]
        for _ in range(config.n_epochs):
            order = torch.as_tensor(self.random.permutation(len(comparisons.gains)), device=config.device)
            for rows in order.tensor_split(max(len(order) // config.batch_size, 1)):
                observations, played, alternatives, gains = (column.index_select(0, rows) for column in columns)
                scores = policy(observations)
                lead = (scores.gather(1, alternatives[:, None]) - scores.gather(1, played[:, None]))[:, 0]
                loss = (gains.abs() * functional.softplus(-gains.sign() * lead)).mean()
                policy.optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(policy.parameters(), config.max_grad_norm)
                policy.optimizer.step()
                losses.append(loss.detach())
        return torch.stack(losses).mean().item()
