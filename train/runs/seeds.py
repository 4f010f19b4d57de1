"""One config with several seeds, side by side on this machine's cores."""

import dataclasses
import os
import signal
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ...agents.neural.architectures import known_classes, network_classes
from ...common.errors import InputError, WorkerError, option_name, warn
from ...common.machine import available_cores
from ...common.settings import normal_keys
from ...common.stopping import deferred_signals
from ...common.values import as_list, whole_number
from ...common.workers import processes
from ...common.yaml_file import read_yaml
from ...envs.encodings import ENCODINGS, register_encoding
from ..config.loading import (
    ConfigSpec,
    Overrides,
    apply_overrides,
    config_from,
    load_config,
    parse_overrides,
    warn_of_idle_keys,
)
from .driver import RunStatus, TrainingError, changed_key, resume
from .folder import RunFolder, locked

Progress = Callable[[int, int], None]  # steps trained, and planned in all

_MOST_SEEDS = 1000
# The keys in which the runs of one method may differ. None but the seed changes what is learned, beyond rounding.
MAY_DIFFER = (
    "seed", "eval_every", "eval_matches", "eval_against", "eval_exploitability", "save_seconds", "device", "threads",
    "precision",
)  # fmt: skip


def seed_folders(folder: str | os.PathLike[str]) -> list[Path]:
    """Return the run folders directly inside a folder, unless it is a run folder itself."""
    path = Path(folder).expanduser()
    found = [] if RunFolder(path).config.exists() else [file.parent for file in path.glob("*/config.yaml")]
    return sorted(found, key=lambda run: (len(run.name), run.name))


def _resume_in_worker(
    folder: Path, overrides: Overrides, scratch_folder: Path, encodings: list[Any], networks: list[Any]
) -> tuple[RunStatus | None, list[str]]:
    """Run one seed. It writes its steps to a file for the parent, and stops if the parent leaves a file `.stop`."""

    def report_steps(status: RunStatus) -> None:
        (scratch_folder / folder.name).write_text(str(status.steps))
        if (scratch_folder / ".stop").exists():
            signal.raise_signal(signal.SIGTERM)

    if (scratch_folder / ".stop").exists():
        return None, []
    # A run handles SIGTERM only if it is not ignored, as it is in a worker.
    signal.signal(signal.SIGTERM, lambda *_: None)
    for encoding in encodings:
        register_encoding(encoding)
    with network_classes(networks), warnings.catch_warnings(record=True) as caught:
        return resume(folder, overrides, progress=report_steps), [str(each.message) for each in caught]


def _steps_made(scratch_folder: Path) -> int:
    return sum(int(file.read_text() or 0) for file in scratch_folder.glob("[!.]*"))


def _run(folders: list[Path], overrides: Overrides, progress: Progress | None) -> list[RunStatus]:
    configs = []
    for folder in folders:
        apply_overrides(document := read_yaml(RunFolder(folder).config), overrides)
        configs.append(config_from(document, check_references=False))
    at_once = min(
        max(available_cores() // max((each.threads or 1) * each.workers for each in configs), 1), len(folders)
    )
    own = list(ENCODINGS.values()), known_classes()
    try:
        with tempfile.TemporaryDirectory() as scratch, deferred_signals() as signals, processes(at_once) as pool:
            runs = [pool.submit(_resume_in_worker, folder, overrides, Path(scratch), *own) for folder in folders]
            while not all(run.done() for run in runs):
                if signals:
                    Path(scratch, ".stop").touch()
                if progress:
                    progress(_steps_made(Path(scratch)), sum(config.total_steps for config in configs))
                time.sleep(0.1)
            outcomes = [run.result() for run in runs]  # one that fails leaves the others to finish
    except WorkerError as error:
        raise TrainingError(f"training stopped: {error}. Each run's last save is intact") from None
    for message in dict.fromkeys(message for _, messages in outcomes for message in messages):
        warn(message)
    statuses = []
    for folder, config, (status, _) in zip(folders, configs, outcomes, strict=True):
        status = status or RunStatus(folder, config, 0, 0.0, {}, "")
        is_stopped = signals and status.steps < config.total_steps
        statuses.append(dataclasses.replace(status, stopped_by=signals[0]) if is_stopped else status)
    return statuses


def train_seeds(
    config: ConfigSpec,
    out: str | os.PathLike[str],
    seeds: Sequence[int],
    overrides: Overrides = (),
    *,
    progress: Progress | None = None,
) -> list[RunStatus]:
    """Train one config with several seeds, side by side. A run that is there already goes on from its last save.

    Args:
        config: A YAML file, a shipped config's name, a mapping of keys, or a config.
        out: The folder that gets a run folder `seed-N` for each seed.
        seeds: The seeds.
        overrides: Changes to the config, as for `load_config`.
        progress: Called with the steps trained and the steps planned.

    Returns:
        Where each run ended.

    Raises:
        InputError: The config is not valid, or the folder holds runs of another.
        TrainingError: A run could not go on.
    """
    seeds, parent = [whole_number("a seed", seed, 0) for seed in as_list("seeds", seeds)], Path(out).expanduser()
    if len(set(seeds)) < len(seeds) or len(seeds) > _MOST_SEEDS:
        raise InputError(f"seeds must be different numbers, and at most {_MOST_SEEDS:,}")
    if any(key.strip().lower() == "seed" for key, _ in parse_overrides(overrides)):
        raise InputError(f"seed cannot be set beside {option_name('`seeds`', '--seeds')}")
    if RunFolder(parent).config.exists():
        raise InputError(f"{out} is a run folder itself; choose another {option_name('`out`', '--out')}")
    base = load_config(config, overrides)
    warn_of_idle_keys(base)
    runs = {
        RunFolder(parent / f"seed-{seed}"): base.model_copy(update={"seed": seed, "threads": base.threads or 1})
        for seed in seeds
    }
    for folder, each in runs.items():
        if not folder.config.exists():
            folder.require_unused()
        elif key := changed_key(read_yaml(folder.config).data, each.to_dict()):
            raise InputError(
                f"{folder.path} holds a run with another {key}; choose another {option_name('`out`', '--out')}"
            )
    for folder, each in runs.items():
        if not folder.config.exists():
            with locked(folder.path):
                folder.record(each)
    return _run([folder.path for folder in runs], {"total_steps": base.total_steps}, progress)


def _require_one_method(out: str | os.PathLike[str], folders: list[Path]) -> None:
    """Refuse runs that merely share a folder, since an override would change them all."""
    configs = {}
    for folder in folders:
        RunFolder(folder).require_run()
        configs[folder.name] = normal_keys(read_yaml(RunFolder(folder).config).data)
    # Seeds that were begun together stay a group even if one has been extended.
    ignored = (*MAY_DIFFER, *["total_steps"] * all(name.startswith("seed-") for name in configs))
    first, *others = configs.values()
    key = next(filter(None, (changed_key(first, other, ignored) for other in others)), None)
    if key or len({str(config.get("seed")) for config in configs.values()}) < len(configs):
        cause = f"they differ in {key}" if key else "some have the same seed"
        listing = "".join(f"\n  {folder}" for folder in folders)
        raise InputError(f"the runs in {out} are not seeds of one config, as {cause}. Resume one of them:{listing}")


def resume_seeds(
    out: str | os.PathLike[str], overrides: Overrides = (), *, progress: Progress | None = None
) -> list[RunStatus]:
    """Continue every run in a folder of seeds.

    Args:
        out: The folder.
        overrides: Changes to the few keys that may change, for every run.
        progress: Called with the steps trained and the steps planned.

    Returns:
        Where each run ended.

    Raises:
        InputError: The folder holds no runs, or runs that are not seeds of one config, or a key cannot change.
        TrainingError: A run could not go on.
    """
    if not (folders := seed_folders(out)):
        raise InputError(f"cannot resume {out}: it holds no run folders")
    _require_one_method(out, folders)
    return _run(folders, overrides, progress)
