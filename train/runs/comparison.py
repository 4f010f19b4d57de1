"""Compares groups of runs over their seeds."""

import dataclasses
import itertools
import os
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.base import Agent
from ...agents.neural.checkpoint import Checkpoint
from ...agents.specs import load_agent
from ...common.errors import InputError, warn
from ...common.values import as_list, choose, whole_number
from ...common.yaml_file import Document
from ...envs.game.rules import load_rules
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
from ..config.loading import config_from
from .curve_log import read_scalars, seconds_by_step
from .driver import changed_key
from .evaluator import WIN_RATE, tag_name
from .folder import RunFolder
from .seeds import seed_folders

# The keys in which the runs of one group may differ. None but the seed changes what is learned, beyond rounding.
_MAY_DIFFER = ("seed", "eval_every", "eval_matches", "eval_against", "save_seconds", "device", "threads", "precision")

Curve = list[tuple[int, float, float]]  # steps, seconds and the win rate


@dataclass(frozen=True)
class Group:
    """The runs of one method, with the win rate of each run's latest policy. An interval is None with a single run."""

    name: str
    runs: list[str]
    win_rates: list[float]
    mean: float
    mean_ci95: Interval | None
    iqm: float
    iqm_ci95: Interval | None
    curves: list[Curve] = field(repr=False)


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


def _compare_pair(first: Group, second: Group) -> PairwiseComparison:
    scores = first.win_rates, second.win_rates
    return PairwiseComparison(
        first.name, second.name, *chance_to_beat(*scores), verdict(*scores), permutation_p_value(*scores)
    )


@dataclass(frozen=True)
class RunComparison:
    """What `compare` found. A notebook shows it as tables.

    Attributes:
        against: The opponent that every run played.
        groups: For each folder, its runs' win rates, with their mean and their interquartile mean.
        contests: For each pair of groups, the probability that a run of one beats a run of the other.
    """

    against: str
    groups: list[Group]
    contests: list[PairwiseComparison]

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

        groups, contests = [], []
        for group in self.groups:
            means = percent(group.mean), within(group.mean_ci95), percent(group.iqm), within(group.iqm_ci95)
            groups.append([group.name, str(len(group.runs)), *means])
        for pair in self.contests:
            figures = percent(pair.probability), within(pair.ci95), f"{pair.p_value:.3f}"
            contests.append([pair.first, pair.second, *figures, pair.verdict])
        header = ["group", "seeds", "mean", "95% interval", "interquartile mean", "95% interval"]
        grids = [Grid(f"Win rates against {self.against}", header, groups, notes=[self.note] * bool(self.note))]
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
            means, intervals = zip(
                *map(mean_with_interval, np.array([np.interp(grid, *curve) for curve in curves]).T.tolist()),
                strict=True,
            )
            lines += axes.plot(grid, means, linestyle=("-", "--", ":", "-.")[len(lines) % 4])
            if intervals[0]:
                axes.fill_between(
                    grid, *zip(*intervals, strict=True), color=lines[-1].get_color(), alpha=0.2, linewidth=0
                )
        axes.legend(lines, [f"{escape_label(group.name)} ({len(group.runs)})" for group in self.groups], frameon=False)
        axes.set(xlabel="seconds of training" if by_time else "training steps", ylabel="win rate")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(PercentFormatter(1))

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
            raise InputError(
                f"a run in {group.name} logged no curve against {self.against}; name one of its eval_against"
            )
        output.write(
            figure_bytes(figure_of([Panel(3.6, lambda axes: self._draw(axes, by_time))], for_print=True), kind)
        )


def _runs_in(folder: Any) -> dict[Path, Checkpoint]:
    """Load the latest checkpoint of each run in a group, provided that the runs are seeds of one method."""
    found = seed_folders(path := Path(folder).expanduser()) or [path]
    if not (runs := {run: Checkpoint.load(run) for run in found if RunFolder(run).latest.exists()}):
        raise InputError(f"{folder} is neither a run folder nor a folder of them")
    if unstarted := [run.name for run in found if run not in runs]:
        warn(f"{folder}: left out {', '.join(unstarted)}, with no checkpoint yet. Resume the folder to train them")
    for (one, first), (other, second) in itertools.pairwise(
        sorted(runs.items(), key=lambda run: run[1].config.get("seed", 0))
    ):
        if key := changed_key(first.config, config_from(Document(second.config), check_references=False), _MAY_DIFFER):
            values = f"{key} is {first.config.get(key)} in {one.name} and {second.config.get(key)} in {other.name}"
            raise InputError(
                f"the runs in {folder} are not seeds of one method: {values}. Give each method its own folder"
            )
        if first.config["seed"] == second.config["seed"]:
            raise InputError(
                f"{one} and {other} both have the seed {first.config['seed']}, so they are not independent"
            )
    return runs


def _curve(run: Path, against: str) -> Curve:
    curves, tag = read_scalars(RunFolder(run).curves), WIN_RATE + tag_name(against)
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


def compare(
    folders: Sequence[str | os.PathLike[str]],
    *,
    against: str | None = None,
    matches: int = 10_000,
    progress: Callable[[int, int], None] | None = None,
) -> RunComparison:
    """Compare methods over their seeds. Every run's latest policy plays the games it trained on, on deals of its own.

    Args:
        folders: For each method, a run folder or a folder of them.
        against: The opponent. By default it is the last one of the curves that all the runs share, or else `expert`.
        matches: The matches that each run plays.
        progress: Called with the runs evaluated and their total.

    Returns:
        The groups' win rates, and a comparison of each pair.

    Raises:
        InputError: A folder holds no run, or runs that are not different seeds of one config.
    """
    whole_number("matches", matches, 1)
    members = {os.fspath(folder): _runs_in(folder) for folder in as_list("folders", folders)}
    finals = {run: final for runs in members.values() for run, final in runs.items()}
    eval_opponents = [final.config["eval_against"] for final in finals.values()]
    against = against or next(
        (spec for spec in reversed(eval_opponents[0]) if all(spec in each for each in eval_opponents)), "expert"
    )
    if len({(frozenset(final.players), frozenset(map(load_rules, final.rules))) for final in finals.values()}) > 1:
        warn("these runs play different games, so their win rates do not measure the same thing")
    for run, final in finals.items():
        if final.steps < final.config["total_steps"]:
            warn(f"{run} is unfinished, at step {final.steps:,} of {final.config['total_steps']:,}")
    opponent, agents, rates = load_agent(against), {run: final.agent(str(run)) for run, final in finals.items()}, {}
    for number, (run, final) in enumerate(finals.items()):
        rates[run] = _win_rate(final, agents[run], opponent, matches, number)
        if progress:
            progress(number + 1, len(finals))
    groups = []
    for name, runs in members.items():
        scores, curves = [rates[run] for run in runs], [_curve(run, against) for run in runs]
        groups.append(
            Group(name, list(map(str, runs)), scores, *mean_with_interval(scores), *iqm_with_interval(scores), curves)
        )
    return RunComparison(against, groups, list(itertools.starmap(_compare_pair, itertools.combinations(groups, 2))))
