"""Compares groups of runs over their seeds."""

import itertools
import math
import os
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ...agents.base import Agent
from ...agents.neural.checkpoint import LATEST, Checkpoint
from ...agents.specs import AgentSpec, load_agent
from ...common.errors import InputError, warn
from ...common.values import as_list, choose, whole_number
from ...envs.game.rules import Rules, load_rules
from ...envs.tree.size import tree_size
from ...eval.evaluation import evaluate
from ..config.stored import changed_key
from .code_record import changed_files
from .comparison_results import BY_WIN_RATE, METRICS, Curve, RunComparison, compare_pair, group_of
from .curve_log import read_scalars, seconds_by_step
from .evaluator import EXPLOITABILITY, WIN_RATE, mean_exploitability, tag_name
from .folder import RunFolder
from .seeds import MAY_DIFFER, seed_folders


def _members(path: Path) -> list[Path]:
    """Return the runs of a group: the path itself, or else the run folders in it, or else the checkpoints."""
    if not path.is_dir() or RunFolder(path).latest.exists():
        return [path]
    without_config = sorted(file.parent for file in path.glob(f"*/{LATEST}"))
    return list(dict.fromkeys(seed_folders(path) + without_config)) or sorted(path.glob("*.safetensors"))


def _runs_in(folder: Any) -> dict[Path, Checkpoint]:
    """Load the latest checkpoint of each run in a group, provided that the runs are seeds of one method."""
    found = _members(Path(folder).expanduser())
    runs = {run: Checkpoint.load(run) for run in found if run.is_file() or RunFolder(run).latest.exists()}
    if not runs:
        raise InputError(f"{folder} is neither a run folder nor a folder of them")
    unstarted = [run.name for run in found if run not in runs]
    if unstarted:
        warn(f"{folder}: left out {', '.join(unstarted)}, with no checkpoint yet. Resume the folder to train them")
    for one, other in itertools.combinations(runs, 2):
        _require_independent_seeds(folder, one, runs[one], other, runs[other])
    return runs


def _require_independent_seeds(folder: Any, one: Path, first: Checkpoint, other: Path, second: Checkpoint) -> None:
    if "seed" not in first.config or "seed" not in second.config:
        # Saved by `save_policy`, so only the weights can be compared.
        if first.to_bytes() == second.to_bytes():
            raise InputError(f"{one} and {other} are the same policy, so they are not independent")
        return
    key = changed_key(first.config, second.config, MAY_DIFFER)
    if key:
        values = f"{key} is {first.config.get(key)} in {one.name} and {second.config.get(key)} in {other.name}"
        raise InputError(f"the runs in {folder} are not seeds of one method: {values}. Give each method its own folder")
    changed = changed_files(*(RunFolder(run).details().get("code", {}) for run in (one, other)))
    if changed:
        raise InputError(f"{one} and {other} ran different versions of {changed[0]}. Give each method its own folder")
    if first.config["seed"] == second.config["seed"]:
        raise InputError(f"{one} and {other} both have the seed {first.config['seed']}, so they are not independent")


def _games_of(checkpoint: Checkpoint) -> tuple[list[int], list[Rules]]:
    """Return the table sizes and the rule sets that a run trained on, or the default game if it does not say."""
    sizes = sorted(set(checkpoint.players)) or [2]
    rule_sets = list(dict.fromkeys(map(load_rules, checkpoint.rules))) or [load_rules()]
    return sizes, rule_sets


def _game_names(checkpoint: Checkpoint) -> list[str]:
    sizes, rule_sets = _games_of(checkpoint)
    return [f"{size} players, {rules}" for rules in rule_sets for size in sizes]


def _curve(run: Path, tag: str) -> Curve:
    curves = read_scalars(RunFolder(run).curves)
    seconds = seconds_by_step(curves)
    return [(step, seconds[step], values[tag]) for step, values in curves.items() if tag in values]


def _win_rate(checkpoint: Checkpoint, agent: Agent, opponent: Agent, matches: int, seed: int) -> float:
    sizes, rule_sets = _games_of(checkpoint)
    matches_each = math.ceil(matches / (len(sizes) * len(rule_sets)))
    found = evaluate(agent, opponent, players=sizes, rules=rule_sets, matches=matches_each, seed=seed)
    if found.interrupted:
        raise KeyboardInterrupt
    return statistics.fmean(result.win_rate for result in found.results)


def _exploitability(checkpoint: Checkpoint, agent: Agent) -> float:
    sizes, rule_sets = _games_of(checkpoint)
    for rules, players in itertools.product(rule_sets, sizes):
        tree_size(rules, players)
    return mean_exploitability(agent, rule_sets)


def _shared_opponent(checkpoints: Sequence[Checkpoint]) -> str:
    """Return the last opponent that all the runs' curves have, or else `expert`."""
    first, *others = (checkpoint.config.get("eval_against", []) for checkpoint in checkpoints)
    shared = [spec for spec in first if all(spec in specs for specs in others)]
    return shared[-1] if shared else "expert"


def _names(folders: Sequence[Any], labels: Sequence[str] | None) -> list[str]:
    names = list(map(os.fspath, folders)) if labels is None else as_list("labels", labels)
    if len(names) != len(folders):
        raise InputError(f"there are {len(folders)} folders but {len(names)} labels; give one label for each")
    if len(set(names)) < len(names):
        raise InputError(f"two groups would both be called {max(names, key=names.count)}")
    return names


def compare(
    folders: Sequence[str | os.PathLike[str]],
    *,
    against: str | None = None,
    matches: int = 10_000,
    progress: Callable[[int, int], None] | None = None,
    metric: str = BY_WIN_RATE,
    labels: Sequence[str] | None = None,
    references: Sequence[AgentSpec] = (),
) -> RunComparison:
    """Compare methods over their seeds. Every run's latest policy plays the games it trained on, on deals of its own.

    Args:
        folders: For each method, a run folder or a folder of them. Checkpoints may stand for run folders.
        against: The opponent. By default it is the last one of the curves that all the runs share, or else `expert`.
        matches: The matches that each run plays.
        progress: Called with the runs evaluated and their total.
        metric: `win_rate`, or in a small game `exploitability`, which is exact and needs no opponent.
        labels: A name for each of the folders, in the tables and the plot. By default it is the folder's path.
        references: Agents to measure in the same way. Each gets a row, and a level line in the plot.

    Returns:
        The groups' win rates, and a comparison of each pair.

    Raises:
        InputError: A folder holds no run, or runs that are not different seeds of one config.
    """
    matches = whole_number("matches", matches, 1)
    metric = choose("metric", metric, METRICS)
    is_exact = metric == EXPLOITABILITY
    if is_exact and against:
        raise InputError("exploitability is measured against a best response, so it takes no other opponent")
    folders = as_list("folders", folders)
    members = dict(zip(_names(folders, labels), map(_runs_in, folders), strict=True))
    yardsticks = [load_agent(spec) for spec in as_list("references", references)] if references else []
    finals = {run: final for runs in members.values() for run, final in runs.items()}
    against = against or _shared_opponent(list(finals.values()))
    games = list(dict.fromkeys(name for final in finals.values() for name in _game_names(final)))
    if any(len(_game_names(final)) < len(games) for final in finals.values()):
        warn("these runs play different games, so their figures do not measure the same thing")
    for run, final in finals.items():
        if final.steps < final.config.get("total_steps", 0):
            warn(f"{run} is unfinished, at step {final.steps:,} of {final.config['total_steps']:,}")
    opponent = load_agent(against)
    agents = {run: final.agent(str(run)) for run, final in finals.items()}

    def score(checkpoint: Checkpoint, agent: Agent, seed: int) -> float:
        return _exploitability(checkpoint, agent) if is_exact else _win_rate(checkpoint, agent, opponent, matches, seed)

    first = next(iter(finals.values()))
    levels = {agent.name: score(first, agent, len(finals)) for agent in yardsticks}
    scores = {}
    for number, (run, final) in enumerate(finals.items()):
        scores[run] = score(final, agents[run], number)
        if progress:
            progress(number + 1, len(finals))
    groups = []
    tag = EXPLOITABILITY if is_exact else WIN_RATE + tag_name(against)
    for name, runs in members.items():
        own = [scores[run] for run in runs]
        curves = [_curve(run, tag) for run in runs]
        groups.append(group_of(name, list(map(str, runs)), own, curves, metric))
    if is_exact:
        groups.sort(key=lambda group: group.mean)
    contests = list(itertools.starmap(compare_pair, itertools.combinations(groups, 2)))
    return RunComparison(
        "a best response" if is_exact else against, groups, contests, metric, games=games, references=levels
    )
