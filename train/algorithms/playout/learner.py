"""Policy iteration on paired playouts, with no critic.

The loss is logistic, weighted by what was at stake. At its minimum two actions' outputs differ by the
logarithm of what one gains over the other when it does better, divided by what it loses when it does worse.
So the better action scores higher, and an obvious choice needs no exact figure.
"""

import numpy as np
import torch
from torch.nn import functional

from ....agents.neural.network import Layer, NetworkAgent, layers_from_tensors, layers_to_tensors
from ....common.machine import format_bytes, require_memory
from ....common.tensor_file import Tensors
from ....envs.game.state import TABLE
from ...config.plans import Workshop
from ...experience.branching import BranchingTables, Comparisons
from ...networks.optimiser import Optimiser
from ...networks.policies import policy_network, weight_generator
from ..learner import Learner, between
from .schema import PlayoutConfig

CHECKPOINT_TEMPERATURE = 0.2  # a checkpoint holds logits, as one from PPO does


def _with_head_scaled(layers: list[Layer], factor: float) -> list[Layer]:
    weight, bias = layers[-1]
    return [*layers[:-1], (weight * factor, bias * factor)]


class PlayoutLearner(Learner):
    def __init__(self, config: PlayoutConfig, workshop: Workshop) -> None:
        self.set_up(workshop)
        self.config, self.tables = config, BranchingTables(workshop.tables, workshop.league, config.compare_within)
        # Each comparison holds a few copies of its table and its observation; a round may make a hundred.
        self._rollout_bytes = config.steps_per_rollout * 100 * 3 * (TABLE.itemsize + 4 * self.plan.inputs)
        require_memory(self._rollout_bytes, "a rollout", "lower tables or rollout_steps")
        self.policy = policy = policy_network(self.plan, weight_generator(self.random)).to(self.device)
        self.policy.optimizer = Optimiser(policy.parameters(), policy.hidden_matrices(), workshop.optimiser, self.team)

    def memory_note(self) -> str:
        return f"each rollout of {self.config.steps_per_rollout:,} rounds may take {format_bytes(self._rollout_bytes)}"

    def weights(self) -> Tensors:
        return layers_to_tensors(_with_head_scaled(self.policy.layers(), 1 / CHECKPOINT_TEMPERATURE))

    def start_from(self, weights: Tensors) -> None:
        self.policy.load_layers(_with_head_scaled(layers_from_tensors(weights), CHECKPOINT_TEMPERATURE))

    def collect(self, progress: float) -> None:
        config, rounds = self.config, []
        temperature = between(config.temperature, config.final_temperature, progress)
        player = NetworkAgent(
            _with_head_scaled(self.policy.layers(), 1 / temperature), self.tables.encoding, sample=True
        )
        for _ in range(config.rollout_steps):
            rounds.append(self.tables.compare(player, temperature, self.random))
            self.count_step(dones=np.ones(config.tables, bool))
        self._comparisons = Comparisons(*map(np.concatenate, zip(*rounds, strict=True)))
        self.logger.record("train/temperature", temperature)

    def improve(self, progress: float) -> None:
        count = len(self._comparisons.gains)
        self.logger.record("train/learning_rate", self.policy.optimizer.schedule(progress))
        self.logger.record("train/comparisons_per_round", count / self.config.steps_per_rollout)
        if count:
            self.logger.record("train/loss", self._fit(self._comparisons))

    def _fit(self, comparisons: Comparisons) -> float:
        config, policy, losses = self.config, self.policy, []
        columns = [torch.as_tensor(column, device=config.device) for column in comparisons]
        for _ in range(config.n_epochs):
            order = torch.as_tensor(self.random.permutation(len(comparisons.gains)), device=config.device)
            for rows in order.tensor_split(max(len(order) // config.batch_size, 1)):
                observations, played, alternatives, gains = (column.index_select(0, rows) for column in columns)
                scores = policy(observations)
                lead = (scores.gather(1, alternatives[:, None]) - scores.gather(1, played[:, None]))[:, 0]
                loss = (gains.abs() * functional.softplus(-gains.sign() * lead)).mean()
                policy.optimizer.descend(loss, config.max_grad_norm)
                losses.append(loss.detach())
        return torch.stack(losses).mean().item()
