"""Compares groups of runs over their seeds."""

import dataclasses
import itertools
import math
import os
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.base import Agent
from ...agents.neural.checkpoint import LATEST, Checkpoint
from ...agents.specs import load_agent
from ...common.errors import InputError, warn
from ...common.values import as_list, choose, whole_number
from ...envs.game.rules import load_rules
from ...envs.tree.size import tree_size
from ...eval.evaluation import evaluate
from ...eval.over_seeds import (
    ENOUGH_SEEDS,
    chance_to_beat,
    iqm_with_interval,
    mean_with_interval,
    permutation_p_value,
    verdict,
)
from ...eval.reporting.figures import Panel, figure_bytes, figure_of, figure_output
from ...eval.reporting.grids import Grid, percent, span
from ...eval.reporting.page import grids_html
from ...eval.statistics import Interval
from .curve_log import read_scalars, seconds_by_step
from .driver import changed_key
from .evaluator import EXPLOITABILITY, WIN_RATE, mean_exploitability, tag_name
from .folder import RunFolder
from .seeds import MAY_DIFFER, seed_folders

_WIN_RATE = "win_rate"
_MOST = {_WIN_RATE: 1.0, EXPLOITABILITY: math.inf}  # the largest value of each metric

Curve = list[tuple[int, float, float]]  # steps, seconds and the score


@dataclass(frozen=True)
class Group:
    """The runs of one method, with the win rate of each run's latest policy.

    Where runs are compared by exploitability, `win_rates` is empty and the means are of `exploitabilities`. An interval
    is None with a single run.
    """

    name: str
    runs: list[str]
    win_rates: list[float]
    mean: float
    mean_ci95: Interval | None
    iqm: float
    iqm_ci95: Interval | None
    curves: list[Curve] = field(repr=False)
    exploitabilities: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class PairwiseComparison:
    """Two groups. `probability` is the chance that a run of `first` beats one of `second`, and `ci95` its interval.

    `verdict` comes from `p_value`, that of a permutation test of the difference between their means.
    """

    first: str
    second: str
    probability: float
    ci95: Interval | None
    verdict: str
    p_value: float


def group_of(name: str, runs: list[str], scores: list[float], curves: list[Curve], metric: str) -> Group:
    """Summarise the scores of one method's runs."""
    means = *mean_with_interval(scores, _MOST[metric]), *iqm_with_interval(scores, _MOST[metric])
    is_exact = metric == EXPLOITABILITY
    return Group(name, runs, [] if is_exact else scores, *means, curves, scores if is_exact else [])


def compare_pair(first: Group, second: Group) -> PairwiseComparison:
    """Test whether one group is better than another."""
    scores = [group.win_rates or [-each for each in group.exploitabilities] for group in (first, second)]
    return PairwiseComparison(
        first.name, second.name, *chance_to_beat(*scores), verdict(*scores), permutation_p_value(*scores)
    )


@dataclass(frozen=True)
class RunComparison:
    """What `compare` found. A notebook shows it as tables.

    Attributes:
        against: The opponent that every run played. For exploitability it is `a best response`.
        groups: For each folder, its runs' win rates, with their mean and their interquartile mean.
        contests: For each pair of groups, the probability that a run of one beats a run of the other.
        metric: `win_rate`, or `exploitability`, by which the groups are then sorted, the least first.
    """

    against: str
    groups: list[Group]
    contests: list[PairwiseComparison]
    metric: str = _WIN_RATE

    @property
    def note(self) -> str:
        """A warning about groups with too few seeds, or empty text."""
        few = ", ".join(group.name for group in self.groups if len(group.runs) < ENOUGH_SEEDS)
        return few and f"Too few seeds to tell ({few}): a verdict needs {ENOUGH_SEEDS} on each side."

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison as plain data, as `--json` prints it."""
        return dataclasses.asdict(self) | {"too_few_seeds": bool(self.note), "note": self.note}

    def grids(self) -> list[Grid]:
        """Return the comparison as tables of text."""

        def within(interval: Interval | None) -> str:
            return span(interval) if interval else "-"

        def cells(mean: float, interval: Interval | None) -> list[str]:
            if self.metric == _WIN_RATE:
                return [percent(mean), within(interval)]
            return [f"{mean:.4f}", "{:.4f} to {:.4f}".format(*interval) if interval else "-"]

        groups, contests = [], []
        for group in self.groups:
            means = cells(group.mean, group.mean_ci95) + cells(group.iqm, group.iqm_ci95)
            groups.append([group.name, str(len(group.runs)), *means])
        for pair in self.contests:
            figures = percent(pair.probability), within(pair.ci95), f"{pair.p_value:.3f}"
            contests.append([pair.first, pair.second, *figures, pair.verdict])
        header = ["group", "seeds", "mean", "95% interval", "interquartile mean", "95% interval"]
        title = f"Win rates against {self.against}" if self.metric == _WIN_RATE else "Exploitability, the least first"
        grids = [Grid(title, header, groups, notes=[self.note] * bool(self.note))]
        header = ["a run of", "beats one of", "chance", "95% interval", "p of the means", ""]
        return grids + [Grid("The chance that one run beats another", header, contests, 2)] * bool(contests)

    def _repr_html_(self) -> str:
        return grids_html(self.grids())

    def _draw(self, axes: Any, by_time: bool) -> None:
        from matplotlib.ticker import EngFormatter, PercentFormatter

        from ...eval.reporting.plots import escape_label, style_axes

        style_axes(axes, f"Against {self.against}: mean and 95% interval")
        lines: list[Any] = []
        for group in self.groups:
            curves = [np.array(curve)[:, [int(by_time), 2]].T for curve in group.curves]
            grid = np.linspace(max(xs[0] for xs, _ in curves), min(xs[-1] for xs, _ in curves), 100)
            points = np.array([np.interp(grid, *curve) for curve in curves]).T.tolist()
            means, intervals = zip(*(mean_with_interval(scores, _MOST[self.metric]) for scores in points), strict=True)
            lines += axes.plot(grid, means, linestyle=("-", "--", ":", "-.")[len(lines) % 4])
            if intervals[0]:
                axes.fill_between(
                    grid, *zip(*intervals, strict=True), color=lines[-1].get_color(), alpha=0.2, linewidth=0
                )
        axes.legend(lines, [f"{escape_label(group.name)} ({len(group.runs)})" for group in self.groups], frameon=False)
        axes.set(xlabel="seconds of training" if by_time else "training steps", ylabel=self.metric.replace("_", " "))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if self.metric == _WIN_RATE:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        else:
            axes.set_yscale("log")

    def save_plot(self, path: str | os.PathLike[str], by: str = "steps") -> None:
        """Draw each group's mean curve with its 95% interval.

        Args:
            path: A `.png`, `.svg` or `.pdf` file.
            by: The horizontal axis: `steps` or `time`.

        Raises:
            InputError: A run logged no such curve, or the file cannot be written.
        """
        (output, kind), by_time = figure_output(path), choose("axis", by, ("steps", "time")) == "time"
        for group in (group for group in self.groups if not all(group.curves)):
            remedy = (
                "name one of its eval_against" if self.metric == _WIN_RATE else "it needs eval_exploitability: true"
            )
            raise InputError(f"a run in {group.name} logged no curve against {self.against}; {remedy}")
        output.write(
            figure_bytes(figure_of([Panel(3.6, lambda axes: self._draw(axes, by_time))], for_print=True), kind)
        )


def _members(path: Path) -> list[Path]:
    """Return the runs of a group: the path itself, or else the run folders in it, or else the checkpoints."""
    if not path.is_dir() or RunFolder(path).latest.exists():
        return [path]
    without_config = sorted(file.parent for file in path.glob(f"*/{LATEST}"))
    return list(dict.fromkeys(seed_folders(path) + without_config)) or sorted(path.glob("*.safetensors"))


def _runs_in(folder: Any) -> dict[Path, Checkpoint]:
    """Load the latest checkpoint of each run in a group, provided that the runs are seeds of one method."""
    found = _members(Path(folder).expanduser())
    if not (runs := {run: Checkpoint.load(run) for run in found if run.is_file() or RunFolder(run).latest.exists()}):
        raise InputError(f"{folder} is neither a run folder nor a folder of them")
    if unstarted := [run.name for run in found if run not in runs]:
        warn(f"{folder}: left out {', '.join(unstarted)}, with no checkpoint yet. Resume the folder to train them")
    for (one, first), (other, second) in itertools.combinations(runs.items(), 2):
        if (
            "seed" not in first.config or "seed" not in second.config
        ):  # saved by `save_policy`, so only the weights can be compared
            if first.to_bytes() == second.to_bytes():
                raise InputError(f"{one} and {other} are the same policy, so they are not independent")
        elif key := changed_key(first.config, second.config, MAY_DIFFER):
            values = f"{key} is {first.config.get(key)} in {one.name} and {second.config.get(key)} in {other.name}"
            raise InputError(
                f"the runs in {folder} are not seeds of one method: {values}. Give each method its own folder"
            )
        elif first.config["seed"] == second.config["seed"]:
            raise InputError(
                f"{one} and {other} both have the seed {first.config['seed']}, so they are not independent"
            )
    return {run: _with_game(checkpoint) for run, checkpoint in runs.items()}


def _with_game(checkpoint: Checkpoint) -> Checkpoint:
    """Give a checkpoint that does not say what it was trained on the default game."""
    return dataclasses.replace(checkpoint, players=checkpoint.players or [2], rules=checkpoint.rules or [{}])


def _curve(run: Path, tag: str) -> Curve:
    curves = read_scalars(RunFolder(run).curves) if RunFolder(run).curves.is_dir() else {}
    return [
        (step, seconds, curves[step][tag]) for step, seconds in seconds_by_step(curves).items() if tag in curves[step]
    ]


def _win_rate(checkpoint: Checkpoint, agent: Agent, opponent: Agent, matches: int, seed: int) -> float:
    sizes, rules = sorted(set(checkpoint.players)), list(dict.fromkeys(map(load_rules, checkpoint.rules)))
    found = evaluate(
        agent, opponent, players=sizes, rules=rules, matches=-(-matches // (len(sizes) * len(rules))), seed=seed
    )
    if found.interrupted:
        raise KeyboardInterrupt
    return statistics.fmean(result.win_rate for result in found.results)


def _exploitability(checkpoint: Checkpoint, agent: Agent) -> float:
    rule_sets = list(dict.fromkeys(map(load_rules, checkpoint.rules)))
    for rules, players in itertools.product(rule_sets, checkpoint.players):
        tree_size(rules, players)
    return mean_exploitability(agent, rule_sets)


def compare(
    folders: Sequence[str | os.PathLike[str]],
    *,
    against: str | None = None,
    matches: int = 10_000,
    progress: Callable[[int, int], None] | None = None,
    metric: str = _WIN_RATE,
) -> RunComparison:
    """Compare methods over their seeds. Every run's latest policy plays the games it trained on, on deals of its own.

    Args:
        folders: For each method, a run folder or a folder of them. Checkpoints may stand for run folders.
        against: The opponent. By default it is the last one of the curves that all the runs share, or else `expert`.
        matches: The matches that each run plays.
        progress: Called with the runs evaluated and their total.
        metric: `win_rate`, or in a small game `exploitability`, which is exact and needs no opponent.

    Returns:
        The groups' win rates, and a comparison of each pair.

    Raises:
        InputError: A folder holds no run, or runs that are not different seeds of one config.
    """
    matches = whole_number("matches", matches, 1)
    is_exact = (metric := choose("metric", metric, _MOST)) == EXPLOITABILITY
    if is_exact and against:
        raise InputError("exploitability is measured against a best response, so it takes no other opponent")
    members = {os.fspath(folder): _runs_in(folder) for folder in as_list("folders", folders)}
    finals = {run: final for runs in members.values() for run, final in runs.items()}
    eval_opponents = [final.config.get("eval_against", []) for final in finals.values()]
    against = against or next(
        (spec for spec in reversed(eval_opponents[0]) if all(spec in each for each in eval_opponents)), "expert"
    )
    if len({(frozenset(final.players), frozenset(map(load_rules, final.rules))) for final in finals.values()}) > 1:
        warn("these runs play different games, so their figures do not measure the same thing")
    for run, final in finals.items():
        if final.steps < final.config.get("total_steps", 0):
            warn(f"{run} is unfinished, at step {final.steps:,} of {final.config['total_steps']:,}")
    opponent, agents, scores = load_agent(against), {run: final.agent(str(run)) for run, final in finals.items()}, {}
    for number, (run, final) in enumerate(finals.items()):
        agent = agents[run]
        scores[run] = _exploitability(final, agent) if is_exact else _win_rate(final, agent, opponent, matches, number)
        if progress:
            progress(number + 1, len(finals))
    groups, tag = [], EXPLOITABILITY if is_exact else WIN_RATE + tag_name(against)
    for name, runs in members.items():
        own, curves = [scores[run] for run in runs], [_curve(run, tag) for run in runs]
        groups.append(group_of(name, list(map(str, runs)), own, curves, metric))
    if is_exact:
        groups.sort(key=lambda group: group.mean)
    contests = list(itertools.starmap(compare_pair, itertools.combinations(groups, 2)))
    return RunComparison("a best response" if is_exact else against, groups, contests, metric)
