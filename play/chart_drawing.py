"""An agent's strategy on one page."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..envs.game.rules import Rules
from ..eval.reporting.plots import MUTED, escape_label
from .strategy import FEWEST, GAINS, LIVES, TURNS, Strategy, shares


def _heat_map(axes: Axes, cells: np.ndarray, scores: range, labels: list[str], colours: str) -> None:
    cells = cells[scores.start : scores.stop]
    axes.imshow(cells, colours, vmin=0, vmax=1.15, origin="lower", aspect="auto")
    axes.set_facecolor("#dddddd")
    for (row, column), share in np.ndenumerate(cells):
        if share >= 0.005:
            axes.text(
                column,
                row,
                f"{100 * share:.0f}",
                ha="center",
                va="center",
                size=7,
                color="white" if share > 0.6 else "black",
            )
    axes.set_xticks(range(len(labels)), labels)
    axes.set_yticks(range(len(scores)), map(str, scores))
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)


def _by_lives(axes: Axes, knocks: np.ndarray, scores: range) -> None:
    for lives, label in zip(range(LIVES), ("last life", "two lives", "three or more"), strict=True):
        rates = shares(knocks[:, :, lives].sum(axis=1))[scores.start : scores.stop]
        if not np.isnan(rates).all():
            axes.plot(scores, rates, marker=".", label=label, color=f"C{(3, 1, 0)[lives]}")
    if axes.lines:
        axes.legend(frameon=False, fontsize=7, ncols=3, loc="upper center", columnspacing=1, handlelength=1.2)
    axes.set(xlabel="score", ylim=(-0.03, 1.2), yticks=[0, 0.25, 0.5, 0.75, 1])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)


def _numbers(count: int) -> list[str]:
    return [*map(str, range(count - 1)), f"{count - 1}+"]


def strategy_chart(agent: str, rules: Rules, strategies: Mapping[int, Strategy]) -> Figure:
    """Draw a column for each table size: knocks by turn, knocks by lives, and pickups."""
    knocking, taking = (range(2, 15), range(4, 21)) if rules.goal == "low" else (range(15, 31), range(8, 28))
    figure = Figure(figsize=(max(3.6 * len(strategies), 7), 12), layout="constrained")
    grid: Any = figure.subplots(3, len(strategies), squeeze=False, height_ratios=(4, 2.2, 4.6))
    figure.suptitle(f"How {escape_label(agent)} plays {escape_label(str(rules))}", fontweight="bold", fontsize=15)
    for (by_turn, by_lives, pickups), (players, strategy) in zip(grid.T, strategies.items(), strict=True):
        _heat_map(by_turn, shares(strategy.knocks.sum(axis=2)), knocking, _numbers(TURNS), "Reds")
        by_turn.set(title=f"{players} players: knocks, %", xlabel="own turns so far", ylabel="score")
        _by_lives(by_lives, strategy.knocks, knocking)
        by_lives.set(title="knocks, by own lives")
        _heat_map(pickups, shares(strategy.takes), taking, _numbers(GAINS), "Blues")
        pickups.set(title="else takes the discard, %", xlabel="points that it would gain", ylabel="score")
    note = f"Against copies of itself, before a knock and before anyone is out. Grey: fewer than {FEWEST} decisions."
    figure.supxlabel(note, fontsize=9, color=MUTED)
    return figure
