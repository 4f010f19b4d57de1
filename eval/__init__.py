"""Evaluation on paired deals, tournaments, reports and game records."""

from ..common.workers import WorkerError
from .best_response import exploit_by_search
from .evaluation import evaluate
from .recorded import evaluate_records
from .records import GameRecord, record_match
from .reporting.figures import save_plot
from .reporting.page import to_html
from .reporting.spreadsheet import to_csv
from .results import Comparison, Evaluation, Result
from .tournaments import MixedTable, Rating, Tournament, tournament
from .weaknesses import Exploitability

__all__ = [
    "Comparison",
    "Evaluation",
    "Exploitability",
    "GameRecord",
    "MixedTable",
    "Rating",
    "Result",
    "Tournament",
    "WorkerError",
    "evaluate",
    "evaluate_records",
    "exploit_by_search",
    "record_match",
    "save_plot",
    "to_csv",
    "to_html",
    "tournament",
]
