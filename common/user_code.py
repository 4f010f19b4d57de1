"""Tells a user's own source files from installed libraries, and finds those that a class draws on."""

import ast
import functools
import hashlib
import importlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .plugins import load_named, split_class_spec

_PACKAGE = __name__.partition(".")[0]


def _is_installed(path: Path) -> bool:
    libraries = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
    return any(path.resolve().is_relative_to(Path(folder).resolve()) for folder in libraries)


@functools.cache
def is_users_module(name: str) -> bool:
    """Say whether an imported module is a user's own, and not a library's or ours."""
    file = getattr(sys.modules.get(name), "__file__", None)
    if name.partition(".")[0] in (_PACKAGE, *sys.stdlib_module_names):
        return False
    return not file or not _is_installed(Path(file))


def _imports(file: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield each name that a file may import, in parts, with its number of leading dots."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # importing it will say what is wrong
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = node.module.split(".") if node.module else []
            yield from ((node.level, [*package, alias.name]) for alias in node.names)


def _files_of(root: Path, parts: list[str]) -> Iterator[Path]:
    """Yield the files under `root` that importing a dotted name runs."""
    for length in range(1, len(parts) + 1):
        module = root.joinpath(*parts[:length])
        yield from filter(Path.is_file, (module.with_suffix(".py"), module / "__init__.py"))


def source_hashes(spec: str) -> dict[str, str]:
    """Hash the file that `FILE.py:Name` or `module:Name` names, and each file of the user's that it imports.

    The keys are the files' names as an import would find them, so they stay the same if the code is moved.
    """
    source, _ = split_class_spec(spec) or (_PACKAGE, "")
    if source.endswith(".py"):
        entry = Path(source).expanduser().resolve()
    elif source.partition(".")[0] == _PACKAGE:
        return {}
    else:
        load_named(spec)
        entry = Path(importlib.import_module(source).__file__ or "").resolve()
    roots = [entry.parent, *(Path(folder).resolve() for folder in sys.path if not _is_installed(Path(folder)))]

    names = {entry: Path(entry.name)}
    unread = [entry]
    while unread:
        file = unread.pop()
        for level, parts in _imports(file):
            for root in [file.parents[level - 1]] if level else roots:
                for imported in _files_of(root, parts):
                    if imported not in names and parts[0] != _PACKAGE:
                        names[imported] = imported.relative_to(root)
                        unread.append(imported)

    digests: dict[str, Any] = {}
    for file, name in names.items():
        digest = digests.setdefault(name.as_posix(), hashlib.sha256())
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return {name: digest.hexdigest() for name, digest in digests.items()}
