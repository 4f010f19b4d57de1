"""MkDocs hooks. They add the pages that are no files in docs/: README, changelog, examples and API reference."""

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
    package = ROOT / "build" / "api" / "thirtyone"
    shutil.rmtree(package, ignore_errors=True)
    for marker in ROOT.glob("*/py.typed"):
        shutil.copytree(marker.parent, package / marker.parent.name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "__init__.py", package)


def on_files(files: Files, config: Any) -> Files:
    for source, page in (("README.md", "index.md"), ("CHANGELOG.md", "changelog.md")):
        text = (ROOT / source).read_text(encoding="utf-8")
        files.append(File.generated(config, page, content=text.replace("](docs/", "](")))
    for package in PACKAGES:
        files.append(File.generated(config, f"api/{package}.md", content=_api_page(package)))
    for path in sorted((ROOT / "examples").glob("*.*")):
        name = f"examples/{path.name}"
        text = path.read_text(encoding="utf-8")
        if path.suffix != ".ipynb":
            name = f"{name}.md"
            text = f"# {path.name}\n\n````{path.suffix[1:]}\n{text}````\n"
        files.append(File.generated(config, name, content=text, inclusion=InclusionLevel.NOT_IN_NAV))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Point the links that leave docs/ at the pages that stand for those files."""
    markdown = re.sub(r"(?<=[(/])(examples/\w+\.(?:py|yaml))\)", r"\1.md)", markdown)
    markdown = markdown.replace("../CHANGELOG.md", "changelog.md").replace("(CHANGELOG.md)", "(changelog.md)")
    return markdown.replace("../examples/", "examples/").replace("../README.md", "index.md")
