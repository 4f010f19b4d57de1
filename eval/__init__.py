"""Evaluation on paired deals, tournaments, exploitability, reports and game records."""

from ..common.errors import WorkerError
from .evaluation import evaluate
from .exact.best_response import ExactResult, exploitability
from .exact.cfr import Solution, solve
from .exact.game import ExactGame
from .exact.matchups import ExactMatchup, evaluate_exactly
from .recorded import evaluate_records
from .records import GameRecord, record_match
from .reporting.figures import save_plot
from .reporting.page import notebook_html, to_html
from .reporting.spreadsheet import to_csv
from .results import Comparison, Evaluation, Result
from .search.deviations import Exploitability
from .search.local_best_response import exploit_by_search
from .tournaments import MixedTable, Rating, Tournament, tournament

__all__ = [
    "Comparison",
    "Evaluation",
    "ExactGame",
    "ExactMatchup",
    "ExactResult",
    "Exploitability",
    "GameRecord",
    "MixedTable",
    "Rating",
    "Result",
    "Solution",
    "Tournament",
    "WorkerError",
    "evaluate",
    "evaluate_exactly",
    "evaluate_records",
    "exploit_by_search",
    "exploitability",
    "record_match",
    "save_plot",
    "solve",
    "to_csv",
    "to_html",
    "tournament",
]

# Attached here, so that results need know nothing of how they are drawn.
Evaluation._repr_html_ = notebook_html  # type: ignore[attr-defined]
