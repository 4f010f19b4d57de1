"""Every public function and class says what it does, and the public API explains its arguments."""

import ast
import dataclasses
import importlib
import inspect
import re

import pytest
from helpers import ROOT

PACKAGES = ("envs", "envs.encodings", "agents", "agents.search", "eval", "train", "play", "cli")
SOURCES = sorted(file for marker in ROOT.glob("*/py.typed") for file in marker.parent.rglob("*.py"))
OPEN_SPIEL = ROOT / "envs" / "openspiel.py"  # which cannot be imported without its extra
COMMAND_PROTOCOL = {"add_arguments", "run"}  # of each module in cli/, whose docstring is the command's help


def is_documented(owner, name):
    """A method may rely on the one that it overrides."""
    return any(name in vars(base) and not base.__module__.startswith("thirtyone") for base in owner.__mro__) or any(
        inspect.getdoc(vars(base).get(name)) for base in owner.__mro__[1:] if name in vars(base)
    )


def undocumented(file):
    parts = file.relative_to(ROOT).with_suffix("").parts
    tree = ast.parse(file.read_text())
    found = [] if ast.get_docstring(tree) else ["the module"]
    for node in tree.body:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) or node.name.startswith("_"):
            continue
        if not ast.get_docstring(node) and not (parts[0] == "cli" and node.name in COMMAND_PROTOCOL):
            found.append(node.name)
        for method in node.body if isinstance(node, ast.ClassDef) else ():
            if isinstance(method, ast.FunctionDef) and method.name[0] != "_" and not ast.get_docstring(method):
                owner = getattr(importlib.import_module(".".join(("thirtyone", *parts))), node.name)
                is_setter = any(
                    isinstance(each, ast.Attribute) and each.attr == "setter" for each in method.decorator_list
                )
                found += [] if is_setter or is_documented(owner, method.name) else [f"{node.name}.{method.name}"]
    return [f"{'/'.join(parts)}: {name}" for name in found]


def test_every_public_definition_has_a_docstring():
    assert [name for file in SOURCES if file != OPEN_SPIEL for name in undocumented(file)] == []


@pytest.mark.slow
def test_so_has_every_one_that_needs_open_spiel():
    pytest.importorskip("pyspiel")
    assert undocumented(OPEN_SPIEL) == []


def members(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("thirtyone")]
    names = {name for base in ours for name in (*vars(base), *vars(base).get("__annotations__", ()))}
    if dataclasses.is_dataclass(kind):
        names.add("__init__")
    public = {name for name in names if name == "__init__" or not name.startswith(("_", "model_"))}
    return {name: getattr(kind, name, None) for name in sorted(public)}


def unexplained(label, names, text):
    wanted = [name for name in names if name not in ("self", "cls")]
    return [
        f"{label}: {name}" for name in wanted if not re.search(rf"`{name}[`(]|^ +{name}:", text or "", re.MULTILINE)
    ]


@pytest.mark.parametrize("package", PACKAGES)
def test_the_public_api_explains_its_arguments(package):
    module, missing = importlib.import_module(f"thirtyone.{package}"), []
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.isfunction(value):
            missing += unexplained(name, inspect.signature(value).parameters, inspect.getdoc(value))
        for member, inner in members(value).items() if inspect.isclass(value) else ():
            if member == "__init__" and inspect.isfunction(inner) and not hasattr(value, "model_fields"):
                docs = "\n".join(inspect.getdoc(base) or "" for base in value.__mro__)
                names = [each.name for each in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else None
                missing += unexplained(name, names or inspect.signature(inner).parameters, docs)
            elif inspect.isfunction(inner) or inspect.ismethod(inner):
                docs = inspect.getdoc(inner)
                missing += unexplained(f"{name}.{member}", inspect.signature(inner).parameters, docs)
    assert missing == []
