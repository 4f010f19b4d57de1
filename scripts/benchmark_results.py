"""Trains the published methods of the benchmark, and stores their curves in the package. It takes about an hour."""

import json

from experiments import METHODS, SOLVED, trained
from finished import finished
from pages import ROOT

from thirtyone.eval import exploitability, solve
from thirtyone.train.runs.benchmark import SEEDS, STORED, benchmark_config
from thirtyone.train.runs.curve_log import read_scalars
from thirtyone.train.runs.evaluator import EXPLOITABILITY
from thirtyone.train.runs.folder import RunFolder


def curve(method: str, seed: int) -> list[tuple[int, float]]:
    """Train one run, unless it is there already, and return its exploitability by steps."""
    config = benchmark_config(METHODS[method]).model_copy(update={"seed": seed})
    points = read_scalars(RunFolder(trained(f"benchmark-{method}/seed-{seed}", config).folder).curves)
    return [(step, round(tags[EXPLOITABILITY], 6)) for step, tags in points.items() if EXPLOITABILITY in tags]


if __name__ == "__main__":
    curves = {method: [curve(method, seed) for seed in SEEDS] for method in METHODS}
    references = {"CFR solution": finished(solve("small", target=SOLVED["small"])).exploitability}
    references |= {agent: exploitability(agent, "small").exploitability for agent in ("expert", "guide", "random")}
    content = {"curves": curves, "references": {name: round(value, 6) for name, value in references.items()}}
    (ROOT / "train" / "runs" / STORED).write_text(json.dumps(content, separators=(",", ":")) + "\n")
