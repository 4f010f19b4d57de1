"""Results as one self-contained HTML page, in which a name that a user chose stays text."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2

from ... import __version__
from ..results import Evaluation, Result
from ..tournaments import Tournament
from .grids import by_game, summarise

_METHOD = (
    "Every deal is played with the agent in each seat. The 95% intervals take the deal as the unit of sampling, "
    "and cover the luck of the cards only: another training seed would give another agent."
)
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, keep_trailing_newline=True
)


def _image(figure: Any) -> tuple[str, str]:
    drawing = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the tables show any name that the plot's font cannot
        figure.savefig(drawing, format="svg", metadata={"Date": None})
    return figure.axes[0].get_title("left"), base64.b64encode(drawing.getvalue()).decode()


def _figures(outcome: Evaluation, curves: Sequence[Result]) -> Iterator[Any]:
    from .plots import curve_plot, interval_plot

    for game, results in by_game(result for result in outcome.results if result.steps is None).items():
        rows = [(f"{result.agent} against {result.opponent}", result.win_rate, result.ci95) for result in results]
        yield interval_plot(f"Win rates: {game}", rows, 1 / results[0].players, rates=True)
    for game, ratings in by_game(outcome.ratings if isinstance(outcome, Tournament) else []).items():
        yield interval_plot(f"Ratings: {game}", [(r.agent, r.rating, r.ci95) for r in ratings], 0, rates=False)
    for game, points in by_game(result for result in (*outcome.results, *curves) if result.steps is not None).items():
        for agent in dict.fromkeys(point.agent for point in points):
            yield curve_plot(f"{agent} in training: {game}", [point for point in points if point.agent == agent])


def to_html(outcome: Evaluation, command: str = "", *, curves: Sequence[Result] = (), note: str = "") -> str:
    """A page that loads nothing from elsewhere and runs no script.

    Args:
        command: what reproduces the results.
        curves: further results with `steps`, drawn as learning curves.
    """
    return _TEMPLATES.get_template("page.html").render(
        title="Tournament" if isinstance(outcome, Tournament) else "Evaluation",
        notes=[note, "Interrupted: these are the matches that had finished." if outcome.interrupted else ""],
        command=command,
        version=__version__,
        seed=outcome.seed,
        method=_METHOD,
        figures=map(_image, _figures(outcome, curves)),
        grids=summarise(outcome),
    )
