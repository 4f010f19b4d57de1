"""Exact results as tables, CSV and a plot."""

from collections.abc import Sequence
from typing import Any

from ..exact.best_response import ExactResult
from ..exact.matchups import ExactMatchup
from .figures import Panel, figure_bytes, figure_of
from .grids import Grid, mode_note, percent
from .spreadsheet import rows_to_csv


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


def matchup_grid(results: Sequence[ExactMatchup]) -> Grid:
    """Return the table for one agent in one game."""
    first = results[0]
    rows = []
    notes = ["Payoffs are in lives a round. The wins are the agent's share of the rounds that someone wins."]
    for each in results:
        figures = [f"{figure:+.6f}" for figure in (each.payoff, *each.by_seat)]
        rows.append([each.opponent, *figures, percent(each.win_rate)])
        played = (each.agent, each.mode), (each.opponent, each.opponent_mode)
        notes += [mode_note(name, mode) for name, mode in played if mode]
        if each.caveat:
            notes.append(f"{each.caveat}.")
    header = ["against", "payoff", "playing first", "playing second", "wins"]
    title = f"{first.agent}, exactly: {first.players} players, {first.rules}"
    return Grid(title, header, rows, notes=list(dict.fromkeys(notes)))


def exact_csv(results: Sequence[ExactResult | ExactMatchup]) -> str:
    """Return exact results as CSV."""
    rows = [each.to_dict() | {"by_seat": dict(zip(("first", "second"), each.by_seat, strict=True))} for each in results]
    return rows_to_csv(rows)


def curve_plot_bytes(results: Sequence[ExactResult], kind: str) -> bytes:
    """Return the figure of a run's exploitability by training steps, as the content of a file of this kind."""
    from matplotlib.ticker import EngFormatter

    from .plots import INK, style_axes

    def draw(axes: Any) -> None:
        style_axes(axes, f"{results[0].agent} in training: {results[0].rules}")
        axes.plot([each.steps for each in results], [each.exploitability for each in results], color=INK, marker=".")
        axes.set(xlabel="training steps", ylabel="exploitability (lives a round)", yscale="log")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))

    return figure_bytes(figure_of([Panel(3.6, draw)], for_print=True), kind)
