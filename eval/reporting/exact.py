"""Exact exploitability as a table and as a plot."""

from collections.abc import Sequence
from typing import Any

from ..exact.best_response import ExactResult
from .figures import Panel, figure_bytes, figure_of
from .grids import Grid, mode_note, percent


def exact_grid(results: Sequence[ExactResult]) -> Grid:
    """Return the table for one agent, or for the checkpoints of one run."""
    last = results[-1]
    rows = []
    for each in results:
        figures = [f"{figure:.6f}" for figure in (each.exploitability, *each.by_seat)]
        rows.append([each.agent if each.steps is None else f"{each.steps:,}", *figures, percent(each.win_rate)])
    header = ["agent" if last.steps is None else "steps", "exploitability", "playing first", "playing second", "wins"]
    notes = ["The figures are a best response's: lives a round, and its share of the rounds that someone wins."]
    notes += [mode_note(last.agent, last.mode)] if last.mode else []
    notes += [f"{last.caveat}."] if last.caveat else []
    return Grid(
        f"Exact, over {last.states:,} information states: {last.players} players, {last.rules}",
        header,
        rows,
        notes=notes,
    )


def curve_plot_bytes(results: Sequence[ExactResult], kind: str) -> bytes:
    """Return the figure of a run's exploitability by training steps, as the content of a file of this kind."""
    from matplotlib.ticker import EngFormatter

    from .plots import INK, style_axes

    def draw(axes: Any) -> None:
        style_axes(axes, f"{results[0].agent} in training: {results[0].rules}")
        axes.plot([each.steps for each in results], [each.exploitability for each in results], color=INK, marker=".")
        axes.set(xlabel="training steps", ylabel="exploitability", yscale="log")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))

    return figure_bytes(figure_of([Panel(3.6, draw)], for_print=True), kind)
