"""The config keys that every algorithm has. The reference in the docs is generated from them."""

import dataclasses
import itertools
import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, ValidationInfo, field_serializer, field_validator, model_validator

from ...agents.neural.architectures import MLP, SEQUENCE_NETWORKS, kind_of
from ...agents.neural.checkpoint import Checkpoint
from ...common.errors import InputError, brief
from ...common.plugins import split_class_spec
from ...common.settings import SettingError, Settings, at_key
from ...common.tensor_file import Tensors
from ...common.values import choose, whole_number
from ...common.yaml_file import parse_yaml
from ...envs.encodings import load_encoding
from ...envs.game.random_rules import random_rules
from ...envs.game.rules import Rules, load_rules
from ...envs.game.state import check_players
from ...envs.tree.size import tree_size
from ..experience.league import PAST, SELF
from ..experience.plans import TablePlan
from ..networks.plans import NetworkPlan, OptimiserPlan
from ..registry import ALGORITHMS, find_algorithm, is_users, learner_class
from .key_synonyms import intended_key

DRAFT = "draft"  # as a context of validation: keys that conflict are let through
_MOST_STEPS, _MOST_LAYERS, _MOST_WEIGHTS = 10**13, 16, 100_000_000

Steps = Annotated[int, Field(ge=1, le=_MOST_STEPS)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1000)]


def _each(value: Any, convert: Any) -> tuple[Any, ...]:
    """Convert one value or each of a list, such that an error points at its entry."""
    items = value if isinstance(value, list | tuple) else [value]
    if not items:
        raise InputError("must not be empty")
    converted = []
    for index, item in enumerate(items):
        with at_key(*[index] * (items is value)):
            converted.append(convert(item))
    return tuple(converted)


def _as_int(value: Any) -> Any:
    """Read a whole number that a file holds in quotes, such as `"2"`."""
    return int(value) if isinstance(value, str) and value.isdecimal() else value


def layer_widths(value: Any) -> tuple[int, ...]:
    """Check a list of hidden layers' widths against the limits, and return it as a tuple."""
    widths = _each(value, lambda width: whole_number("a layer's width", _as_int(width), 1, 8192))
    weights = sum(map(math.prod, itertools.pairwise(widths)))
    if len(widths) > _MOST_LAYERS or weights > _MOST_WEIGHTS:
        raise InputError(f"the limit is {_MOST_LAYERS} layers, with {_MOST_WEIGHTS:,} weights between them")
    return widths


def _spec(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"expected an agent's name or path, not {brief(value)}")
    return value.strip()


class TrainConfig(Settings):
    """The keys that every algorithm has. `load_config` builds one, and docs/training.md lists the keys.

    A step is one decision of the learner's, or with `playout` one round.
    """

    may_have_workers: ClassVar[bool] = True
    gives_values: ClassVar[bool] = False  # whether its networks give action values rather than logits
    keeps_events: ClassVar[bool] = True  # whether its tables keep the events that views need

    algorithm: str = Field("ppo", description="`ppo`, `dqn`, `mmd`, `playout`, `lookahead` or `FILE.py:Class`.")
    seed: int = Field(0, ge=0, description="Fixes the first weights, the deals and the exploration.")
    total_steps: Steps = Field(10_000_000, description="Steps to train for, rounded up to whole rollouts.")
    players: tuple[int, ...] = Field((2,), description="The table size, or a list to mix. Repeats add weight.")
    rules: tuple[Rules, ...] = Field(
        (load_rules(),),
        description="A preset, a mapping or a file, or a list of them; each meets each table size.",
    )
    random_rules: Share = Field(0.0, description="The share of tables that each play a random legal rule set instead.")
    encoding: str = Field(
        "compact", description="An encoding's name or `FILE.py:Class`. For `gru` and `attention`: `sequence`."
    )
    network: str = Field(MLP, description="`mlp`, `gru`, `attention` or `FILE.py:Class`.")
    share_exponent: float = Field(
        1.0,
        gt=0,
        le=10,
        description="Raises lives to this power in `share`; 1.7 is close to the chance to win.",
    )
    opponents: dict[str, float] = Field(
        {SELF: 1.0},
        description="An opponent, a list, or weights by opponent: `self`, `past` or any agent spec.",
    )
    snapshot_every: Steps = Field(1_000_000, description="Steps between the snapshots that `past` plays.")
    max_snapshots: int = Field(8, ge=1, le=100, description="Snapshots kept; the most easily beaten makes room.")
    start_from: str | None = Field(None, description="A checkpoint whose policy to start with.")
    tables: int = Field(1024, ge=1, le=1_000_000, description="Tables that each worker plays at once.")
    rollout_steps: int = Field(32, ge=1, le=100_000, description="Steps at each table between updates.")
    net_arch: tuple[int, ...] = Field(
        (128, 128), description="The widths of up to 16 hidden ReLU layers, each at most 8,192."
    )
    batch_size: int = Field(2048, ge=2, le=10_000_000, description="Steps in each gradient step, on each worker.")
    learning_rate: float = Field(2e-3, gt=0, description="Adam's step size at the start.")
    final_learning_rate: Share = Field(0.0, description="Its value at the end; it changes linearly.")
    optimizer: Literal["adam", "muon"] = Field("adam", description="`muon` takes over the hidden layers' matrices.")
    muon_learning_rate: float = Field(
        0.02, gt=0, description="Muon's step at the start; it changes in step with Adam's."
    )
    muon_weight_decay: Share = Field(0.0, description="Each step shrinks Muon's matrices by this times its size.")
    max_grad_norm: float = Field(0.5, gt=0, description="Longer gradients are scaled down to this.")
    average_steps: Steps | None = Field(None, description="Save a moving average of the weights over so many steps.")
    eval_every: Steps | None = Field(
        None, description="Steps between evaluations, each with a checkpoint. null: a twentieth of the run."
    )
    eval_matches: int = Field(
        2000, ge=1, le=10**8, description="Matches against each opponent, shared among the games."
    )
    eval_against: tuple[str, ...] = Field(("random", "guide", "expert"), description="The opponents of the curves.")
    eval_exploitability: bool = Field(False, description="Also draw the exact exploitability, in a small game for two.")
    sample_moves: bool = Field(
        False, description="Its checkpoints draw their moves by default, in the curves too. Otherwise they are greedy."
    )
    save_seconds: float = Field(30, ge=0, description="Seconds between saves, so the most that a crash can cost.")
    device: str = Field("cpu", description="`cpu`, `cuda`, `cuda:N`, `mps`, or `auto` for CUDA where there is one.")
    threads: int | None = Field(
        None,
        ge=1,
        le=1024,
        description="Threads for torch. null: one a core, up to 4, or 1 for small networks and workers.",
    )
    workers: int = Field(1, ge=1, le=1024, description="Processes that train together.")
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        "auto",
        description="For the hidden layers in training. `auto` is `bfloat16` where the hardware has it.",
    )

    def __new__(cls, /, **keys: Any) -> Self:
        """Given an algorithm's own keys, `TrainConfig(...)` builds that algorithm's config."""
        name = keys.get("algorithm", "ppo")
        has_own_keys = str(name).lower() in ALGORITHMS and not keys.keys() <= cls.model_fields.keys()
        if cls is TrainConfig and (has_own_keys or is_users(name)):
            return super().__new__(find_algorithm(name).schema)
        return super().__new__(cls)

    @classmethod
    def unknown_key(cls, key: str) -> str:
        if owners := [name for name, each in ALGORITHMS.items() if key in each.schema.model_fields]:
            own = next((name for name, each in ALGORITHMS.items() if each.schema is cls), "this one")
            return f"applies only to algorithm {' or '.join(owners)}, not to {own}"
        meant = intended_key(key, cls.model_fields)
        return f"unknown key; did you mean '{meant}'?" if meant else "unknown key; docs/training.md lists them all"

    @field_validator("algorithm")
    @classmethod
    def _algorithm(cls, value: str) -> str:
        return value.strip() if is_users(value) else choose("value", value, ALGORITHMS)

    @field_validator("players", mode="plain")
    @classmethod
    def _players(cls, value: Any) -> tuple[int, ...]:
        return _each(value, lambda count: check_players(_as_int(count)))

    @field_validator("rules", mode="plain")
    @classmethod
    def _rules(cls, value: Any) -> tuple[Rules, ...]:
        return _each(value, load_rules)

    @field_validator("net_arch", mode="plain")
    @classmethod
    def _net_arch(cls, value: Any) -> tuple[int, ...]:
        return layer_widths(value)

    @field_validator("network")
    @classmethod
    def _network(cls, value: str) -> str:
        return value.strip() if split_class_spec(value.strip()) else choose("network", value, (MLP, *SEQUENCE_NETWORKS))

    @model_validator(mode="before")
    @classmethod
    def _default_encoding(cls, keys: Any) -> Any:
        has_memory = isinstance(keys, dict) and str(keys.get("network")).strip().lower() in SEQUENCE_NETWORKS
        return {"encoding": "sequence"} | keys if has_memory else keys

    @field_validator("eval_against", mode="plain")
    @classmethod
    def _eval_against(cls, value: Any) -> tuple[str, ...]:
        return _each(value, _spec)

    @field_validator("opponents", mode="plain")
    @classmethod
    def _opponents(cls, value: Any) -> dict[str, float]:
        pairs = value.items() if isinstance(value, Mapping) else ((spec, 1) for spec in _each(value, _spec))
        weights: dict[str, float] = {}
        for spec, written in pairs:
            weight = parse_yaml(written, spec).data if isinstance(written, str) else written
            if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 <= weight < 1e9:
                raise SettingError((spec,), f"a weight must be a number of at least 0, not {brief(weight)}")
            name = _spec(spec).lower() if _spec(spec).lower() in (SELF, PAST) else _spec(spec)
            weights[name] = weights.get(name, 0.0) + weight
        if not any(weights.values()):
            raise InputError("at least one opponent needs a weight above 0")
        return weights

    @field_validator("device")
    @classmethod
    def _device(cls, value: str) -> str:
        kind, colon, index = value.strip().lower().partition(":")
        if kind not in ("auto", "cpu", "cuda", "mps") or (colon and not (kind == "cuda" and index.isdecimal())):
            raise InputError(f"must be cpu, cuda, cuda:N, mps or auto, not {brief(value)}")
        return kind + colon + index

    @field_serializer("rules")
    def _write_rules(self, rules: tuple[Rules, ...]) -> Any:
        return rules[0].to_spec() if len(rules) == 1 else [each.to_spec() for each in rules]

    @field_serializer("net_arch", "eval_against", "opponents")
    def _write_plainly(self, value: Any) -> Any:
        return list(value) if isinstance(value, tuple) else value

    @field_serializer("players")
    def _write_players(self, players: tuple[int, ...]) -> Any:
        return players[0] if len(players) == 1 else list(players)

    @model_validator(mode="after")
    def _refuse_conflicts(self, info: ValidationInfo) -> Self:
        for key, reason in () if info.context == DRAFT else self.conflicts().items():
            raise SettingError((key,), reason)
        return self

    def conflicts(self) -> dict[str, str]:
        """Return the keys whose values cannot go with the others, each with the reason. A checked config has none."""
        found = {}
        for players, rules in self.games:
            try:
                rules.check_players(players)
            except InputError as error:
                found["players"] = str(error)
        try:
            for players, rules in self.games if self.eval_exploitability else ():
                tree_size(rules, players)
        except InputError as error:
            found["eval_exploitability"] = str(error)
        if self.tables < len(self.games):
            found["tables"] = f"must be at least {len(self.games)}, one for each size and rule set"
        if self.workers > 1 and not self.may_have_workers:
            found["workers"] = f"algorithm {self.algorithm_name} runs in one process"
        if self.sample_moves and self.gives_values:
            found["sample_moves"] = (
                f"{self.algorithm_name} gives action values, so it has no probabilities to sample from"
            )
        if self.tables * self.rollout_steps < 2:
            found["rollout_steps"] = "a rollout (tables × rollout_steps) needs at least 2 steps"
        return found

    @property
    def algorithm_name(self) -> str:
        """A shipped algorithm's name, or that of a user's class."""
        return self.algorithm.rpartition(":")[2]

    @property
    def games(self) -> list[tuple[int, Rules]]:
        """Every pair of a table size and a rule set."""
        return [(players, rules) for rules in self.rules for players in self.players]

    @property
    def agent_specs(self) -> list[str]:
        """The opponents in training and in the curves."""
        return list(dict.fromkeys([*self.opponents, *self.eval_against]))

    @property
    def steps_per_rollout(self) -> int:
        """The steps between two updates, over all the workers."""
        return self.tables * self.rollout_steps * self.workers

    @property
    def has_own_network(self) -> bool:
        """Whether the network is a user's class."""
        return self.network not in (MLP, *SEQUENCE_NETWORKS)

    def idle_keys(self) -> dict[str, str]:
        """Return the keys that can have no effect beside the others, each with what it would need."""
        idle = (
            {} if self.opponents.get(PAST) else dict.fromkeys(("snapshot_every", "max_snapshots"), "the opponent past")
        )
        if self.optimizer != "muon":
            idle |= dict.fromkeys(("muon_learning_rate", "muon_weight_decay"), "optimizer: muon")
        return idle | ({"net_arch": "a built-in network"} if self.has_own_network else {})

    def table_plan(self, rank: int = 0) -> TablePlan:
        """Return the tables of the worker with this `rank`, with their random rules drawn."""
        games = self.games
        if self.random_rules:
            random = np.random.default_rng([self.seed, rank])
            listed = itertools.islice(itertools.cycle(games), self.tables)
            games = [
                (size, random_rules(random) if random.random() < self.random_rules else rules) for size, rules in listed
            ]
        return TablePlan(self.tables, games, load_encoding(self.encoding), self.seed, self.share_exponent, rank)

    def network_plan(self) -> NetworkPlan:
        """Return the policy network that the keys ask for."""
        encoding = load_encoding(self.encoding)
        return NetworkPlan(kind_of(self.network), encoding, self.players[0], self.net_arch, self.precision, self.device)

    def checkpoint(self, weights: Tensors, steps: int) -> Checkpoint:
        """Return a checkpoint of this run with these `weights`, trained for so many `steps`."""
        bare = self.network_plan().checkpoint(self.algorithm_name, weights, self.gives_values)
        rules = [each.model_dump() for each in self.rules]
        return dataclasses.replace(
            bare, steps=steps, players=list(self.players), rules=rules, config=self.to_dict(), samples=self.sample_moves
        )

    def optimiser_plan(self) -> OptimiserPlan:
        """Return the optimiser that the keys ask for, with its learning rates scaled to the workers."""
        # With N workers the gradient is √N times less noisy and there are N times fewer steps, so each step is √N times
        # larger.
        gain = math.sqrt(self.workers)
        muon = gain * self.muon_learning_rate if self.optimizer == "muon" else None
        rates = gain * self.learning_rate, gain * self.final_learning_rate, muon
        return OptimiserPlan(*rates, is_fused=self.device != "mps", muon_weight_decay=self.muon_weight_decay)

    def learner(self, workshop: Any) -> Any:
        """Build the learner that the registry pairs with this config. Only now is torch imported.

        Args:
            workshop: The `LearnerContext`. The argument keeps the name that it was released with.

        Returns:
            The `Algorithm`.
        """
        return learner_class(self.algorithm)(self, workshop)

    def to_dict(self) -> dict[str, Any]:
        """Return every key as plain data, from which the same config can be loaded."""
        return self.model_dump(mode="json")
