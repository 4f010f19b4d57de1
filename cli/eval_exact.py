"""The work and the reports of `eval --exact`."""

import argparse
import json
from collections.abc import Sequence

from ..agents.base import Agent
from ..common.progress import ProgressBar, say
from ..envs.tree.size import tree_size
from ..eval.exact.matchups import evaluate_exactly
from ..eval.reporting.exact import exact_csv, matchup_grid
from ..eval.reporting.terminal import print_grids
from . import options
from .output import csv_output, stdout_to_stderr


def run(arguments: argparse.Namespace, agent: Agent, against: Sequence[str]) -> int:
    sizes, rule_sets = options.chosen_games(arguments, [agent])
    for rules in rule_sets:
        for players in sizes:
            tree_size(rules, players)
    sheet = csv_output(arguments)
    with stdout_to_stderr(), ProgressBar("states") as bar:
        by_game = [evaluate_exactly(agent, against, rules, progress=bar) for rules in rule_sets]

    results = [result for game in by_game for result in game]
    if sheet:
        sheet.write(exact_csv(results))
        if sheet.path:
            say(f"Wrote {sheet.path}")
    if arguments.json:
        print(json.dumps({"results": [result.to_dict() for result in results]}, indent=2))
    elif not sheet or sheet.path:
        print_grids([matchup_grid(game) for game in by_game])
    return 0
