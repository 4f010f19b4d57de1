"""Loads a user's own class or function from `path/to/file.py:Name` or `module:Name`."""

import hashlib
import importlib
import importlib.util
import os
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from .errors import PLUGIN_PREFIX, InputError, describe_error, suggest
from .generators import seeded_generators

USER_ERRORS = (Exception, SystemExit)  # `sys.exit(0)` in a user's code must not pass for success
_SPEC = re.compile(r"(.+\.py|[\w.]+):(\w+)")


def split_class_spec(spec: str) -> tuple[str, str] | None:
    """Split `FILE.py:Name` or `module:Name` in two. Returns None for any other text."""
    found = _SPEC.fullmatch(spec)
    return (found[1], found[2]) if found else None


def _import_file(path: Path) -> ModuleType:
    source = path.read_bytes()
    name = f"{PLUGIN_PREFIX}{hashlib.sha256(bytes(path) + source).hexdigest()[:12]}"
    if name not in sys.modules:
        found = importlib.util.spec_from_file_location(name, path)
        assert found
        sys.modules[name] = importlib.util.module_from_spec(found)
        try:
            # Python's cached bytecode would miss an edit that keeps the file's size, made within the same second.
            exec(compile(source, path, "exec"), vars(sys.modules[name]))
        except BaseException:
            del sys.modules[name]
            raise
        cloudpickle.register_pickle_by_value(sys.modules[name])  # a worker could not import it by this name
    return sys.modules[name]


def load_named(spec: str, kind: str = "class") -> Any:
    """Import the class or function that a spec names. `kind` says which it is, for the message of an `InputError`."""
    source, name = split_class_spec(spec) or (spec, "")
    path = Path(source).expanduser().resolve() if source.endswith(".py") else None
    if not name or (path and not path.is_file()):
        raise InputError(f"cannot load {spec}: " + (f"there is no file {source}" if name else f"name the {kind} too"))
    # As for a script, the file's neighbours, or modules in the working folder, can be imported.
    folder = str(path.parent) if path else os.getcwd()
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        module = _import_file(path) if path else importlib.import_module(source)
    except USER_ERRORS as error:
        raise InputError(f"cannot import {source}: {describe_error(error)}") from error
    if not hasattr(module, name):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
        raise InputError(f"{source} has no {kind} {name}" + (f"; {suggest(name, own)}" if own else ""))
    return getattr(module, name)


def build_class(spec: str) -> Any:
    """Import the class that a spec names, and return an instance built with no arguments."""
    with seeded_generators(0):
        kind = load_named(spec)
        try:
            return kind()
        except USER_ERRORS as error:
            raise InputError(f"cannot build {spec} with no arguments: {describe_error(error)}") from error
