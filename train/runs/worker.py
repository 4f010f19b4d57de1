"""One worker of a run: a learner with its stream and its league."""

import functools
import math
from typing import Any

import numpy as np
import torch

from ...agents.base import Agent
from ...agents.neural.critic import Critic
from ...common.errors import InputError
from ...common.generators import seeded_generators
from ...common.machine import require_memory
from ...common.tensor_file import Tensors, prefixed, under
from ...envs.game.rng import root_seed
from ..algorithms.base import DivergedError, LearnerContext
from ..algorithms.contract import build_learner
from ..algorithms.optimiser import Optimiser
from ..config.plans import network_plan, table_plan
from ..config.schema import TrainConfig
from ..experience.league import League
from ..process_group import ProcessGroup
from .folder import RunFolder

State = tuple[dict[str, Any], Tensors]  # a JSON header with the steps and the generator's state, and the tensors


class Worker:
    """Building one checks that the run fits the machine, and writes nothing."""

    def __init__(self, config: TrainConfig, folder: RunFolder, group: ProcessGroup) -> None:
        self.config = config
        self._group = group
        self._has_learnt = False
        self._network = network_plan(config)
        needed = config.tables * (12 * self._network.inputs + 1000)
        require_memory(needed, f"playing {config.tables:,} tables", "lower tables")

        seed = int(root_seed(config.seed, "training"))
        self.random = np.random.default_rng([seed, group.rank] if group.rank else seed)
        self.load_agent = functools.partial(folder.load_agent, specs=config.agent_specs)
        self.league = League(config.opponents, self.load_agent, self._as_opponent, config.max_snapshots, self.random)
        tables = table_plan(config, group.rank)
        context = LearnerContext(self._network, tables, self.league, group, self.random, self.load_agent)
        with seeded_generators(seed % 2**63):
            self.learner = build_learner(config, context)
        self.stream = self.learner.stream
        group.average_gradients_of(self._trained_parameters())
        self._set_training(False)

    def _parts(self, kind: type) -> list[Any]:
        """Return the learner's attributes of this kind, and those that its `__init__` put into lists and dicts."""
        parts = *vars(self.learner).values(), *self.learner.initial_objects.values()
        return list({id(part): part for part in parts if isinstance(part, kind)}.values())

    def _trained_parameters(self) -> list[torch.Tensor]:
        parameters = []
        for optimiser in self._parts(torch.optim.Optimizer):
            for group in optimiser.param_groups:
                parameters += [parameter for parameter in group["params"] if parameter.requires_grad]
        return list(dict.fromkeys(parameters))

    def _set_training(self, is_training: bool) -> None:
        for module in self._parts(torch.nn.Module):
            module.train(is_training)

    @property
    def steps(self) -> int:
        """The steps played so far, by all the workers."""
        return self.learner.num_timesteps

    def _as_opponent(self, weights: Tensors) -> Agent:
        gives_values = self.config.gives_values
        checkpoint = self._network.checkpoint(self.config.algorithm_name, weights, gives_values)
        return checkpoint.agent("self", sample=not gives_values)

    def start(self, weights: Tensors | None = None, critic: Critic | None = None) -> None:
        """Begin the run, from any given weights. Every worker takes the leader's."""
        if weights:
            self.learner.start_from(weights)
        if critic:
            self.learner.start_critic_from(critic)
        networks = self._parts(torch.nn.Module)
        leaders = self._group.broadcast([network.state_dict() for network in networks])
        for network, state in zip(networks, leaders, strict=True):
            network.load_state_dict(state)
        self.league.set_current(self.learner.weights())
        self.league.add_snapshot()
        self.learner.reset()

    def _iterate(self, progress: float) -> None:
        learner = self.learner
        callback = learner.callback
        steps_before = self.steps
        for optimiser in self._parts(Optimiser):
            learner.logger.record("train/learning_rate", optimiser.schedule(progress))
        if callback:
            callback.on_rollout_start()
        with torch.no_grad():
            rollout = learner.collect(progress)
        if self.steps - steps_before != self.config.steps_per_rollout:
            raise InputError(f"{type(learner).__name__}.collect must call count_step once for each of rollout_steps")
        if callback:
            callback.on_rollout_end()
        self._set_training(True)
        learner.update(rollout, progress)
        self._set_training(False)

    def learn(self) -> Tensors:
        """Play one rollout and learn from it. Returns the new weights, or raises `DivergedError`."""
        # A user's network or reward may draw from the global generators, as dropout does.
        # They are seeded from the step, so a resumed run needs no state of theirs.
        seed = hash((self.config.seed, self.steps, self._group.rank)) % 2**63
        with seeded_generators(seed):
            if self.config.device == "mps":
                torch.mps.manual_seed(seed)
            self._iterate(self.steps / self.config.total_steps)
        if not self._has_learnt:
            self.learner.state()  # so that what cannot be saved is refused now, and not at the next save
            self._has_learnt = True
        weights = self.learner.weights()
        loss = self.learner.logger.name_to_value.get("train/loss", 0.0)
        if not math.isfinite(loss) or not all(np.isfinite(array).all() for array in weights.values()):
            raise DivergedError("the loss is NaN or infinite")
        self.league.set_current(weights)
        self.league.decay()
        if self.config.is_due(self.config.snapshot_every, self.steps):
            self.league.add_snapshot()
        return weights

    def state(self) -> State:
        """Return all that this worker needs to go on exactly."""
        tensors = prefixed("learner", self.learner.state())
        tensors |= prefixed("env", self.stream.state())
        tensors |= prefixed("league", self.league.state())
        return {"steps": self.steps, "random": self.random.bit_generator.state}, tensors

    def restore(self, state: State) -> None:
        """Go on from a `state`."""
        header, tensors = state
        self.learner.num_timesteps = header["steps"]
        self.random.bit_generator.state = header["random"]
        self.learner.restore(under("learner", tensors))
        self.league.set_current(self.learner.weights())
        self.league.restore(under("league", tensors))
        self.stream.restore(under("env", tensors))
