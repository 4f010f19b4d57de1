"""The floor under every lower bound on exploitability: what our strongest agent simply wins."""

import warnings

from ..agents.base import Agent
from ..common.agent_names import STRONGEST
from ..common.errors import ThirtyOneWarning
from ..envs.game.rng import Purpose
from ..envs.game.rules import Rules
from .evaluation import DEFAULT_MATCHES, evaluate
from .results import Evaluation

_MATCHES_IF_SLOW = 1000  # against an agent that takes one view at a time


def add_yardstick(found: Evaluation, target: Agent, players: int, rules: Rules, purpose: Purpose) -> None:
    """Play the strongest agent against the `target` too. If it wins more than the exploiter, put its result first."""
    if found.interrupted or not found.results:
        return
    matches = DEFAULT_MATCHES if target.batch_size > Agent.batch_size else _MATCHES_IF_SLOW
    # What it wins is a valid bound even in a game that it was not trained for.
    with warnings.catch_warnings(action="ignore", category=ThirtyOneWarning):
        plain = evaluate(
            STRONGEST, target, players=players, rules=rules, matches=matches, seed=found.seed, purpose=purpose
        )
    if plain.interrupted:
        found.interrupted = True
        found.stopped_by = plain.stopped_by
    elif plain.results[0].win_rate > found.results[0].win_rate:
        found.results.insert(0, plain.results[0])
