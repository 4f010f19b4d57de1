"""Turns an agent spec into an agent."""

import os
from pathlib import Path
from typing import Any

from ..common.errors import InputError, brief, suggest
from ..common.generators import seeded_generators
from ..common.plugins import build_class, split_class_spec
from ..common.values import typed_count, whole_number
from .base import Agent
from .neural.architectures import NetworkSpec, network_classes
from .neural.checkpoint import HEADS_UP, SHIPPED, Checkpoint, checkpoint_path
from .neural.levels import FAULTS, LevelAgent
from .scripted.baselines import ExpertAgent, GuideAgent, RandomAgent
from .search.agent import SearchAgent
from .user_agent import UserAgent

AgentSpec = Any  # a name, a path, a class spec, or an object with `act(view)`

BASELINES: dict[str, type[Agent]] = {
    "random": RandomAgent,
    "guide": GuideAgent,
    "expert": ExpertAgent,
    "search": SearchAgent,
}


def _is_trusted(agent: Any) -> bool:
    """Say whether an agent is one of our own classes, unaltered. Only those see the true tables, and go unchecked."""
    is_ours = isinstance(agent, Agent) and type(agent).__module__.startswith("thirtyone.")
    return is_ours and not {"act", "act_batch"} & vars(agent).keys()


def _search_budget(name: str) -> int | None:
    return typed_count(name.removeprefix("search:")) if name.startswith("search:") else None


def is_built_in(spec: str) -> bool:
    """Say whether a spec names a baseline, a level or a shipped network."""
    name = spec.strip().lower()
    return name in BASELINES or name in SHIPPED or name.startswith("level:") or _search_budget(name) is not None


def load_starting_checkpoint(spec: str) -> Checkpoint:
    """Load the network that `start_from` names: a checkpoint's first, or with `#heads_up` its second."""
    path = spec.removesuffix(f"#{HEADS_UP}")
    checkpoint = Checkpoint.load(checkpoint_path(path))
    if path == spec:
        return checkpoint
    if checkpoint.heads_up is None:
        raise InputError(f"{path} has no {HEADS_UP} network")
    return checkpoint.heads_up


def absolute_spec(spec: str) -> str:
    """Return the same spec in a form that works from any folder."""
    if is_built_in(spec):
        return spec.strip().lower()
    if parts := split_class_spec(spec):
        return f"{Path(parts[0]).expanduser().resolve()}:{parts[1]}" if parts[0].endswith(".py") else spec
    return str(Path(spec).expanduser().resolve())


def _from_text(spec: str) -> Agent:
    name = spec.strip().lower()
    if name in BASELINES:
        return BASELINES[name]()
    if name.startswith("level:"):
        level = whole_number(
            "the level", typed_count(name.removeprefix("level:")) or name.removeprefix("level:"), 1, len(FAULTS)
        )
        return LevelAgent(f"level:{level}", FAULTS[level])
    if (budget := _search_budget(name)) is not None:
        return SearchAgent(budget)
    if name and os.path.exists(checkpoint_path(spec)):
        return Checkpoint.load(checkpoint_path(spec)).agent(name if name in SHIPPED else spec)
    if split_class_spec(spec):
        return UserAgent(build_class(spec), spec, absolute_spec(spec))
    if os.sep in spec or "." in spec:
        raise InputError(f"no agent at {spec}: there is no such checkpoint or run folder")
    raise InputError(
        f"unknown agent {brief(spec)}; {suggest(spec, [*BASELINES, *SHIPPED, 'level:1'])}. "
        "A checkpoint, a run folder or FILE.py:Class works too"
    )


def load_agent(spec: AgentSpec, *, network: NetworkSpec | None = None) -> Agent:
    """Load an agent.

    Args:
        spec: A baseline's or a shipped network's name, a checkpoint or its path, a run folder, `FILE.py:Class`, or any
            class or object with `act(view)`.
        network: The class, or `FILE.py:Class`, of a checkpoint that was trained with a network of your own.

    Returns:
        The agent. Your own is wrapped so that its moves are checked.

    Raises:
        InputError: There is no such agent, or it cannot be loaded.
    """
    if network:
        with network_classes([network]):
            return load_agent(spec)
    if _is_trusted(spec):
        return spec
    if isinstance(spec, Checkpoint):
        return spec.agent("checkpoint")
    if isinstance(spec, str):
        if spec.endswith(".py"):
            raise InputError(f"name the class too, as in {spec}:MyBot")
        return _from_text(spec)
    if isinstance(spec, os.PathLike):
        return Checkpoint.load(spec).agent(str(spec))
    if callable(spec) and not hasattr(spec, "act"):
        raise InputError("wrap a batched function as FunctionAgent(function, encoding), to say what it reads")
    with seeded_generators(0):
        bot = spec() if isinstance(spec, type) else spec
    name = getattr(bot, "name", None)
    return UserAgent(bot, name if isinstance(name, str) and name != Agent.name else type(bot).__name__)
