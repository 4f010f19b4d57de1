"""Trains the parts of `champion-3`, each by the shipped config of its name: champion_3.py [PART ...], or none for all.

A part takes two to three hours of one core, and resumes if it is stopped. Its policy, its critic and its cost are then
kept in the folder `champion_3_parts`, which a later part can name as its `start_from`.
"""

import json
import shutil
import sys

from measuring import cost, trained
from pages import ROOT

from thirtyone.agents.neural.checkpoint import LATEST
from thirtyone.agents.neural.critic import CRITIC

PARTS = "champion-3", "champion-3-heads-up"
KEPT = ROOT / "scripts" / "champion_3_parts"


def make_part(name: str) -> None:
    """Train one part and keep it, unless it is kept already."""
    folder = KEPT / name
    if (folder / "cost.json").exists():
        return
    status = trained(name, name)
    folder.mkdir(parents=True, exist_ok=True)
    for file in (LATEST, CRITIC):
        shutil.copyfile(status.folder / file, folder / file)
    (folder / "cost.json").write_text(json.dumps(cost(status)) + "\n")


if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        make_part(part)
