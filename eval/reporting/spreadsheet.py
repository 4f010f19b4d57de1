"""Results as CSV, in which a name that a user chose stays text."""

import csv
import io
import re
from typing import Any

from ..results import Evaluation
from ..tournaments import Tournament

_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")  # CSV is printed to terminals too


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
            value = _CONTROLS.sub("?", value) if isinstance(value, str) else value
            cells[prefix + key] = f"'{value}" if is_formula else value
    return cells


def to_csv(outcome: Evaluation) -> str:
    """Write results as CSV.

    Args:
        outcome: An evaluation or a tournament.

    Returns:
        The text, with a row for each result. A tournament's rows also carry the agent's rating.
    """
    ratings = {(r.agent, r.players, r.rules): r for r in outcome.ratings} if isinstance(outcome, Tournament) else {}
    rows = []
    for result in outcome.results:
        rows.append(result.to_dict())
        rating = ratings.get((result.agent, result.players, result.rules))
        if rating:
            rows[-1] |= {"rating": rating.rating} | _flatten({"ci95": rating.ci95}, "rating_")
    return rows_to_csv(rows)


def rows_to_csv(rows: list[dict[str, Any]]) -> str:
    """Return CSV with a column for each key. A nested mapping or an interval takes several."""
    text = io.StringIO()
    rows = list(map(_flatten, rows))
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\r\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
