"""Finds a config, applies overrides to it, and checks all that it refers to."""

import contextlib
import os
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

from ...agents.base import Agent
from ...agents.neural.architectures import MLP, SEQUENCE_NETWORKS, kind_of, network_classes
from ...agents.specs import (
    BASELINES,
    SHIPPED,
    absolute_spec,
    file_named_by,
    is_built_in,
    load_agent,
    names_class,
    split_mode,
)
from ...common.errors import InputError, brief, option_name, suggest, warn
from ...common.plugins import split_class_spec
from ...common.settings import SettingError, at_key, in_document, normal_keys, validate
from ...common.values import plain
from ...common.yaml_file import Document, KeyPath, normal_key, parse_yaml, read_yaml
from ...envs.encodings import ENCODINGS, load_encoding
from ...envs.encodings.sequence import TOKENS
from ...envs.game.batch import Game
from ...envs.game.rules import ALL_PRESETS
from ...envs.rewards import REWARDS
from ..experience.league import PAST, SELF
from ..experience.user_reward import UserReward
from ..registry import ALGORITHMS, find_algorithm
from .schema import DRAFT, TrainConfig
from .warm_start import initial_weights, unmet_needs

ConfigSpec = TrainConfig | str | os.PathLike[str] | Mapping[str, Any]
Overrides = Mapping[str, Any] | Sequence[str]

Config = TypeVar("Config", bound=TrainConfig)

CLASS_KEYS = ("algorithm", "network", "reward")  # each may name a user's code
_DEFINING_KEYS = {"algorithm", "players", "rules", "encoding", "network", "start_from"}  # all others are tuning
_PATH_KEYS = ("algorithm", "rules", "encoding", "network", "reward", "opponents", "start_from", "eval_against")


def shipped_configs() -> dict[str, Path]:
    """Return the path of each shipped config, by name."""
    folder = Path(str(resources.files("thirtyone.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(spec: str | os.PathLike[str]) -> Path:
    """Return the file that a path or a shipped config's name stands for."""
    path, shipped = Path(spec).expanduser(), shipped_configs()
    name = normal_key(str(spec))
    if not os.path.isfile(path) and name in shipped:
        return shipped[name]
    if not (os.path.exists(path) or path.suffix or len(path.parts) > 1):
        raise InputError(f"unknown config {brief(str(spec))}; {suggest(spec, shipped)}. A YAML file works too")
    return path


def is_name(text: str) -> bool:
    """Say whether a config's value is a built-in name, and so not a path."""
    return is_built_in(text) or normal_key(text) in (
        SELF,
        PAST,
        MLP,
        *SEQUENCE_NETWORKS,
        *ALGORITHMS,
        *REWARDS,
        *ALL_PRESETS,
        *ENCODINGS,
    )


def locate(value: Any, folder: Path, *, in_keys: bool = False) -> Any:
    """Point relative paths at the files beside the config, where there are such files."""
    if isinstance(value, list):
        return [locate(item, folder) for item in value]
    if isinstance(value, dict) and in_keys:
        return {locate(key, folder): weight for key, weight in value.items()}
    if not isinstance(value, str) or not value or is_name(value) or value.startswith("~"):
        return value
    prefix, rest = split_mode(value)
    return prefix + str(folder / rest) if os.path.exists(folder / file_named_by(value)) else value


def read_config(spec: ConfigSpec) -> Document:
    """Return the keys of a config as they were written, not yet checked."""
    if isinstance(spec, TrainConfig):
        return Document(spec.to_dict())
    path = None if isinstance(spec, Mapping) else find_config(spec)
    document = Document(plain(spec)) if path is None else read_yaml(path)
    document.drop_templates(TrainConfig.model_fields)
    with in_document(document):
        document.data = normal_keys(document.data)
    for key in _PATH_KEYS:
        if path and key in document.data:
            document.data[key] = locate(document.data[key], path.parent, in_keys=key == "opponents")
    return document


def parse_overrides(overrides: Overrides) -> list[tuple[str, Any]]:
    """Return pairs of a key and a value, from a mapping or from texts `key=value` whose values are YAML."""
    if isinstance(overrides, Mapping):
        return list(plain(overrides).items())
    pairs, option = [], option_name("overrides", "--set")
    for text in [overrides] if isinstance(overrides, str) else overrides:
        key, equals, value = text.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{option} needs key=value, not {brief(text)}")
        pairs.append((key.strip(), parse_yaml(value, f"{option} {key}").data))
    return pairs


def _with_entry(key: str, current: Any, inner: str, value: Any) -> Any:
    """Return `current` with one rule option, or one opponent's weight, replaced."""
    if isinstance(current, list) and key == "rules":
        return [_with_entry(key, item, inner, value) for item in current]
    if key == "rules":
        is_preset = current is None or (isinstance(current, str) and normal_key(current) in ALL_PRESETS)
        written = {"preset": current or "texas"} if is_preset else current
        written = read_yaml(written).data if isinstance(written, str) else written
        return normal_keys(written) | {normal_key(inner): value}
    if key != "opponents":
        raise SettingError((key,), f"has no entry '{inner}'; only rules and opponents have entries")
    if not isinstance(current, dict):
        current = dict.fromkeys(map(str, current if isinstance(current, list) else [current or SELF]), 1)
    return current | {inner: value}


def apply_overrides(document: Document, overrides: Overrides) -> None:
    """Write overrides into a config's document, so that an error in one is blamed on the override."""
    for dotted, value in parse_overrides(overrides):
        outer, _, inner = dotted.partition(".")
        key = normal_key(outer)
        path: KeyPath = (key, normal_key(inner)) if inner else (key,)
        document.places = {other: place for other, place in document.places.items() if other[: len(path)] != path}
        document.places[path] = option_name("overrides", "--set")
        try:
            document.data[key] = _with_entry(key, document.data.get(key), inner, value) if inner else value
        except SettingError as error:
            raise InputError(f"{document.places[path]}: {error}") from None


def _portable(spec: str) -> str:
    """Make the path of a user's class absolute. A checkpoint's is left, since a run keeps a copy of it."""
    return absolute_spec(spec) if is_built_in(spec) or names_class(spec) else spec


def _check_agent(spec: str, games: Sequence[Game]) -> Agent:
    agent = load_agent(spec)
    for players, rules in games:
        agent.check_table(players)
        agent.check_rules(rules)
    return agent


def resolve_references(config: Config) -> Config:
    """Load all that a config names, and return it with the paths of users' classes made absolute."""
    needs_events = f"reads views, whose events algorithm {config.algorithm} does not keep; use another"
    with at_key("encoding"):
        encoding = load_encoding(config.encoding)
        if encoding.needs_views and not config.keeps_events:
            raise InputError(f"'{encoding.name}' {needs_events}")
    if len({encoding.layout(players).size for players in config.players}) > 1:
        raise SettingError(("players",), f"'{encoding.name}' has a size for each table; to mix sizes, use 'compact'")
    if config.network in SEQUENCE_NETWORKS and TOKENS not in {field.name for field in encoding.layout(2).fields}:
        raise SettingError(
            ("encoding",), f"network {config.network} reads the turns of 'sequence', which '{encoding.name}' lacks"
        )
    if config.has_own_network:
        from ...agents.neural.modules import build_module  # late, as it needs torch

        with at_key("network"):
            build_module(
                kind_of(config.network), encoding.layout(config.players[0]), encoding.actions, (), 0, "this run"
            )
    if split_class_spec(reward := getattr(config, "reward", "")):
        with at_key("reward"):
            UserReward(reward)
    for spec in (spec for spec in config.opponents if spec not in (SELF, PAST)):
        with at_key("opponents", spec):
            if spec.isidentifier() and not is_built_in(spec) and not os.path.exists(spec):
                raise InputError(f"unknown opponent {brief(spec)}; {suggest(spec, [SELF, PAST, *BASELINES, *SHIPPED])}")
            if _check_agent(spec, config.games).needs_views and not config.keeps_events:
                raise InputError(f"this agent {needs_events}")
    for index, spec in enumerate(config.eval_against):
        with at_key("eval_against", index):
            _check_agent(spec, config.games)
    if config.start_from is not None:
        with at_key("start_from"):
            initial_weights(config)
    resolved = {
        "encoding": absolute_spec(config.encoding) if split_class_spec(config.encoding) else encoding.name,
        **{key: _portable(value) for key in CLASS_KEYS if (value := getattr(config, key, None))},
        "opponents": {_portable(spec): weight for spec, weight in config.opponents.items()},
        "eval_against": tuple(map(_portable, config.eval_against)),
    }
    return config.model_copy(update=resolved)


def _schema_of(document: Document) -> type[TrainConfig]:
    with at_key("algorithm"):
        return find_algorithm(document.data.get("algorithm", "ppo")).schema


def config_from(document: Document, *, check_references: bool = True) -> TrainConfig:
    """Check a document and return its config. With `check_references`, also load all that it names."""
    with in_document(document):
        config = validate(_schema_of(document), document.data)
        if not check_references:
            return config
        with contextlib.ExitStack() as stack:
            with at_key("network"):
                stack.enter_context(network_classes([config.network]))
            return resolve_references(config)


def warn_of_idle_keys(config: TrainConfig) -> None:
    """Warn of each key that was set but can have no effect, and of a run that ends before its policy learns."""
    for key, need in config.idle_keys().items():
        if getattr(config, key) != type(config).model_fields[key].default:
            warn(f"{key} has no effect without {need}")
    for key in ("critic_head_start", "learning_starts"):
        if (steps := getattr(config, key, 0)) >= config.total_steps:
            warn(
                f"{key} is {steps:,} and total_steps {config.total_steps:,}, so the policy will learn little or nothing"
            )


def _drop_inapplicable(document: Document, tuning: set[str]) -> None:
    """Remove those of a shipped config's tuning keys that the overrides have left with no meaning or no effect."""

    def drop(keys: Iterable[str]) -> None:
        for key in tuning.intersection(keys):
            document.data.pop(key, None)

    with in_document(document):
        schema = _schema_of(document)
        drop(tuning - schema.model_fields.keys())
        drop((draft := validate(schema, document.data, DRAFT)).conflicts())
        drop(validate(schema, document.data, DRAFT).idle_keys())
    if draft.start_from:
        with contextlib.suppress(InputError):  # the full check reports it, with its place
            drop(unmet_needs(draft))


def load_config(spec: ConfigSpec, overrides: Overrides = ()) -> TrainConfig:
    """Load and check a training config.

    Args:
        spec: A YAML file, a shipped config's name, a mapping of keys, or a config.
        overrides: A mapping, or texts such as `seed=2`, `rules.lives=4` and `opponents.expert=0.5`. A shipped config's
            tuning keys give way where they no longer apply.

    Returns:
        The config of the algorithm that it names.

    Raises:
        InputError: A key or a value is not valid. The message has the file and the line.
    """
    document = read_config(spec)
    tuning = set(document.data) - _DEFINING_KEYS
    apply_overrides(document, overrides)
    if Path(document.name) in shipped_configs().values():
        _drop_inapplicable(
            document, tuning - {normal_key(key.partition(".")[0]) for key, _ in parse_overrides(overrides)}
        )
    return config_from(document)
