"""Evaluation on paired deals, tournaments, reports and game records."""

from .evaluation import evaluate
from .records import GameRecord, record_match
from .reporting.page import to_html
from .reporting.spreadsheet import to_csv
from .results import Comparison, Evaluation, Result
from .tournaments import MixedTable, Rating, Tournament, tournament

__all__ = [
    "Comparison",
    "Evaluation",
    "GameRecord",
    "MixedTable",
    "Rating",
    "Result",
    "Tournament",
    "evaluate",
    "record_match",
    "to_csv",
    "to_html",
    "tournament",
]
