"""Keeps a run to the code that it began with, so that it never ends as a blend of two algorithms."""

from pathlib import Path

from ...agents.specs import names_class, split_mode
from ...common.user_code import source_hashes
from ..config.references import CLASS_KEYS
from ..config.schema import TrainConfig

# By each class or function that the config names, and then by file.
CodeHashes = dict[str, dict[str, str]]


def code_hashes(config: TrainConfig) -> CodeHashes:
    """Hash every file of the user's that a run of this config loads."""
    specs = [getattr(config, key, "") for key in (*CLASS_KEYS, "encoding")] + config.agent_specs
    hashes: CodeHashes = {}
    for spec in filter(names_class, specs):
        own = split_mode(spec)[1]
        hashes.setdefault(Path(own).name, {}).update(source_hashes(own))
    return hashes


def changed_files(before: CodeHashes, after: CodeHashes) -> list[str]:
    """Return the files that both have, with different contents. One that only one has was imported by an edit."""
    changed = set()
    for spec in before.keys() & after.keys():
        for name in before[spec].keys() & after[spec].keys():
            if before[spec][name] != after[spec][name]:
                changed.add(name)
    return sorted(changed)
