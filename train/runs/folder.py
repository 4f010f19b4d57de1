"""The folder that a run writes."""

import itertools
import json
import platform
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from ...agents.base import Agent
from ...agents.neural.checkpoint import FORMAT_VERSION as CHECKPOINT_VERSION
from ...agents.neural.checkpoint import LATEST, SNAPSHOTS, checkpoint_path
from ...agents.neural.critic import CRITIC
from ...agents.specs import agent_from_file, load_agent, played_as, split_mode
from ...common.agent_names import BASELINES
from ...common.errors import InputError, option_name
from ...common.files import write_atomically
from ...common.formats import check_version
from ...common.locking import LOCK, MARKER
from ...common.shell import shell_words
from ...common.tensor_file import read_tensor_file
from ...common.yaml_file import to_yaml
from ..config.loading import RUN_CONFIG, RUN_INFO
from ..config.schema import TrainConfig
from ..experience.league import PAST, SELF
from ..torchrun import torchrun_id
from .code_record import changed_files, code_hashes

FORMAT_VERSION = 1
STATE_VERSION = 4
_LIBRARIES = ("thirtyone", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib", "gymnasium")


def numbered_folders(parent: str, name: str) -> Iterator[Path]:
    """Yield `parent/name`, `parent/name-2` and so on, up to and including the first that does not exist."""
    for number in itertools.count(1):
        path = Path(parent, name if number == 1 else f"{name}-{number}")
        yield path
        if not path.exists():
            return


def unused_folder(parent: str, name: str) -> Path:
    """Return `parent/name`, or that with the first number after it that is free. The folder is not created."""
    return list(numbered_folders(parent, name))[-1]


def is_unused(path: Path) -> bool:
    """Say whether nothing would be lost by starting here. The hidden leftovers of a killed start do not count."""
    return not path.exists() or (
        path.is_dir()
        and all(entry.name in (LOCK, MARKER) or entry.name.endswith(".partial") for entry in path.iterdir())
    )


class RunFolder:
    """The paths of a run's files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / RUN_CONFIG
        self.info = path / RUN_INFO
        self.latest = path / LATEST
        self.best = path / "best.safetensors"
        self.state = path / "resume.safetensors"
        self.curves = path / "tensorboard"
        self.critic = path / CRITIC
        self.progress = path / "progress.csv"

    def snapshot(self, steps: int) -> Path:
        """Return the path of the checkpoint at this step."""
        return self.path / SNAPSHOTS / f"step-{steps:012d}.safetensors"

    def require_unused(self) -> None:
        """Raise `InputError` unless a new run may start here."""
        out = option_name("`out`", "--out")
        resume = option_name("resume()", "--resume")
        if self.config.exists():
            raise InputError(f"{self.path} already holds a run. Continue it with {resume}, or choose another {out}")
        if not is_unused(self.path):
            raise InputError(f"{self.path} already exists and is not an empty folder; choose another {out}")

    def require_run(self) -> None:
        """Raise `InputError` unless this is a run folder of a format that can be read."""
        if not self.config.is_file():
            raise InputError(f"cannot resume {self.path}: it is not a run folder, as it has no {self.config.name}")
        details = self.details()
        if "format_version" in details:  # the resume state has its own version
            check_version(self.path, details["format_version"], FORMAT_VERSION)

    def details(self) -> dict[str, Any]:
        """Return what `run.json` says of how the run began, or nothing if that is missing or damaged."""
        try:
            return dict(json.loads(self.info.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def saved_config(self) -> dict[str, Any] | None:
        """Return the config of the last save.

        A resume state of version 1 has none, but the checkpoint beside it does.
        """
        files = (self.state, "resume state", STATE_VERSION), (self.latest, "checkpoint", CHECKPOINT_VERSION)
        for file, kind, version in files:
            if file.exists():
                header, _ = read_tensor_file(file, kind, version)
                if header.get("config"):
                    return header["config"]
        return None

    def _copy_of(self, spec: str, specs: list[str]) -> Path:
        return self.path / "inputs" / f"{specs.index(spec)}.safetensors"

    def record(self, config: TrainConfig) -> None:
        """Write the config, the libraries' versions and the code's hashes, and copy the opponents' checkpoints."""
        write_atomically(self.config, to_yaml(config.to_dict()))
        for spec in config.agent_specs:
            copy = self._copy_of(spec, config.agent_specs)
            source = _file_of(spec)
            if source and not copy.exists():
                write_atomically(copy, source.read_bytes())
        details = self.details() or _provenance()
        if "code" not in details:
            self._write_details(details | {"code": code_hashes(config)})

    def _write_details(self, details: dict[str, Any]) -> None:
        write_atomically(self.info, json.dumps(details, indent=2) + "\n")

    def require_same_code(self, config: TrainConfig, accepts_changes: bool = False) -> None:
        """Raise `InputError` if a user's file has changed since the run began. If it `accepts_changes`, note that."""
        details = self.details()
        hashes = code_hashes(config)
        changed = changed_files(details.get("code", {}), hashes)
        if not changed:
            return
        if not accepts_changes:
            flag = option_name("accept_code_changes=True", "--accept-code-changes")
            raise InputError(
                f"{' and '.join(changed)} changed after the run in {self.path} began, so its results are those of the "
                f"old code. Train in another folder or, if the change is harmless, go on with {flag}"
            )
        steps = (
            read_tensor_file(self.latest, "checkpoint", CHECKPOINT_VERSION)[0]["steps"] if self.latest.exists() else 0
        )
        change = {"steps": steps, "files": changed, "earlier_code": details["code"]}
        self._write_details(details | {"code": hashes, "code_changes": [*details.get("code_changes", []), change]})

    def load_agent(self, spec: str, specs: list[str]) -> Agent:
        """Load one of the config's `specs`, from the run's own copy if it has one."""
        copy = self._copy_of(spec, specs)
        prefix, name = split_mode(spec)
        return played_as(agent_from_file(copy, name), prefix) if copy.exists() else load_agent(spec)


def _file_of(spec: str) -> Path | None:
    """Return the file that an opponent is loaded from, if there is one."""
    path = checkpoint_path(split_mode(spec)[1])
    if spec in (SELF, PAST, *BASELINES) or not path.exists():
        return None
    return path / LATEST if path.is_dir() else path


def _provenance() -> dict[str, Any]:
    """Return the content of `run.json`."""
    versions = {"python": platform.python_version()} | {name: metadata.version(name) for name in _LIBRARIES}
    info = {"format_version": FORMAT_VERSION, "command": shell_words(*sys.argv), "versions": versions}
    if torchrun_id() is not None:
        info["torchrun_id"] = torchrun_id()
    return info | {"platform": platform.platform()}
