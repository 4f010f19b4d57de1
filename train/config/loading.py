"""Finds a config, applies overrides to it, and checks all that it refers to."""

import os
from collections.abc import Callable, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from ...agents.base import Agent
from ...agents.neural.checkpoint import HEADS_UP
from ...agents.specs import BASELINES, SHIPPED, absolute_spec, is_built_in, load_agent, starting_point
from ...common.errors import InputError, brief, choose, suggest
from ...common.plugins import split_class_spec
from ...common.settings import SettingError, normal_keys, validate
from ...common.yaml_file import Document, KeyPath, normal_key, parse_yaml, read_yaml
from ...envs.encodings import load_encoding
from ...envs.game.rules import PRESETS
from .schema import PAST, SCHEMAS, SELF, TrainConfig

ConfigSpec = TrainConfig | str | os.PathLike[str] | Mapping[str, Any]
Overrides = Mapping[str, Any] | Sequence[str]

_PATH_KEYS = ("rules", "encoding", "opponents", "start_from", "eval_against")
_NEEDS_EVENTS = "reads views, whose events algorithm playout does not keep; use ppo or dqn"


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


def _is_name(text: str) -> bool:
    return is_built_in(text) or normal_key(text) in (SELF, PAST, *PRESETS)


def locate(value: Any, folder: Path, *, in_keys: bool = False) -> Any:
    """Point relative paths at the files beside the config, where there are such files."""
    if isinstance(value, list):
        return [locate(item, folder) for item in value]
    if isinstance(value, dict) and in_keys:
        return {locate(key, folder): weight for key, weight in value.items()}
    if not isinstance(value, str) or not value or _is_name(value):
        return value
    file, _ = split_class_spec(value) or (value.removesuffix(f"#{HEADS_UP}"), "")
    return str(folder / value) if os.path.exists(folder / file) else value


def read_config(spec: ConfigSpec) -> Document:
    """The keys of a config as they were written, not yet checked."""
    if isinstance(spec, TrainConfig):
        return Document(spec.to_dict())
    path = None if isinstance(spec, Mapping) else find_config(spec)
    document = Document(spec) if path is None else read_yaml(path)
    try:
        document.data = normal_keys(document.data)
    except SettingError as error:
        raise document.error(error.path, error.reason) from None
    for key in _PATH_KEYS:
        if path and key in document.data:
            document.data[key] = locate(document.data[key], path.parent, in_keys=key == "opponents")
    return document


def parse_overrides(overrides: Overrides) -> list[tuple[str, Any]]:
    """Pairs from a mapping, or from texts of the form `key=value` whose values are YAML."""
    if isinstance(overrides, Mapping):
        return list(overrides.items())
    pairs = []
    for text in overrides:
        key, equals, value = text.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set needs key=value, not {brief(text)}")
        pairs.append((key.strip(), parse_yaml(value, f"--set {key}").data))
    return pairs


def _with_entry(key: str, current: Any, inner: str, value: Any) -> Any:
    """`current` with one rule option, or one opponent's weight, replaced."""
    if isinstance(current, list) and key == "rules":
        return [_with_entry(key, item, inner, value) for item in current]
    if key == "rules":
        is_preset = current is None or (isinstance(current, str) and normal_key(current) in PRESETS)
        written = {"preset": current or "texas"} if is_preset else current
        written = read_yaml(Path(written)).data if isinstance(written, str) else written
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
        document.places[path] = "--set"
        try:
            document.data[key] = _with_entry(key, document.data.get(key), inner, value) if inner else value
        except SettingError as error:
            raise InputError(f"--set: {error}") from None


def _validate(data: dict[str, Any]) -> TrainConfig:
    algorithm = _at(("algorithm",), lambda: choose("value", data.get("algorithm", "ppo"), SCHEMAS))
    return validate(SCHEMAS[algorithm], data)


def _at(path: KeyPath, check: Callable[[], Any]) -> Any:
    try:
        return check()
    except InputError as error:
        raise SettingError(path, str(error)) from None


def _portable(spec: str) -> str:
    """A run must find a user's classes again from any folder. Its checkpoints it copies."""
    return absolute_spec(spec) if is_built_in(spec) or split_class_spec(spec) else spec


def _check_agent(spec: str, config: TrainConfig) -> Agent:
    agent = load_agent(spec)
    for players in config.players:
        agent.check_table(players)
    return agent


def _check_opponent(spec: str, config: TrainConfig) -> None:
    if spec.isidentifier() and not is_built_in(spec) and not os.path.exists(spec):
        raise InputError(f"unknown opponent {brief(spec)}; {suggest(spec, [SELF, PAST, *BASELINES, *SHIPPED])}")
    if _check_agent(spec, config).needs_views and config.algorithm == "playout":
        raise InputError(f"this agent {_NEEDS_EVENTS}")


def _check_start(config: TrainConfig) -> None:
    start, encoding = starting_point(config.start_from or ""), load_encoding(config.encoding)
    # PPO and `playout` both store logits, so either can go on from the other.
    algorithm = start.algorithm if "dqn" in (start.algorithm, config.algorithm) else config.algorithm
    needed = {"algorithm": algorithm, "encoding": start.encoding.name, "net_arch": start.sizes[1:-1]}
    found = {"algorithm": config.algorithm, "encoding": encoding.name, "net_arch": list(config.net_arch)}
    if wrong := [f"{key}: {value}" for key, value in needed.items() if found[key] != value]:
        raise InputError(f"this checkpoint needs {' and '.join(wrong)}")
    start.agent(str(config.start_from)).check_table(config.players[0])


def _check_references(config: TrainConfig) -> TrainConfig:
    encoding = _at(("encoding",), lambda: load_encoding(config.encoding))
    if len({encoding.layout(players).size for players in config.players}) > 1:
        raise SettingError(("players",), f"'{encoding.name}' has a size for each table; to mix sizes, use 'compact'")
    if encoding.needs_views and config.algorithm == "playout":
        raise SettingError(("encoding",), f"'{encoding.name}' {_NEEDS_EVENTS}")
    for spec in config.opponents:
        if spec not in (SELF, PAST):
            _at(("opponents", spec), lambda spec=spec: _check_opponent(spec, config))  # type: ignore[misc]
    for index, spec in enumerate(config.eval_against):
        _at(("eval_against", index), lambda spec=spec: _check_agent(spec, config))  # type: ignore[misc]
    if config.start_from is not None:
        _at(("start_from",), lambda: _check_start(config))
    resolved = {
        "encoding": absolute_spec(config.encoding) if split_class_spec(config.encoding) else encoding.name,
        "opponents": {_portable(spec): weight for spec, weight in config.opponents.items()},
        "eval_against": tuple(map(_portable, config.eval_against)),
    }
    return config.model_copy(update=resolved)


def config_from(document: Document, *, check_references: bool = True) -> TrainConfig:
    try:
        config = _validate(document.data)
        return _check_references(config) if check_references else config
    except SettingError as error:
        raise document.error(error.path, error.reason) from None


def load_config(spec: ConfigSpec, overrides: Overrides = ()) -> TrainConfig:
    """A checked config from a YAML file, a shipped config's name or a mapping.

    `overrides` is a mapping, or texts such as `seed=2`, `rules.lives=4` and `opponents.expert=0.5`.
    """
    document = read_config(spec)
    apply_overrides(document, overrides)
    return config_from(document)
