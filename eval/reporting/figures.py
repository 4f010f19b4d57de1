"""Results as figures, for a page or a paper. Matplotlib loads only when one is drawn."""

import functools
import io
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...common.errors import InputError
from ...common.files import FilePath
from ...common.outputs import Output
from ..results import Evaluation, Result
from ..tournaments import Tournament
from .grids import by_game

COLUMN_WIDTH = 3.5  # inches
_PAGE_WIDTH = 8.0
_FOR_PRINT = {"font.size": 8, "axes.titlesize": 8, "legend.fontsize": 7, "lines.linewidth": 1.1}


class Panel(NamedTuple):
    """One plot of a figure: its height on a page, in inches, and a function that draws it on axes."""

    height: float
    draw: Callable[[Any], None]


def panels(outcome: Evaluation, curves: Sequence[Result] = ()) -> Iterator[Panel]:
    """Yield the plots of an evaluation: win rates, ratings and learning curves, for each game."""
    from .plots import draw_curve_panel, draw_intervals

    def intervals(title: str, rows: list[Any], reference: float, rates: bool) -> Panel:
        return Panel(1.1 + 0.3 * len(rows), functools.partial(draw_intervals, title, rows, reference, rates))

    final = [result for result in outcome.results if result.steps is None]
    for game, results in by_game(final).items():
        has_one_agent = len({result.agent for result in results}) == 1
        rows = []
        for each in results:
            name = f"against {each.opponent}" if has_one_agent else f"{each.agent} against {each.opponent}"
            rows.append((f"{name}*" if each.caveat else name, each.win_rate, each.ci95))
        subject = results[0].agent if has_one_agent else "Win rates"
        yield intervals(f"{subject}: {game}", rows, reference=1 / results[0].players, rates=True)

    if isinstance(outcome, Tournament):
        for game, ratings in by_game(outcome.ratings).items():
            rows = [(rating.agent, rating.rating, rating.ci95) for rating in ratings]
            yield intervals(f"Ratings: {game}", rows, reference=0, rates=False)

    in_training = [result for result in (*outcome.results, *curves) if result.steps is not None]
    for game, points in by_game(in_training).items():
        for agent in dict.fromkeys(point.agent for point in points):
            own = [point for point in points if point.agent == agent]
            yield Panel(3.6, functools.partial(draw_curve_panel, f"{agent} in training: {game}", own))


def figure_of(parts: Sequence[Panel], *, for_print: bool = False) -> Any:
    """Stack panels into a figure. For print it is one column wide, with text that reads at that size."""
    import matplotlib
    from matplotlib.figure import Figure

    heights = [part.height * (0.68 if for_print else 1) for part in parts]
    with matplotlib.rc_context(_FOR_PRINT if for_print else {}):  # type: ignore[arg-type]
        figure = Figure(figsize=(COLUMN_WIDTH if for_print else _PAGE_WIDTH, sum(heights)), layout="constrained")
        column = figure.subplots(len(parts), squeeze=False, height_ratios=heights)
        for part, axes in zip(parts, column.flat, strict=True):
            part.draw(axes)
            axes.tick_params(labelsize=matplotlib.rcParams["font.size"])
    return figure


def figure_bytes(figure: Any, kind: str, dpi: int = 300) -> bytes:
    """Return a figure as the content of a `png`, `svg` or `pdf` file."""
    import matplotlib

    drawing = io.BytesIO()
    with warnings.catch_warnings(), matplotlib.rc_context({"pdf.fonttype": 42}):  # journals refuse Type 3 fonts
        warnings.filterwarnings("ignore", "Glyph")  # the font may lack a name's letters, but the tables still show them
        figure.savefig(
            drawing,
            format=kind,
            dpi=dpi,
            bbox_inches="tight" if dpi > 100 else None,
            metadata={"Date": None} if kind == "svg" else None,
        )
    return drawing.getvalue()


def figure_output(path: FilePath, others: Iterable[FilePath | None] = ()) -> tuple[Output, str]:
    """Check that a figure can be written to the path, and return that output with its format."""
    kind = Path(path).suffix[1:].lower()
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"a figure's name must end in .png, .svg or .pdf, unlike {os.fspath(path)}")
    return Output.checked(path, kind.upper(), others), kind


def plot_bytes(outcome: Evaluation, kind: str) -> bytes:
    """Return an evaluation's figure for print, as the content of a file of this kind."""
    return figure_bytes(figure_of(list(panels(outcome)), for_print=True), kind)


def save_plot(outcome: Evaluation, path: FilePath) -> None:
    """Draw win rates, ratings and curves with their intervals, one column wide.

    Args:
        outcome: An evaluation or a tournament.
        path: A `.png`, `.svg` or `.pdf` file.

    Raises:
        InputError: There are no results, or the file cannot be written.
    """
    output, kind = figure_output(path)
    if not outcome.results:
        raise InputError("there are no results to plot")
    output.write(plot_bytes(outcome, kind))
