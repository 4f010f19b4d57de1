"""Trains the parts of `champion-3`: champion_3.py [PART ...], or none for all.

A part takes one to three hours of one core, and resumes if it is stopped. Its policy, its critic and its cost are then
kept in the folder `champion_3_parts`.
"""

import dataclasses
import json
import shutil
import sys
from pathlib import Path
from typing import Any

from measuring import cost, trained
from pages import ROOT

from thirtyone.agents.neural.checkpoint import LATEST, Checkpoint
from thirtyone.agents.neural.critic import CRITIC
from thirtyone.train import load_config

KEPT = ROOT / "scripts" / "champion_3_parts"
MANY = "champion-3"
HEADS_UP = "champion-3-heads-up"

# A fork goes on from the two-player part, more gently, and with more of the positions that self-play seldom reaches.
FORK = {
    "start_from": str(KEPT / HEADS_UP),
    "total_steps": 4.5e7,
    "learning_rate": 4e-4,
    "muon_learning_rate": 0.004,
    "temperature": 0.016,
    "final_temperature": 0.01,
    "odd_starts": 0.15,
}

# Each part's shipped config, and the keys that replace that config's own.
PARTS: dict[str, tuple[str, dict[str, Any]]] = {
    MANY: (MANY, {}),
    HEADS_UP: (HEADS_UP, {}),
    "champion-3-fork-1": (HEADS_UP, FORK | {"seed": 1}),
    "champion-3-fork-2": (HEADS_UP, FORK | {"seed": 2}),
}


def portable(policy: Checkpoint) -> Checkpoint:
    """Return the policy with its `start_from` relative to the repository, so that it names no user's folder."""
    start = policy.config["start_from"]
    if start is None:
        return policy
    relative = Path(start).relative_to(ROOT).as_posix()
    return dataclasses.replace(policy, config=policy.config | {"start_from": relative})


def make_part(name: str) -> None:
    """Train one part and keep it, unless it is kept already."""
    folder = KEPT / name
    if (folder / "cost.json").exists():
        return
    config, overrides = PARTS[name]
    status = trained(name, load_config(config, overrides))
    folder.mkdir(parents=True, exist_ok=True)
    portable(Checkpoint.load(status.folder)).save(folder / LATEST)
    shutil.copyfile(status.folder / CRITIC, folder / CRITIC)
    (folder / "cost.json").write_text(json.dumps(cost(status)) + "\n")


if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        make_part(part)
