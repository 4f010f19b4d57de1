"""Results as CSV and as one self-contained HTML page. In both, a name that a user chose stays text."""

import base64
import csv
import html
import io
import warnings
from collections.abc import Iterator, Sequence
from importlib import metadata
from typing import Any

from ..results import Evaluation, Result
from ..tournaments import Tournament
from .grids import Summary, by_game, summarise

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 860px; margin: 2em auto; padding: 0 1em }
h2 { font-size: 1.05em; margin: 1.8em 0 .4em; overflow-wrap: anywhere }
div { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em .8em; border-bottom: 1px solid #ddd; text-align: right }
.name { text-align: left }
pre { background: #f4f4f4; padding: .8em; white-space: pre-wrap; overflow-wrap: anywhere }
img { max-width: 100%; margin-top: 1em }
.note { color: #666 }
"""
_METHOD = (
    "Every deal is played with the agent in each seat. The 95% intervals take the deal as the unit of sampling, "
    "and cover the luck of the cards only: another training seed would give another agent."
)


def _flatten(row: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for key, value in row.items():
        if isinstance(value, dict):
            cells |= _flatten(value, f"{key}_")
        elif key == "ci95":
            cells[f"{prefix}ci95_low"], cells[f"{prefix}ci95_high"] = value
        else:
            # A spreadsheet would run such a cell as a formula; the apostrophe marks it as text.
            is_formula = isinstance(value, str) and (value.lstrip()[:1] in tuple("=+-@") or value[:1] in "\t\r\n")
            cells[prefix + key] = f"'{value}" if is_formula else value
    return cells


def to_csv(outcome: Evaluation) -> str:
    """A row for each result. A tournament's rows also carry the agent's rating."""
    ratings = {(r.agent, r.players, r.rules): r for r in outcome.ratings} if isinstance(outcome, Tournament) else {}
    rows = []
    for result in outcome.results:
        rows.append(_flatten(result.to_dict()))
        if rating := ratings.get((result.agent, result.players, result.rules)):
            rows[-1] |= {"rating": rating.rating} | _flatten({"ci95": rating.ci95}, "rating_")
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\r\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _table(summary: Summary) -> str:
    def row(tag: str, cells: list[str]) -> str:
        kinds = [' class="name"' if index < summary.name_columns else "" for index in range(len(cells))]
        return "".join(f"<{tag}{kind}>{html.escape(cell)}</{tag}>" for kind, cell in zip(kinds, cells, strict=True))

    rows = [row("th", summary.header), *(row("td", cells) for cells in summary.rows)]
    return f"<h2>{html.escape(summary.title)}</h2><div><table><tr>{'</tr><tr>'.join(rows)}</tr></table></div>"


def _image(figure: Any) -> str:
    drawing = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the tables show any name that the plot's font cannot
        figure.savefig(drawing, format="svg", metadata={"Date": None})
    description = html.escape(figure.axes[0].get_title("left"))
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}">'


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
    title = "Tournament" if isinstance(outcome, Tournament) else "Evaluation"
    notes = [note, "Interrupted: these are the matches that had finished." if outcome.interrupted else ""]
    parts = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; """,
        f"""style-src 'unsafe-inline'"><title>Thirty-One: {title}</title><style>{_STYLE}</style></head>""",
        f"<body><h1>Thirty-One: {title}</h1>",
        *(f"<p><strong>{html.escape(text)}</strong></p>" for text in notes if text),
        f"<pre>{html.escape(command)}</pre>" if command else "",
        f'<p class="note">thirtyone {metadata.version("thirtyone")}, seed {outcome.seed}. {_METHOD}</p>',
        *map(_image, _figures(outcome, curves)),
        *map(_table, summarise(outcome)),
        "</body></html>\n",
    ]
    return "\n".join(parts)
