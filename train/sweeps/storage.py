"""A sweep's storage path: the only disk that the driver and the workers need to share."""

import dataclasses
import json
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from ...agents.neural.checkpoint import HEADS_UP, LATEST
from ...agents.specs import file_named_by, names_class, split_mode
from ...common.errors import InputError
from ...common.extras import require
from ...common.formats import check_version
from ..config.loading import is_name
from ..config.references import CLASS_KEYS
from ..config.stored import migrated
from .plan import SweepPlan

FORMAT_VERSION = 1
_PLAN = "sweep.json"


def _map_specs(config: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """Return the config with `change` applied to every spec that may name a file."""
    changed = dict(config)
    for key in ("encoding", "start_from", *CLASS_KEYS):
        if config.get(key):
            changed[key] = change(config[key])
    changed["opponents"] = {change(spec): weight for spec, weight in config["opponents"].items()}
    for key in ("eval_against", "teachers"):
        if key in config:
            changed[key] = [change(spec) for spec in config[key]]
    return changed


def inside(location: str, name: str) -> str:
    """Return the path or URI of a sweep's file. A URI's query stays at its end."""
    if "://" not in location:
        return f"{location.rstrip('/')}/{name}"
    path, mark, query = location.partition("?")
    return f"{path.rstrip('/')}/{name}{mark}{query}"


class SweepStorage:
    """A local folder, or any URI that pyarrow opens, such as `s3://bucket/sweep`."""

    def __init__(self, location: str) -> None:
        fs = require("pyarrow.fs", "ray")
        self.is_local = "://" not in location
        self.location = str(Path(location).expanduser().resolve()) if self.is_local else location
        try:
            self.files, self.root = fs.FileSystem.from_uri(self.location)
        except (ValueError, OSError) as error:
            raise InputError(f"cannot open {location}: {error}") from None
        self.root = self.root.rstrip("/")

    def is_empty(self) -> bool:
        """Say whether no sweep has been stored here."""
        from pyarrow import fs

        try:
            entries = self.files.get_file_info(fs.FileSelector(self.root, allow_not_found=True))
        except OSError as error:
            raise InputError(f"cannot open {self.location}: {error}") from None
        return all(entry.base_name == ".lock" for entry in entries)

    def read(self, name: str) -> bytes:
        """Return the content of one of the sweep's files."""
        with self.files.open_input_stream(f"{self.root}/{name}") as stream:
            return stream.read()

    def write(self, name: str, content: bytes) -> None:
        """Write one of the sweep's files."""
        self.files.create_dir(str(PurePosixPath(self.root, name).parent))
        with self.files.open_output_stream(f"{self.root}/{name}") as stream:
            stream.write(content)

    def save_plan(self, plan: SweepPlan) -> None:
        """Store the plan with a copy of each file that it names."""
        stored: dict[str, str] = {}

        def upload(spec: str) -> str:
            source = file_named_by(spec)
            file = Path(source).expanduser()
            if file.is_dir() and not names_class(spec):
                file /= LATEST
            if spec not in stored and not is_name(source) and file.is_file():
                name = f"inputs/{len(stored)}/{file.name}"
                self.write(name, file.read_bytes())
                stored[spec] = name + split_mode(spec)[1].removeprefix(source)
            return spec

        for config in plan.configs:
            _map_specs(config, upload)
        upload(plan.against)
        content = {"format_version": FORMAT_VERSION, "plan": dataclasses.asdict(plan), "inputs": stored}
        self.write(_PLAN, json.dumps(content, indent=2).encode())

    def _content(self) -> dict[str, Any]:
        try:
            content = json.loads(self.read(_PLAN))
        except (OSError, ValueError):
            raise InputError(f"{self.location} is not a sweep: it has no readable {_PLAN}") from None
        check_version(self.location, content.get("format_version"), FORMAT_VERSION)
        return content

    def load_plan(self) -> SweepPlan:
        """Read the plan, with its specs as they were written."""
        plan = SweepPlan(**self._content()["plan"])
        return dataclasses.replace(plan, configs=[migrated(config) for config in plan.configs])

    def fetch_plan(self, folder: Path) -> SweepPlan:
        """Copy the plan's files into `folder`, and return the plan with its specs pointing there."""
        plan = self.load_plan()
        stored = self._content()["inputs"]
        for spec in stored.values():
            name = spec.removesuffix(f"#{HEADS_UP}").partition(":")[0]
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(self.read(name))

        def localise(spec: str) -> str:
            if spec not in stored:
                return spec
            prefix, _ = split_mode(spec)
            return prefix + str(folder / stored[spec])

        configs = [_map_specs(config, localise) for config in plan.configs]
        return dataclasses.replace(plan, configs=configs, against=localise(plan.against))
