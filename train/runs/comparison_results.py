"""What a comparison of groups of runs found, as figures, tables and a plot."""

import dataclasses
import math
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...common.errors import InputError
from ...common.values import choose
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
from .evaluator import EXPLOITABILITY

BY_WIN_RATE = "win_rate"
METRICS = {BY_WIN_RATE: 1.0, EXPLOITABILITY: math.inf}  # the largest value of each metric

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

    `verdict` comes from `p_value`, that of a permutation test of the difference between their means. The figures
    are None if a group has a single run.
    """

    first: str
    second: str
    probability: float | None
    ci95: Interval | None
    verdict: str
    p_value: float | None


def group_of(name: str, runs: list[str], scores: list[float], curves: list[Curve], metric: str) -> Group:
    """Summarise the scores of one method's runs."""
    means = *mean_with_interval(scores, METRICS[metric]), *iqm_with_interval(scores, METRICS[metric])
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
        games: The games that the runs played, in words.
    """

    against: str
    groups: list[Group]
    contests: list[PairwiseComparison]
    metric: str = BY_WIN_RATE
    games: list[str] = field(default_factory=list, kw_only=True)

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
            if self.metric == BY_WIN_RATE:
                return [percent(mean), within(interval)]
            return [f"{mean:.4f}", "{:.4f} to {:.4f}".format(*interval) if interval else "-"]

        groups = []
        contests = []
        for group in self.groups:
            means = cells(group.mean, group.mean_ci95) + cells(group.iqm, group.iqm_ci95)
            groups.append([group.name, str(len(group.runs)), *means])
        for pair in self.contests:
            if pair.p_value is not None:
                figures = percent(pair.probability), within(pair.ci95), f"{pair.p_value:.3f}"
                contests.append([pair.first, pair.second, *figures, pair.verdict])
        header = ["group", "seeds", "mean", "95% interval", "interquartile mean", "95% interval"]
        title = f"Win rates against {self.against}" if self.metric == BY_WIN_RATE else "Exploitability, the least first"
        if self.games:
            title += f": {'; '.join(self.games)}"
        grids = [Grid(title, header, groups, notes=[self.note] if self.note else [])]
        if contests:
            header = ["a run of", "beats one of", "chance", "95% interval", "p of the means", ""]
            grids.append(Grid("The chance that one run beats another", header, contests, 2))
        return grids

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
            means, intervals = zip(
                *(mean_with_interval(scores, METRICS[self.metric]) for scores in points), strict=True
            )
            lines += axes.plot(grid, means, linestyle=("-", "--", ":", "-.")[len(lines) % 4])
            if intervals[0]:
                axes.fill_between(
                    grid, *zip(*intervals, strict=True), color=lines[-1].get_color(), alpha=0.2, linewidth=0
                )
        axes.legend(lines, [f"{escape_label(group.name)} ({len(group.runs)})" for group in self.groups], frameon=False)
        axes.set(xlabel="seconds of training" if by_time else "training steps", ylabel=self.metric.replace("_", " "))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if self.metric == BY_WIN_RATE:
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
        output, kind = figure_output(path)
        by_time = choose("axis", by, ("steps", "time")) == "time"
        for group in self.groups:
            if not all(group.curves):
                is_exact = self.metric == EXPLOITABILITY
                remedy = "it needs eval_exploitability: true" if is_exact else "name one of its eval_against"
                raise InputError(f"a run in {group.name} logged no curve against {self.against}; {remedy}")
        output.write(
            figure_bytes(figure_of([Panel(3.6, lambda axes: self._draw(axes, by_time))], for_print=True), kind)
        )
