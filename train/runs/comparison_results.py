"""What a comparison of groups of runs found, as figures, tables and files."""

import dataclasses
import functools
import math
import os
from dataclasses import dataclass, field
from typing import Any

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
from ...eval.reporting.latex import grid_latex
from ...eval.reporting.page import grids_html
from ...eval.reporting.spreadsheet import rows_to_csv
from ...eval.statistics import Interval
from .comparison_plot import Curve, draw_comparison, mean_curve
from .evaluator import EXPLOITABILITY

BY_WIN_RATE = "win_rate"
METRICS = {BY_WIN_RATE: 1.0, EXPLOITABILITY: math.inf}  # the largest value of each metric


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
        references: The same figure for agents that do not learn, by name.
    """

    against: str
    groups: list[Group]
    contests: list[PairwiseComparison]
    metric: str = BY_WIN_RATE
    games: list[str] = field(default_factory=list, kw_only=True)
    references: dict[str, float] = field(default_factory=dict, kw_only=True)

    @property
    def note(self) -> str:
        """A warning about groups with too few seeds, or empty text."""
        few = ", ".join(group.name for group in self.groups if len(group.runs) < ENOUGH_SEEDS)
        return few and f"Too few seeds to tell ({few}): a verdict needs {ENOUGH_SEEDS} on each side."

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison as plain data, as `--json` prints it."""
        return dataclasses.asdict(self) | {"too_few_seeds": bool(self.note), "note": self.note}

    def _figure(self, value: float) -> str:
        return percent(value) if self.metric == BY_WIN_RATE else f"{value:.4f}"

    def _interval(self, interval: Interval | None) -> str:
        if interval is None:
            return "-"
        return span(interval) if self.metric == BY_WIN_RATE else " to ".join(map(self._figure, interval))

    def _ranking(self) -> Grid:
        rows = []
        for group in self.groups:
            mean = self._figure(group.mean), self._interval(group.mean_ci95)
            iqm = self._figure(group.iqm), self._interval(group.iqm_ci95)
            rows.append([group.name, str(len(group.runs)), *mean, *iqm])
        for name, value in self.references.items():
            rows.append([name, "-", self._figure(value), "-", "-", "-"])
        header = ["group", "seeds", "mean", "95% interval", "interquartile mean", "95% interval"]
        title = f"Win rates against {self.against}"
        if self.metric == EXPLOITABILITY:
            title = "Exploitability in lives a round, the least first"
        if self.games:
            title += f": {'; '.join(self.games)}"
        return Grid(title, header, rows, notes=[self.note] if self.note else [])

    def grids(self) -> list[Grid]:
        """Return the comparison as tables of text."""
        rows = []
        for pair in self.contests:
            if pair.ci95:
                figures = percent(pair.probability), span(pair.ci95), f"{pair.p_value:.3f}"
                rows.append([pair.first, pair.second, *figures, pair.verdict])
        if not rows:
            return [self._ranking()]
        header = ["a run of", "beats one of", "chance", "95% interval", "p of the means", ""]
        return [self._ranking(), Grid("The chance that one run beats another", header, rows, 2)]

    def _repr_html_(self) -> str:
        return grids_html(self.grids())

    def to_csv(self) -> str:
        """Return a row for each group and each reference, with the figures unrounded."""
        rows: list[dict[str, Any]] = []
        for group in self.groups:
            row = {"group": group.name, "metric": self.metric, "seeds": len(group.runs)}
            for name, value, interval in (("mean", group.mean, group.mean_ci95), ("iqm", group.iqm, group.iqm_ci95)):
                low, high = interval or (None, None)
                row |= {name: value, f"{name}_ci95_low": low, f"{name}_ci95_high": high}
            rows.append(row)
        rows += [{"group": name, "metric": self.metric, "mean": value} for name, value in self.references.items()]
        return rows_to_csv(rows)

    def to_latex(self) -> str:
        """Return the groups and the references as a `tabular`, which needs the package booktabs."""
        return grid_latex(self._ranking())

    def save_plot(self, path: str | os.PathLike[str], by: str = "steps") -> None:
        """Draw each group's mean at the steps that were measured, with its 95% interval, and the references.

        Args:
            path: A `.png`, `.svg` or `.pdf` file.
            by: The horizontal axis: `steps` or `time`.

        Raises:
            InputError: A run logged no such curve, or the file cannot be written.
        """
        output, kind = figure_output(path)
        by_time = choose("axis", by, ("steps", "time")) == "time"
        is_exact = self.metric == EXPLOITABILITY
        for group in self.groups:
            if not all(group.curves):
                remedy = "it needs eval_exploitability: true" if is_exact else "name one of its eval_against"
                raise InputError(f"a run in {group.name} logged no curve against {self.against}; {remedy}")
        draw = functools.partial(
            draw_comparison,
            curves=[mean_curve(group.name, group.curves, METRICS[self.metric]) for group in self.groups],
            references=self.references,
            against=None if is_exact else self.against,
            by_time=by_time,
        )
        output.write(figure_bytes(figure_of([Panel(3.6, draw)], for_print=True), kind))
