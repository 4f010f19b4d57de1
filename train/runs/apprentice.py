"""What every worker of a run holds: a learner at its tables, and its league."""

import functools
import math
from typing import Any

import numpy as np
import torch

from ...agents.base import Agent
from ...agents.neural.critic import Critic
from ...common.generators import borrowed_generators
from ...common.machine import require_memory
from ...common.tensor_file import Tensors, prefixed, under
from ...envs.game.rng import root_seed
from ..algorithms.learner import DivergedError
from ..config.plans import Workshop
from ..config.schema import TrainConfig
from ..experience.league import League
from ..team import Team
from .folder import RunFolder

State = tuple[dict[str, Any], Tensors]  # the generator's, and all else


class Apprentice:
    """Building one checks that the run fits the machine, and writes nothing."""

    def __init__(self, config: TrainConfig, folder: RunFolder, team: Team) -> None:
        self.config, self._network = config, config.network_plan()
        needed = config.tables * (12 * self._network.inputs + 1000)
        require_memory(needed, f"playing {config.tables:,} tables", "lower tables")
        seed = int(root_seed(config.seed, "training"))
        self.random = np.random.default_rng([seed, team.rank] if team.rank else seed)
        self.load_agent = functools.partial(folder.load_agent, specs=config.agent_specs)
        self.league = League(config.opponents, self.load_agent, self._as_opponent, config.max_snapshots, self.random)
        plans = self._network, config.optimiser_plan(), config.table_plan(team.rank)
        self.learner = config.learner(Workshop(*plans, self.league, team, self.random))
        self.learner.policy.eval()
        self.env, self._team = self.learner.tables, team

    @property
    def steps(self) -> int:
        return self.learner.num_timesteps

    def _as_opponent(self, weights: Tensors) -> Agent:
        return self._network.checkpoint(self.config.algorithm, weights).agent(
            "self", sample=not self.config.gives_values
        )

    def is_due(self, interval: int) -> bool:
        return self.steps // interval > (self.steps - self.config.steps_per_rollout) // interval

    def start(self, weights: Tensors | None = None, critic: Critic | None = None) -> None:
        """Every worker takes the leader's first weights."""
        if weights:
            self.learner.start_from(weights)
        if critic:
            self.learner.start_critic_from(critic)
        own = {name: value.numpy(force=True) for name, value in self.learner.policy.state_dict().items()}
        self.learner.policy.load_state_dict({name: torch.tensor(array) for name, array in self._team.tell(own).items()})
        self.league.set_current(self.learner.weights())
        self.league.add_snapshot()
        self.env.reset()

    def learn(self) -> Tensors:
        """One rollout and its updates. Returns the new weights."""
        # A user's network or reward may draw from the global generators, as dropout does.
        with borrowed_generators(hash((self.config.seed, self.steps, self._team.rank)) % 2**63):
            self.learner.iterate(self.steps / self.config.total_steps)
        weights, loss = self.learner.weights(), self.learner.logger.name_to_value.get("train/loss", 0.0)
        if not math.isfinite(loss) or not all(np.isfinite(array).all() for array in weights.values()):
            raise DivergedError("the loss is NaN or infinite")
        self.league.set_current(weights)
        self.league.fade()
        if self.is_due(self.config.snapshot_every):
            self.league.add_snapshot()
        return weights

    def state(self) -> State:
        tensors: Tensors = {}
        for name in ("learner", "env", "league"):
            tensors |= prefixed(name, getattr(self, name).state())
        return {"steps": self.steps, "random": self.random.bit_generator.state}, tensors

    def restore(self, state: State) -> None:
        header, tensors = state
        self.learner.restore(under("learner", tensors))
        self.league.set_current(self.learner.weights())
        self.league.restore(under("league", tensors))
        self.env.restore(under("env", tensors))
        self.learner.num_timesteps, self.random.bit_generator.state = header["steps"], header["random"]
