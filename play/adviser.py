"""The chance to win after each move, from what one seat knows.

Opponents are taken for good but fallible players, and the strongest network plays the rollouts. Such a search errs
where its guess at an opponent is wrong, so it overrules that network only on clear evidence.
"""

import functools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..agents.base import Agent
from ..agents.neural.checkpoint import STRONGEST
from ..agents.search import ActionValues, BeliefTracker, OpponentModel, evaluate_actions, sample_worlds
from ..agents.specs import load_agent
from ..envs.game.rules import Rules
from ..envs.game.view import View
from ..eval.statistics import Interval
from .opinions import are_alike

_CLEAR, _CLEAR_IF_ALIKE = 2.0, 4.0  # standard errors
_DOUBT = 0.02  # the lead asked of a move that the network rules out: less may be a bluff that fools only the model
_HANDS, _WORLDS = 5000, 3000  # shared among the opponents, and among the players


@functools.cache
def strongest() -> Agent:
    return load_agent(STRONGEST)


@dataclass(frozen=True)
class MoveEstimate:
    action: int
    win_chance: float
    ci95: Interval
    cost: float  # against the best move; 0 unless the difference is clear


def mean_probabilities(agent: Agent, views: Sequence[View]) -> dict[int, float]:
    opinions = [agent.probabilities(view) for view in views]
    return {action: statistics.fmean(opinion[action] for opinion in opinions) for action in views[0].legal_actions}


class Adviser:
    """The same questions, in the same order, get the same answers."""

    def __init__(self, players: int, rules: Rules) -> None:
        self._model = OpponentModel(strongest(), players, rules, noise=0.04)
        self._random, self._players = np.random.default_rng(0), players

    def beliefs(self, shared_among: int = 1) -> BeliefTracker:
        return BeliefTracker(self._model, self._random, _HANDS // (self._players - 1) // shared_among + 200)

    def rate(self, cases: Sequence[tuple[View, BeliefTracker]], moves: Sequence[int]) -> list[MoveEstimate]:
        """The moves, best first. The cases are accounts of one position, with beliefs that are up to date."""
        view, favour = cases[0][0], mean_probabilities(strongest(), [view for view, _ in cases])
        count = max(_WORLDS // sum(view.in_game), 400) // len(cases)
        chances = np.hstack(
            [
                evaluate_actions(sample_worlds(*case, count, self._random), moves, self._model.agent).returns
                for case in cases
            ]
        )
        means, usual = chances.mean(1), max(range(len(moves)), key=lambda index: favour[moves[index]])

        def leads_clearly(first: int, second: int) -> bool:
            lead = chances[first] - chances[second]
            errors = _CLEAR_IF_ALIKE if are_alike(moves[first], moves[second], view) else _CLEAR
            doubt = _DOUBT * (favour[moves[second]] - favour[moves[first]])
            return bool(lead.mean() > max(errors * ActionValues((first,), lead[None]).standard_errors[0], doubt) + 1e-9)

        estimates = [
            mean if leads_clearly(index, usual) else min(mean, means[usual]) for index, mean in enumerate(means)
        ]
        order = sorted(range(len(moves)), key=lambda index: (-estimates[index], -favour[moves[index]]))
        margins = 1.96 * ActionValues(tuple(moves), chances).standard_errors + 0.5 / chances.shape[1]
        return [
            MoveEstimate(
                moves[index],
                float(estimates[index]),
                (float(max(estimates[index] - margins[index], 0)), float(min(means[index] + margins[index], 1))),
                float(estimates[order[0]] - estimates[index]) if leads_clearly(order[0], index) else 0.0,
            )
            for index in order
        ]
