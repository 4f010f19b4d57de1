"""A toolkit for search with hidden cards, of which `exploit`, `advise`, `review` and the agent `search` are made.

1. A `BeliefTracker` keeps a probability for each hand that an opponent may hold, given an `OpponentModel`.
2. `sample_worlds` deals whole tables from those beliefs.
3. `evaluate_actions` plays each action in those worlds to the end of the round, where `MatchEquity` values the
   result. It returns raw means and standard errors.
4. `choose_action` picks a move from them. `race_actions` does steps 2 to 4 and spends fewer rollouts on poor moves.
"""

from .beliefs import BeliefTracker
from .hand_distribution import Belief
from .match_equity import MatchEquity
from .opponent_model import OpponentModel
from .rollouts import ActionValues, evaluate_actions
from .selection import choose_action, race_actions
from .worlds import sample_worlds

__all__ = [
    "ActionValues",
    "Belief",
    "BeliefTracker",
    "MatchEquity",
    "OpponentModel",
    "choose_action",
    "evaluate_actions",
    "race_actions",
    "sample_worlds",
]
