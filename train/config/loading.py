"""Finds a config, applies overrides to it, and checks all that it refers to."""

import contextlib
import os
import re
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from ...agents.base import Agent
from ...agents.neural.checkpoint import HEADS_UP
from ...agents.neural.designs import MLP, WITH_MEMORY, kind_of, networks_named
from ...agents.specs import BASELINES, SHIPPED, absolute_spec, is_built_in, load_agent
from ...common.errors import InputError, brief, spelled, suggest, warn
from ...common.plugins import split_class_spec
from ...common.settings import SettingError, at_key, in_document, normal_keys, validate
from ...common.values import choose, plain
from ...common.yaml_file import Document, KeyPath, normal_key, parse_yaml, read_yaml
from ...envs.encodings import ENCODINGS, load_encoding
from ...envs.encodings.sequence import TOKENS
from ...envs.game.rules import PRESETS
from ...envs.rewards import REWARDS
from ..algorithms import ALGORITHMS
from ..experience.user_reward import UserReward
from .schema import PAST, SELF, TrainConfig
from .starting import first_weights

ConfigSpec = TrainConfig | str | os.PathLike[str] | Mapping[str, Any]
Overrides = Mapping[str, Any] | Sequence[str]

_PATH_KEYS = ("rules", "encoding", "network", "reward", "opponents", "start_from", "eval_against")


def shipped_configs() -> dict[str, Path]:
    folder = Path(str(resources.files("thirtyone.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(spec: str | os.PathLike[str]) -> Path:
    """The file that a path or a shipped config's name stands for."""
    path, shipped = Path(spec).expanduser(), shipped_configs()
    name = normal_key(str(spec))
    if not os.path.isfile(path) and name in shipped:
        return shipped[name]
    if not (os.path.exists(path) or path.suffix or len(path.parts) > 1):
        raise InputError(f"unknown config {brief(str(spec))}; {suggest(spec, shipped)}. A YAML file works too")
    return path


def is_name(text: str) -> bool:
    return is_built_in(text) or normal_key(text) in (SELF, PAST, MLP, *WITH_MEMORY, *REWARDS, *PRESETS, *ENCODINGS)


def locate(value: Any, folder: Path, *, in_keys: bool = False) -> Any:
    """Point relative paths at the files beside the config, where there are such files."""
    if isinstance(value, list):
        return [locate(item, folder) for item in value]
    if isinstance(value, dict) and in_keys:
        return {locate(key, folder): weight for key, weight in value.items()}
    if not isinstance(value, str) or not value or is_name(value) or value.startswith("~"):
        return value
    file, _ = split_class_spec(value) or (value.removesuffix(f"#{HEADS_UP}"), "")
    return str(folder / value) if os.path.exists(folder / file) else value


def read_config(spec: ConfigSpec) -> Document:
    """The keys of a config as they were written, not yet checked."""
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
    """Pairs from a mapping, or from texts of the form `key=value` whose values are YAML."""
    if isinstance(overrides, Mapping):
        return list(plain(overrides).items())
    pairs, option = [], spelled("overrides", "--set")
    for text in [overrides] if isinstance(overrides, str) else overrides:
        key, equals, value = text.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{option} needs key=value, not {brief(text)}")
        pairs.append((key.strip(), parse_yaml(value, f"{option} {key}").data))
    return pairs


def _with_entry(key: str, current: Any, inner: str, value: Any) -> Any:
    """`current` with one rule option, or one opponent's weight, replaced."""
    if isinstance(current, list) and key == "rules":
        return [_with_entry(key, item, inner, value) for item in current]
    if key == "rules":
        is_preset = current is None or (isinstance(current, str) and normal_key(current) in PRESETS)
        written = {"preset": current or "texas"} if is_preset else current
        written = read_yaml(written).data if isinstance(written, str) else written
        return normal_keys(written) | {normal_key(inner): value}
    if key != "opponents":
        raise SettingError((key,), f"has no entry '{inner}'; only rules and opponents have entries")
    if not isinstance(current, dict):
        current = dict.fromkeys(map(str, current if isinstance(current, list) else [current or SELF]), 1)
    return current | {inner: value}


def apply_overrides(document: Document, overrides: Overrides) -> None:
    for dotted, value in parse_overrides(overrides):
        outer, _, inner = dotted.partition(".")
        key = normal_key(outer)
        path: KeyPath = (key, normal_key(inner)) if inner else (key,)
        document.places = {other: place for other, place in document.places.items() if other[: len(path)] != path}
        document.places[path] = spelled("overrides", "--set")
        try:
            document.data[key] = _with_entry(key, document.data.get(key), inner, value) if inner else value
        except SettingError as error:
            raise InputError(f"{document.places[path]}: {error}") from None


def _portable(spec: str) -> str:
    """A run must find a user's classes again from any folder. Its checkpoints it copies."""
    return absolute_spec(spec) if is_built_in(spec) or split_class_spec(spec) else spec


def _check_agent(spec: str, sizes: Sequence[int]) -> Agent:
    agent = load_agent(spec)
    for players in sizes:
        agent.check_table(players)
    return agent


def _check_references(config: TrainConfig) -> TrainConfig:
    needs_events = f"reads views, whose events algorithm {config.algorithm} does not keep; use another"
    with at_key("encoding"):
        encoding = load_encoding(config.encoding)
        if encoding.needs_views and not config.keeps_events:
            raise InputError(f"'{encoding.name}' {needs_events}")
    if len({encoding.layout(players).size for players in config.players}) > 1:
        raise SettingError(("players",), f"'{encoding.name}' has a size for each table; to mix sizes, use 'compact'")
    if config.network in WITH_MEMORY and TOKENS not in {field.name for field in encoding.layout(2).fields}:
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
            if _check_agent(spec, config.players).needs_views and not config.keeps_events:
                raise InputError(f"this agent {needs_events}")
    for index, spec in enumerate(config.eval_against):
        with at_key("eval_against", index):
            _check_agent(spec, config.players)
    if config.start_from is not None:
        with at_key("start_from"):
            first_weights(config)
    resolved = {
        "encoding": absolute_spec(config.encoding) if split_class_spec(config.encoding) else encoding.name,
        **{key: _portable(value) for key in ("network", "reward") if (value := getattr(config, key, None))},
        "opponents": {_portable(spec): weight for spec, weight in config.opponents.items()},
        "eval_against": tuple(map(_portable, config.eval_against)),
    }
    return config.model_copy(update=resolved)


def config_from(document: Document, *, check_references: bool = True) -> TrainConfig:
    with in_document(document):
        with at_key("algorithm"):
            schema = ALGORITHMS[choose("value", document.data.get("algorithm", "ppo"), ALGORITHMS)]
        config = validate(schema, document.data)
        if not check_references:
            return config
        with contextlib.ExitStack() as stack:
            with at_key("network"):
                stack.enter_context(networks_named([config.network]))
            return _check_references(config)


def warn_of_idle_keys(config: TrainConfig) -> None:
    for key, need in config.idle_keys().items():
        if getattr(config, key) != type(config).model_fields[key].default:
            warn(f"{key} has no effect without {need}")


def _give_way(document: Document, tuning: set[str]) -> TrainConfig:
    """A shipped config's tuning yields to overrides that it does not go with."""
    while True:
        try:
            config = config_from(document)
        except InputError as error:
            if not (blamed := [key for key in sorted(tuning) if re.search(rf"\b{key}:", str(error))]):
                raise
        else:
            if not (blamed := sorted(tuning & config.idle_keys().keys())):
                return config
        tuning.remove(blamed[0])
        del document.data[blamed[0]]


def load_config(spec: ConfigSpec, overrides: Overrides = ()) -> TrainConfig:
    """A checked config from a YAML file, a shipped config's name or a mapping.

    `overrides` is a mapping, or texts such as `seed=2`, `rules.lives=4` and `opponents.expert=0.5`.
    """
    document = read_config(spec)
    is_shipped = Path(document.name) in shipped_configs().values()
    tuning = (
        set(document.data) - {"algorithm", "players", "rules", "encoding", "network", "start_from"}
        if is_shipped
        else set()
    )
    apply_overrides(document, overrides)
    return _give_way(document, tuning - {normal_key(key.partition(".")[0]) for key, _ in parse_overrides(overrides)})
