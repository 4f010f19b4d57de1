"""The public surface as plain data. `python tests/surface.py FILE` writes a release's snapshot."""

import argparse
import dataclasses
import importlib.util
import inspect
import json
import sys
import typing

PACKAGES = ("envs", "envs.encodings", "agents", "agents.search", "eval", "train", "play", "cli")
REQUIRED = "required"


def parameters(function):
    """Each parameter as [name, kind, default]."""
    return [
        [name, each.kind.name, REQUIRED if each.default is each.empty else repr(each.default)]
        for name, each in inspect.signature(function).parameters.items()
    ]


def members(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("thirtyone")]
    names = {name for base in ours for name in (*vars(base), *vars(base).get("__annotations__", ()))}
    if dataclasses.is_dataclass(kind):
        names.add("__init__")
    public = {name for name in names if name == "__init__" or not name.startswith(("_", "model_"))}
    return {name: getattr(kind, name, None) for name in sorted(public)}


def python_names():
    """For each dotted name, a function's parameters, a constant's value, or None."""
    found = {}
    for package in PACKAGES:
        if not importlib.util.find_spec(f"thirtyone.{package}"):
            continue
        module = importlib.import_module(f"thirtyone.{package}")
        for name in module.__all__:
            value = getattr(module, name)
            entries = {name: value}
            if inspect.isclass(value):
                entries |= {f"{name}.{member}": inner for member, inner in members(value).items()}
            for dotted, entry in entries.items():
                is_function = inspect.isfunction(entry) or inspect.ismethod(entry)
                constant = entry if dotted == name and isinstance(entry, int) else None
                found[f"{package}.{dotted}"] = parameters(entry) if is_function else constant
    return found


def flags():
    """For each command and flag, how many values it takes."""
    from thirtyone.cli import _parser

    (commands,) = (action for action in _parser()._actions if isinstance(action, argparse._SubParsersAction))
    return {
        f"{command} {flag}": action.nargs
        for command, parser in commands.choices.items()
        for action in parser._actions
        for flag in action.option_strings or [action.metavar]
    }


def settings():
    """The default of each config key and rule option, and each value of an option with few."""
    from thirtyone.envs import PRESETS, Rules
    from thirtyone.train import load_config

    found = {f"preset {name}": options for name, options in PRESETS.items()}
    for algorithm in ("ppo", "dqn", "playout"):
        found |= {f"{algorithm} {key}": value for key, value in load_config({"algorithm": algorithm}).to_dict().items()}
    for key, field in Rules.model_fields.items():
        found[f"rules {key}"] = field.default
        if typing.get_origin(field.annotation) is typing.Literal:
            found |= {f"rules {key}={value}": True for value in typing.get_args(field.annotation)}
    return found


def surface():
    return {"python": python_names(), "flags": flags(), "settings": settings()}


if __name__ == "__main__":
    sections = [
        f'"{section}": {{\n' + ",\n".join(f"  {json.dumps(key)}: {json.dumps(each)}" for key, each in entries.items())
        for section, entries in surface().items()
    ]
    with open(sys.argv[1], "w") as file:
        file.write("{" + "\n},\n".join(sections) + "\n}}\n")
