"""Finds a config and reads it, merges the overrides, and checks it."""

import os
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from ...agents.neural.architectures import MLP, SEQUENCE_NETWORKS
from ...agents.specs import file_named_by, is_built_in, split_mode
from ...common.errors import InputError, brief, suggest, warn
from ...common.overrides import Overrides
from ...common.settings import in_document, normal_keys, validate
from ...common.values import plain
from ...common.yaml_file import Document, normal_key, read_yaml
from ...envs.encodings import ENCODINGS
from ...envs.game.rules import ALL_PRESETS
from ...envs.rewards import REWARDS
from ..experience.league import PAST, SELF
from ..registry import ALGORITHMS
from .overriding import apply_overrides, schema_of
from .references import resolve_references
from .schema import TrainConfig
from .stored import migrated

ConfigSpec = TrainConfig | str | os.PathLike[str] | Mapping[str, Any]

RUN_CONFIG = "config.yaml"
RUN_INFO = "run.json"
_PATH_KEYS = (
    "algorithm", "rules", "encoding", "network", "reward", "opponents", "start_from", "eval_against", "teachers",
)  # fmt: skip


def load_config(spec: ConfigSpec, overrides: Overrides = ()) -> TrainConfig:
    """Load and check a training config.

    Args:
        spec: A YAML file, a shipped config's name, a mapping of keys, or a config.
        overrides: A mapping, or texts such as `seed=2`, the house rule `lives=4`, and `opponents.expert=0.5`.

    Returns:
        The config of the algorithm that it names.

    Raises:
        InputError: A key or a value is not valid. The message has the file and the line.
    """
    document = read_config(spec)
    apply_overrides(document, overrides)
    config = checked_keys(document)
    with in_document(document):
        return resolve_references(config)


def read_config(spec: ConfigSpec) -> Document:
    """Return the keys of a config as they were written, not yet checked."""
    if isinstance(spec, TrainConfig):
        return Document({"algorithm": spec.algorithm} | spec.given_keys())
    if isinstance(spec, Mapping):
        return _with_normal_keys(Document(plain(spec)))
    path = find_config(spec)
    document = _with_normal_keys(read_yaml(path))
    if path.name == RUN_CONFIG and path.with_name(RUN_INFO).exists():
        document.data = migrated(document.data)
    for key in document.data.keys() & _PATH_KEYS:
        document.data[key] = _located(document.data[key], path.parent, in_keys=key == "opponents")
    return document


def checked_keys(document: Document) -> TrainConfig:
    """Check a document's keys and values, and return its config. The files that it names are not opened."""
    schema = schema_of(document)
    with in_document(document):
        return validate(schema, document.data)


def warn_of_idle_keys(config: TrainConfig) -> None:
    """Warn of each key that was set but can have no effect, and of a run that ends before its policy learns."""
    for key, need in config.idle_keys().items():
        if key in config.model_fields_set and getattr(config, key) != type(config).model_fields[key].default:
            warn(f"{key} has no effect without {need}")
    for key in ("eval_every", "snapshot_every", "average_steps", "magnet_steps"):
        interval = getattr(config, key, None)
        if key in config.model_fields_set and interval and interval < config.steps_per_rollout:
            warn(f"{key} acts once a rollout, which is {config.steps_per_rollout:,} steps, and not every {interval:,}")
    for key in ("critic_head_start", "learning_starts"):
        steps = getattr(config, key, 0)
        if steps >= config.total_steps:
            warn(
                f"{key} is {steps:,} and total_steps {config.total_steps:,}, so the policy will learn little or nothing"
            )


def shipped_configs() -> dict[str, Path]:
    """Return the path of each shipped config, by name."""
    folder = Path(str(resources.files("thirtyone.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(spec: str | os.PathLike[str]) -> Path:
    """Return the file that a path or a shipped config's name stands for."""
    path = Path(spec).expanduser()
    shipped = shipped_configs()
    name = normal_key(str(spec))
    if not os.path.isfile(path) and name in shipped:
        return shipped[name]
    if not (os.path.exists(path) or path.suffix or len(path.parts) > 1):
        raise InputError(f"unknown config {brief(str(spec))}; {suggest(spec, shipped)}. A YAML file works too")
    return path


def is_name(text: str) -> bool:
    """Say whether a config's value is a built-in name, and so not a path."""
    names = (SELF, PAST, MLP, *SEQUENCE_NETWORKS, *ALGORITHMS, *REWARDS, *ALL_PRESETS, *ENCODINGS)
    return is_built_in(text) or normal_key(text) in names


def _with_normal_keys(document: Document) -> Document:
    document.drop_templates(TrainConfig.model_fields)
    with in_document(document):
        document.data = normal_keys(document.data)
    return document


def _located(value: Any, folder: Path, *, in_keys: bool = False) -> Any:
    """Point relative paths at the files beside the config, where there are such files."""
    if isinstance(value, list):
        return [_located(item, folder) for item in value]
    if isinstance(value, dict) and in_keys:
        return {_located(key, folder): weight for key, weight in value.items()}
    if not isinstance(value, str) or not value or is_name(value) or value.startswith("~"):
        return value
    prefix, rest = split_mode(value)
    return prefix + str(folder / rest) if os.path.exists(folder / file_named_by(value)) else value
