"""MkDocs hooks. They add the pages that are no files in docs/: the README, the examples and the API reference."""

import importlib
import inspect
import re
import shutil
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files, InclusionLevel

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("envs", "agents", "agents.search", "eval", "train", "play")


def _api_page(package: str) -> str:
    module = importlib.import_module(f"thirtyone.{package}")
    exported = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    defined = [each for each in exported.values() if inspect.isclass(each) or inspect.isroutine(each)]
    constants = ", ".join(f"`{name}`" for name in exported if name.isupper())
    parts = [f"# `thirtyone.{package}`", module.__doc__ or "", constants and f"Its constants are {constants}."]
    return "\n\n".join([*parts, *(f"::: {each.__module__}.{each.__name__}" for each in defined)])


def on_startup(**_: Any) -> None:
    """Copy the source into a folder with the package's name, since mkdocstrings finds it by that name."""
    shutil.rmtree(package := ROOT / "build" / "api" / "thirtyone", ignore_errors=True)
    for marker in ROOT.glob("*/py.typed"):
        shutil.copytree(marker.parent, package / marker.parent.name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "__init__.py", package)


def on_files(files: Files, config: Any) -> Files:
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    files.append(File.generated(config, "index.md", content=readme.replace("](docs/", "](")))
    for package in PACKAGES:
        files.append(File.generated(config, f"api/{package}.md", content=_api_page(package)))
    for path in sorted((ROOT / "examples").glob("*.*")):
        name, text, unlisted = f"examples/{path.name}", path.read_text(encoding="utf-8"), InclusionLevel.NOT_IN_NAV
        if path.suffix != ".ipynb":
            name, text = f"{name}.md", f"# {path.name}\n\n````{path.suffix[1:]}\n{text}````\n"
        files.append(File.generated(config, name, content=text, inclusion=unlisted))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Point the links that leave docs/ at the pages that stand for those files."""
    markdown = re.sub(r"(?<=[(/])(examples/\w+\.(?:py|yaml))\)", r"\1.md)", markdown)
    return markdown.replace("../examples/", "examples/").replace("../README.md", "index.md")
