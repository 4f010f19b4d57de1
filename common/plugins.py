"""Builds a user's own class from `path/to/file.py:Name` or `module:Name`."""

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

from .errors import InputError, suggest

_SPEC = re.compile(r"(.+\.py|[\w.]+):(\w+)")


def split_class_spec(spec: str) -> tuple[str, str] | None:
    """The file or module and the class name, if `spec` has that form."""
    found = _SPEC.fullmatch(spec)
    return (found[1], found[2]) if found else None


def _import_file(path: Path) -> ModuleType:
    name = f"thirtyone_plugin_{hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:12]}"
    if name not in sys.modules:
        found = importlib.util.spec_from_file_location(name, path)
        assert found and found.loader
        sys.modules[name] = importlib.util.module_from_spec(found)
        try:
            found.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
        cloudpickle.register_pickle_by_value(sys.modules[name])  # a worker could not import it by this name
    return sys.modules[name]


def build_class(spec: str) -> Any:
    """Import the class and call it with no arguments."""
    source, name = split_class_spec(spec) or (spec, "")
    path = Path(source).expanduser().resolve() if source.endswith(".py") else None
    if path and not path.is_file():
        raise InputError(f"cannot load {spec}: there is no file {source}")
    # As for a script, the file's neighbours, or modules in the working folder, can be imported.
    folder = str(path.parent) if path else os.getcwd()
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        module = _import_file(path) if path else importlib.import_module(source)
    except Exception as error:
        raise InputError(f"cannot import {source}: {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise InputError(f"{source} has no class {name}" + (f"; {suggest(name, classes)}" if classes else ""))
    try:
        return getattr(module, name)()
    except Exception as error:
        raise InputError(f"cannot build {spec} with no arguments: {type(error).__name__}: {error}") from error
