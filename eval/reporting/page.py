"""Results as one self-contained HTML page, in which a name that a user chose stays text."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from ... import __version__
from ..results import Evaluation, Result
from ..tournaments import Tournament
from .figures import figure_bytes, figure_of, panels
from .grids import Grid, summarise

_METHOD = (
    "Every deal is played with the agent in each seat. The 95% intervals take the deal as the unit of sampling, "
    "and cover the luck of the cards only: another training seed would give another agent."
)
FOLDER = Path(__file__).parent
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER), autoescape=True, trim_blocks=True, keep_trailing_newline=True
)


def embedded(figure: Any) -> tuple[str, str]:
    """Return a figure's title, and its SVG in base 64."""
    return figure.axes[0].get_title("left"), base64.b64encode(figure_bytes(figure, "svg")).decode()


def grids_html(grids: Sequence[Grid]) -> str:
    """Return grids as HTML tables, for a notebook."""
    return TEMPLATES.get_template("grids.html").render(grids=grids)


def notebook_html(outcome: Evaluation) -> str:
    """Return the tables of results as a notebook displays them."""
    return grids_html(summarise(outcome))


def to_html(outcome: Evaluation, command: str = "", *, curves: Sequence[Result] = (), note: str = "") -> str:
    """Write a report as one page, which loads nothing from elsewhere and runs no script.

    Args:
        outcome: An evaluation or a tournament.
        command: The command that reproduces it.
        curves: Further results with `steps`, drawn as learning curves.
        note: A line of text to show at the top.

    Returns:
        The page's HTML.
    """
    return TEMPLATES.get_template("page.html").render(
        title="Tournament" if isinstance(outcome, Tournament) else "Evaluation",
        notes=[note, "Interrupted: these are the matches that had finished." if outcome.interrupted else ""],
        command=command,
        version=__version__,
        seed=outcome.seed,
        method=_METHOD,
        figures=[embedded(figure_of([panel])) for panel in panels(outcome, curves)],
        grids=summarise(outcome),
    )
