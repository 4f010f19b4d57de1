"""For people at a table: advice on a position, the review of a match, and an agent's strategy."""

from .advice import Advice, RatedMove, advise
from .charts import Chart, chart
from .review_page import review_html
from .reviews import Review, ReviewedMove, review

__all__ = ["Advice", "Chart", "RatedMove", "Review", "ReviewedMove", "advise", "chart", "review", "review_html"]
