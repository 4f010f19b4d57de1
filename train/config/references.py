"""Loads everything that a config names, so that a wrong file or class is refused before training."""

import contextlib
import os
from typing import Any, TypeVar

from ...agents.base import Agent
from ...agents.neural.architectures import SEQUENCE_NETWORKS, kind_of, network_classes
from ...agents.specs import absolute_spec, is_built_in, load_agent, names_class
from ...common.agent_names import BASELINES, SHIPPED
from ...common.errors import InputError, brief, suggest
from ...common.plugins import split_class_spec
from ...common.settings import SettingError, at_key
from ...envs.encodings import Encoding, load_encoding
from ...envs.encodings.sequence import TOKENS
from ..experience.league import PAST, SELF
from ..experience.user_reward import UserReward
from .algorithms import DistilConfig
from .schema import TrainConfig
from .teachers import with_teachers_resolved
from .warm_start import initial_weights, shaped_like_start

Config = TypeVar("Config", bound=TrainConfig)

CLASS_KEYS = ("algorithm", "network", "reward")  # each may name a user's code


def resolve_references(config: Config) -> Config:
    """Check all that a config names, and return it with the paths of users' classes made absolute."""
    with contextlib.ExitStack() as stack:
        with at_key("network"):
            stack.enter_context(network_classes([config.network]))
        with at_key("encoding"):
            load_encoding(config.encoding)  # the checkpoint of `start_from` may need it
        if isinstance(config, DistilConfig):
            with at_key("teachers"):
                config = with_teachers_resolved(config)
        if config.start_from is not None:
            with at_key("start_from"):
                config = shaped_like_start(config)
        encoding = _checked_encoding(config)
        _check_network(config, encoding)
        _check_reward(config)
        _check_agents(config)
        if config.start_from is not None:
            with at_key("start_from"):
                initial_weights(config)
    return _portable_config(config, encoding)


def _refuse_views(config: TrainConfig, reader: str) -> None:
    if not config.keeps_events:
        raise InputError(f"{reader} reads views, whose events algorithm {config.algorithm} does not keep; use another")


def _checked_encoding(config: TrainConfig) -> Encoding:
    with at_key("encoding"):
        encoding = load_encoding(config.encoding)
        if encoding.needs_views:
            _refuse_views(config, f"'{encoding.name}'")
    if len({encoding.layout(players).size for players in config.players}) > 1:
        reason = f"'{encoding.name}' has a size for each table; to mix sizes, use 'odds' or 'compact'"
        raise SettingError(("players",), reason)
    return encoding


def _check_network(config: TrainConfig, encoding: Encoding) -> None:
    layout = encoding.layout(config.players[0])
    if config.network in SEQUENCE_NETWORKS and TOKENS not in {field.name for field in layout.fields}:
        reason = f"network {config.network} reads the turns of 'sequence', which '{encoding.name}' lacks"
        raise SettingError(("encoding",), reason)
    if config.has_own_network:
        from ...agents.neural.modules import build_module  # late, as it needs torch

        with at_key("network"):
            build_module(kind_of(config.network), layout, encoding.actions, (), 0, "this run")


def _check_reward(config: TrainConfig) -> None:
    reward = getattr(config, "reward", "")
    if split_class_spec(reward):
        with at_key("reward"):
            UserReward(reward)


def _check_agents(config: TrainConfig) -> None:
    for spec in config.opponents:
        if spec in (SELF, PAST):
            continue
        with at_key("opponents", spec):
            if spec.isidentifier() and not is_built_in(spec) and not os.path.exists(spec):
                raise InputError(f"unknown opponent {brief(spec)}; {suggest(spec, [SELF, PAST, *BASELINES, *SHIPPED])}")
            if _checked_agent(spec, config).needs_views:
                _refuse_views(config, "this agent")
    for spec in getattr(config, "teachers", ()):
        with at_key("teachers"):
            _checked_agent(spec, config)
    for index, spec in enumerate(config.eval_against):
        with at_key("eval_against", index):
            _checked_agent(spec, config)


def _checked_agent(spec: str, config: TrainConfig) -> Agent:
    agent = load_agent(spec)
    for players, rules in config.games:
        agent.check_table(players)
        agent.check_rules(rules)
    return agent


def _portable(spec: str) -> str:
    """Make the path of a user's class absolute. A checkpoint's is left, since a run keeps a copy of it."""
    return absolute_spec(spec) if is_built_in(spec) or names_class(spec) else spec


def _portable_config(config: Config, encoding: Encoding) -> Config:
    resolved: dict[str, Any] = {key: _portable(getattr(config, key)) for key in CLASS_KEYS if hasattr(config, key)}
    resolved["encoding"] = absolute_spec(config.encoding) if split_class_spec(config.encoding) else encoding.name
    resolved["opponents"] = {_portable(spec): weight for spec, weight in config.opponents.items()}
    resolved["eval_against"] = tuple(map(_portable, config.eval_against))
    if isinstance(config, DistilConfig):
        resolved["teachers"] = tuple(map(_portable, config.teachers))
    # An update counts as setting the key, and a default must stay one.
    return config.model_copy(update={key: value for key, value in resolved.items() if value != getattr(config, key)})
