"""The one judgement of a position behind `advise`, both kinds of hint, the browser's warning and `review`.

A search against one model of the opponent finds tricks that work on that model alone, and that lose against others.
So each move is rolled out against three unlike opponents. The strongest network's move is advised unless another is
clearly better against all three, and a move has a cost only if it is clearly worse against all three.
"""

import functools
import statistics
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..agents.base import Agent
from ..agents.scripted.baselines import ThresholdAgent
from ..agents.search import (
    ActionValues,
    BeliefTracker,
    MatchEquity,
    OpponentModel,
    choose_action,
    evaluate_actions,
    sample_worlds,
)
from ..agents.specs import load_agent
from ..common.agent_names import STRONGEST
from ..envs.game.actions import KNOCK
from ..envs.game.view import View, redacted_table
from ..eval.statistics import Interval

History = tuple[View, Collection[int]]  # a view with a whole round's events, and the discards invented for it

CLEAR = 2.0  # the standard errors by which a lead must exceed its margin
MARGIN = 0.0  # the least lead, in probability to win, for which the network is overruled
_NOISE = 0.04  # the share of an opponent's moves taken to be random, so that no history is impossible
_HANDS, _WORLDS = 3000, 1000  # for each model: shared among the opponents, and among the players
_SCRIPTED = ThresholdAgent("bold", knock_at=17, least_gain=4), ThresholdAgent("patient", knock_at=28, least_gain=1)


@functools.cache
def strongest() -> Agent:
    """Return the strongest shipped network."""
    return load_agent(STRONGEST)


@dataclass(frozen=True)
class MoveEstimate:
    """What the rollouts measured of one move.

    Attributes:
        action: The action id.
        win_chance: The mean probability to win the match, over the three kinds of opponent.
        ci95: Its 95% interval. It covers the luck of the rollouts, not a wrong idea of the opponents.
        cost: The least that the move loses to the one advised, over those opponents. It is 0 unless all are clear.
    """

    action: int
    win_chance: float
    ci95: Interval
    cost: float


def mean_probabilities(agent: Agent, views: Sequence[View]) -> dict[int, float]:
    """Return how much an agent favours each legal move, averaged over views of one position."""
    opinions = [agent.probabilities(view) for view in views]
    return {action: statistics.fmean(opinion[action] for opinion in opinions) for action in views[0].legal_actions}


class Assessment:
    """Moves in one position, rolled out against each kind of opponent. The same position always gets the same answer.

    Args:
        histories: Accounts of the position: its one true history, or several that were sampled for it.
        moves: The action ids to compare.

    Attributes:
        network_move: The move that the strongest network favours.
    """

    def __init__(self, histories: Sequence[History], moves: Sequence[int]) -> None:
        self._histories, self._view, self.moves = histories, histories[0][0], tuple(moves)
        favoured = mean_probabilities(strongest(), [view for view, _ in histories])
        self.network_move = max(self.moves, key=favoured.__getitem__)
        self._network = OpponentModel(strongest(), self._view.players, self._view.rules, _NOISE)
        self._values: list[ActionValues] = []
        self._beliefs: list[BeliefTracker] = []

    def _roll_out(self, opponent: Agent | None) -> ActionValues:
        view, shares, random = self._view, len(self._histories), np.random.default_rng(len(self._values))
        model = OpponentModel(opponent, view.players, view.rules, _NOISE) if opponent else self._network
        players, returns = sum(view.in_game), []
        for history in self._histories:
            self._beliefs.append(beliefs := BeliefTracker(model, random, _HANDS // (players - 1) // shares + 400))
            beliefs.update(*history)
            worlds = sample_worlds(history[0], beliefs, max(_WORLDS // players, 200) // shares, random)
            returns.append(evaluate_actions(worlds, self.moves, self._network.agent, opponents=model.agent).returns)
        return ActionValues(self.moves, np.hstack(returns))

    def _by_opponent(self) -> Iterator[ActionValues]:
        """Yield the values against each kind of opponent. They are rolled out when first needed, the cheapest first."""
        for index, opponent in enumerate((*_SCRIPTED, None)):
            if index == len(self._values):
                self._values.append(self._roll_out(opponent))
            yield self._values[index]

    def sure_lead(self, move: int, other: int, margin: float = 0.0) -> float:
        """Return the least by which a move leads another over the opponents, or 0 unless it is clear against each."""
        rows, leads = [self.moves.index(move), self.moves.index(other)], []
        for values in self._by_opponent():
            pair = ActionValues((move, other), values.returns[rows])
            if choose_action(pair, other, CLEAR, margin + 1e-9) == other:  # rounding alone is no lead
                return 0.0
            leads.append(float(pair.advantages(other).means[0]))
        return min(leads)

    def _pooled(self, baseline: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return each move's mean over all the opponents and its standard error, less a baseline's if one is given."""
        each = [values if baseline is None else values.advantages(baseline) for values in self._by_opponent()]
        errors = np.sqrt(sum(values.standard_errors**2 for values in each)) / len(each)
        return np.mean([values.means for values in each], axis=0), errors

    def _knock_is_sure(self) -> bool:
        """Say whether a knock ended better than the match now stands in every rollout."""
        now = MatchEquity().win_probabilities(redacted_table(self._view))[0, self._view.seat]
        return KNOCK in self.moves and all(
            each.returns[self.moves.index(KNOCK)].min() > now for each in self._by_opponent()
        )

    def advised(self, margin: float = MARGIN) -> int:
        """Return the move to advise.

        It is the network's, unless another surely leads that by more than `margin`. A knock that cannot lose is
        preferred to a move that is not clearly better.
        """
        leads = {move: self.sure_lead(move, self.network_move, margin) for move in self.moves}
        best = max(leads, key=leads.__getitem__) if any(leads.values()) else self.network_move
        is_knock_as_good = best != KNOCK and self._knock_is_sure() and best not in self.ahead_of(KNOCK)
        return KNOCK if is_knock_as_good else best

    def too_close_to(self, move: int) -> list[int]:
        """Return the other moves whose mean is within the luck of the rollouts of this one's."""
        means, errors = self._pooled(move)
        return [
            each
            for each, is_close in zip(self.moves, abs(means) <= CLEAR * errors + 1e-9, strict=True)
            if is_close and each != move
        ]

    def ahead_of(self, move: int) -> list[int]:
        """Return the moves whose mean is clearly above this one's."""
        means, errors = self._pooled(move)
        return [each for each, is_ahead in zip(self.moves, means > CLEAR * errors + 1e-9, strict=True) if is_ahead]

    def estimates(self) -> list[MoveEstimate]:
        """Return every move as measured: the one advised first, and the others by their chance to win."""
        advised, (means, errors) = self.advised(), self._pooled()
        # Half a rollout's worth is added, since an outcome that none of them showed may still be possible.
        margins = 1.96 * errors + 0.5 / sum(values.returns.shape[1] for values in self._values)
        estimates = [
            MoveEstimate(move, mean, (max(mean - margin, 0.0), min(mean + margin, 1.0)), self.sure_lead(advised, move))
            for move, mean, margin in zip(self.moves, means.tolist(), margins.tolist(), strict=True)
        ]
        return sorted(estimates, key=lambda each: (each.action != advised, -each.win_chance))

    def holdings(self) -> dict[int, list[float]]:
        """Return, by opponent, the probability that it holds each card, as a mean over the kinds of opponent."""
        self._pooled()
        seats = self._beliefs[0].by_seat
        return {
            seat: np.mean([each.card_probabilities(seat) for each in self._beliefs], axis=0).tolist() for seat in seats
        }
