"""The schema of a training config. The reference in the docs is generated from it."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_serializer, field_validator, model_validator

from ...common.errors import InputError, brief, whole_number
from ...common.settings import SettingError, Settings
from ...common.yaml_file import parse_yaml
from ...envs.game.rules import Rules, load_rules
from ...envs.game.state import check_players

SELF, PAST = "self", "past"
_MOST_STEPS = 10**13

Steps = Annotated[int, Field(ge=1, le=_MOST_STEPS)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1000)]


def _each(value: Any, convert: Any) -> tuple[Any, ...]:
    """One value or a list of them, converted, with errors pointing at the entry."""
    items = value if isinstance(value, list | tuple) else [value]
    if not items:
        raise InputError("must not be empty")
    converted = []
    for index, item in enumerate(items):
        try:
            converted.append(convert(item))
        except SettingError as error:
            raise SettingError((index, *error.path) if items is value else error.path, error.reason) from None
        except InputError as error:
            raise SettingError((index,), str(error)) from None
    return tuple(converted)


def _as_int(value: Any) -> Any:
    """Whole numbers as files may hold them, such as `2.0` or `"2"`."""
    is_whole = value.isdecimal() if isinstance(value, str) else isinstance(value, float) and value.is_integer()
    return int(value) if is_whole else value


def _spec(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"expected an agent's name or path, not {brief(value)}")
    return value.strip()


class TrainConfig(Settings):
    """The keys that every algorithm has. A step is a decision of the learner's, or with `playout` a round."""

    algorithm: Literal["ppo", "dqn", "playout"] = Field("ppo", description="The learning algorithm.")
    seed: int = Field(0, ge=0, description="Fixes the first weights, the deals and the exploration.")
    total_steps: Steps = Field(10_000_000, description="Steps to train for, rounded up to whole rollouts.")
    players: tuple[int, ...] = Field((2,), description="The table size, or a list to mix. Repeats add weight.")
    rules: tuple[Rules, ...] = Field(
        (load_rules(),),
        description="A preset, a mapping or a file, or a list of them; each meets each table size.",
    )
    encoding: str = Field("compact", description="`compact`, `cards`, `history` or `FILE.py:Class`.")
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
    tables: int = Field(1024, ge=1, le=1_000_000, description="Tables played at once.")
    rollout_steps: int = Field(32, ge=1, le=100_000, description="Steps at each table between updates.")
    net_arch: tuple[int, ...] = Field((128, 128), description="The widths of the hidden ReLU layers.")
    batch_size: int = Field(2048, ge=2, le=10_000_000, description="Steps in each gradient step.")
    learning_rate: float = Field(2e-3, gt=0, description="Adam's step size at the start.")
    final_learning_rate: Share = Field(0.0, description="Its value at the end; it changes linearly.")
    max_grad_norm: float = Field(0.5, gt=0, description="Longer gradients are scaled down to this.")
    average_steps: Steps | None = Field(None, description="Save a moving average of the weights over so many steps.")
    eval_every: Steps | None = Field(
        None, description="Steps between evaluations, each with a checkpoint. null: a twentieth of the run."
    )
    eval_matches: int = Field(
        2000, ge=1, le=10**8, description="Matches against each opponent, shared among the games."
    )
    eval_against: tuple[str, ...] = Field(("random", "guide", "expert"), description="The opponents of the curves.")
    save_seconds: float = Field(30, ge=0, description="Seconds between saves, so the most that a crash can cost.")
    device: str = Field("cpu", description="`cpu`, `cuda`, `cuda:N`, `mps`, or `auto` for CUDA where there is one.")
    threads: int | None = Field(None, ge=1, le=1024, description="Threads for torch. null: one a core, up to 4.")
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        "auto",
        description="For the hidden layers in training. `auto` is `bfloat16` where the hardware has it.",
    )

    @classmethod
    def unknown_key(cls, key: str) -> str:
        if owners := [algorithm for algorithm, schema in SCHEMAS.items() if key in schema.model_fields]:
            return f"applies only to algorithm {' or '.join(owners)}, not to {cls.model_fields['algorithm'].default}"
        return super().unknown_key(key)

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
        return _each(value, lambda width: whole_number("a layer's width", _as_int(width), 1, 8192))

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
    def _check_combinations(self) -> Self:
        if self.tables < len(self.games):
            raise SettingError(("tables",), f"must be at least {len(self.games)}, one for each size and rule set")
        if self.steps_per_rollout < 2:
            raise SettingError(("rollout_steps",), "a rollout (tables × rollout_steps) needs at least 2 steps")
        return self

    @property
    def games(self) -> list[tuple[int, Rules]]:
        return [(players, rules) for rules in self.rules for players in self.players]

    @property
    def steps_per_rollout(self) -> int:
        return self.tables * self.rollout_steps

    def to_dict(self) -> dict[str, Any]:
        """Every key as plain data, from which the same config can be loaded."""
        return self.model_dump(mode="json")


class EpisodicConfig(TrainConfig):
    """The keys of the algorithms that learn from one seat's rewards, step by step."""

    reward: Literal["win", "lives", "share"] = Field("share", description="What the learner is paid for.")
    episode: Literal["round", "match"] = Field("round", description="Where a return is cut off.")
    equal_stakes: bool = Field(False, description="Scale each round's `share` so that losing one life costs 1.")
    max_episode_steps: Steps | None = Field(None, description="Truncate a longer episode, and bootstrap its value.")
    gamma: Share = Field(1.0, description="The discount.")

    @model_validator(mode="after")
    def _check_reward(self) -> Self:
        if self.reward != "share" and self.share_exponent != 1:
            raise SettingError(("share_exponent",), "applies only with reward: share")
        if self.equal_stakes and (self.reward, self.episode) != ("share", "round"):
            raise SettingError(("equal_stakes",), "applies only with reward: share and episode: round")
        return self


class PPOConfig(EpisodicConfig):
    algorithm: Literal["ppo"] = "ppo"
    n_epochs: int = Field(2, ge=1, le=1000, description="Passes over each rollout.")
    gae_lambda: Share = Field(0.3, description="GAE's λ: lower trusts the critic more.")
    clip_range: float = Field(0.2, gt=0, le=1, description="How far an update may move an action's probability.")
    ent_coef: Weight = Field(0.08, description="The weight of the entropy bonus at the start.")
    final_ent_coef: Weight = Field(0.01, description="Its value at the end; it changes linearly.")
    vf_coef: Weight = Field(0.5, description="The weight of the critic's loss.")
    critic_sees_cards: bool = Field(
        True,
        description="Tell the critic, never the policy, about the hidden hands and the next stock cards.",
    )


class DQNConfig(EpisodicConfig):
    algorithm: Literal["dqn"] = "dqn"
    buffer_size: Steps = Field(250_000, description="Steps that the replay buffer holds.")
    learning_starts: int = Field(50_000, ge=0, description="Steps of random legal play before learning begins.")
    replay_ratio: float = Field(2.0, gt=0, le=1000, description="Steps replayed for each step played.")
    n_step: int = Field(3, ge=1, le=1000, description="Rewards summed before bootstrapping; fewer as a rollout ends.")
    double: bool = Field(True, description="The online network picks the target's action.")
    duelling: bool = Field(True, description="Separate value and advantage heads.")
    target_update_interval: Steps = Field(100_000, description="Steps between copies to the target network.")
    exploration_initial_eps: Share = Field(0.5, description="The chance of a random legal action at the start.")
    exploration_final_eps: Share = Field(0.03, description="That chance once it has fallen.")
    exploration_fraction: float = Field(0.2, gt=0, le=1, description="The share of the run over which it falls.")

    @model_validator(mode="after")
    def _check_buffer(self) -> Self:
        if self.n_step > self.rollout_steps:
            raise SettingError(("n_step",), f"must be at most rollout_steps, which is {self.rollout_steps}")
        return self


class PlayoutConfig(TrainConfig):
    algorithm: Literal["playout"] = "playout"
    total_steps: Steps = Field(1_000_000, description="Rounds to train for, rounded up to whole rollouts.")
    rollout_steps: int = Field(1, ge=1, le=100_000, description="Rounds at each table between updates.")
    batch_size: int = Field(256, ge=2, le=10_000_000, description="Comparisons in each gradient step.")
    n_epochs: int = Field(2, ge=1, le=1000, description="Passes over each rollout.")
    temperature: float = Field(
        0.3, ge=0.001, le=100, description="An action that scores this far below the best is played e times less often."
    )
    final_temperature: float = Field(0.05, ge=0.001, le=100, description="Its value at the end; it changes linearly.")
    compare_within: float = Field(
        0.5, ge=0.001, le=100, description="An action that scores this far below the best is tried e times less often."
    )


SCHEMAS: dict[str, type[TrainConfig]] = {"ppo": PPOConfig, "dqn": DQNConfig, "playout": PlayoutConfig}
