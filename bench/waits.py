"""How long a user waits: for the first use, for a good agent and for a search.

Each is a program in a process of its own, which uses only what version 0.2.0 has too. So it can take turns with
another installation, given as the path of its Python.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from ..common.errors import InputError

# The search's estimate against champion-2 at texas has a standard deviation of 6.05 points a match.
_MATCHES_FOR_PRECISION = round((1.96 * 6.05 / 0.7) ** 2)
_FIRST_COMMANDS = {
    "advise": ["advise", "--hand", "AS 10S 5H", "--top", "9S"],
    "train": ["train", "quickstart", "--set", "total_steps=1"],
}
_QUICKSTART = """
import json, sys, time
from thirtyone.eval import evaluate
from thirtyone.train import train

keys, marks = {"seed": int(sys.argv[1]), "threads": 1, "eval_every": 10**12, "eval_matches": 2}, []
run = train("quickstart", "run", keys, progress=lambda status: marks.append((status.steps, time.process_time())))
(first_steps, start), (last_steps, end) = marks[2], marks[-2]  # without compilation and the last evaluation
(result,) = evaluate("run", "champion", matches=200_000, seed=2026).results
print(json.dumps({"seconds": (end - start) * run.steps / (last_steps - first_steps), "win_rate": result.win_rate}))
"""
_SEARCH = """
import json, sys, time
from thirtyone.eval import exploit_by_search

marks = []
exploit_by_search(
    "champion-2", seconds=1e6, matches=9, seed=int(sys.argv[1]), progress=lambda *_: marks.append(time.process_time())
)
print(json.dumps({"seconds": (marks[-1] - marks[0]) / (len(marks) - 1) * int(sys.argv[2])}))
"""


def _run(python: str, *words: object, is_first_use: bool = False) -> str:
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | ({"NUMBA_CACHE_DIR": folder} if is_first_use else {})
        done = subprocess.run([python, *map(str, words)], capture_output=True, text=True, cwd=folder, env=variables)
    if done.returncode:
        raise InputError(f"{python} could not run the benchmark: {done.stderr.strip().rpartition(os.linesep)[2]}")
    return done.stdout


def _in_turns(measure: Callable[[str, int], dict[str, float]], turns: int, beside: str | None) -> dict[str, float]:
    """Return the mean of each figure over the turns. Those of the other installation begin with `beside_`."""
    pythons, found = {"": sys.executable} | ({"beside_": beside} if beside else {}), dict[str, list[float]]()
    for turn in range(turns):
        for prefix, python in pythons.items():
            for name, value in measure(python, turn).items():
                found.setdefault(prefix + name, []).append(value)
    return {name: statistics.fmean(values) for name, values in found.items()}


def first_use(beside: str | None, command: str) -> dict[str, float]:
    """Time a command from start to end, with nothing compiled. `train` learns from one rollout."""

    def measure(python: str, _turn: int) -> dict[str, float]:
        start = time.perf_counter()
        _run(python, "-m", "thirtyone.cli", *_FIRST_COMMANDS[command], is_first_use=True)
        return {"seconds": time.perf_counter() - start}

    return _in_turns(measure, 3, beside)


def quickstart(beside: str | None) -> dict[str, float]:
    """Measure the processor time that `quickstart` trains for, and what it then wins against `champion`."""
    return _in_turns(lambda python, seed: json.loads(_run(python, "-c", _QUICKSTART, seed)), 3, beside)


def search(beside: str | None) -> dict[str, float]:
    """Estimate, from 48 matches, the processor time that the search needs for ±0.7 points against `champion-2`."""
    return _in_turns(
        lambda python, seed: json.loads(_run(python, "-c", _SEARCH, seed, _MATCHES_FOR_PRECISION)), 6, beside
    )
