"""The agent `search`: one step of policy improvement on `expert`, by rollouts from beliefs about the hidden hands."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from ...common.values import whole_number
from ...envs.game.cards import card_set
from ...envs.game.rng import root_seed
from ...envs.game.rules import Rules
from ...envs.game.view import View
from ..base import Agent, require_turn
from ..scripted.baselines import ExpertAgent
from .beliefs import BeliefTracker
from .opponent_model import OpponentModel
from .rollouts import ActionValues, evaluate_actions
from .selection import race_actions
from .worlds import sample_worlds

_EXPERT = ExpertAgent()
_NOISE = 0.1  # an opponent who plays unlike `expert` then blurs the beliefs, and does not break them


@functools.lru_cache(maxsize=256)
def _opponent_model(players: int, rules: Rules) -> OpponentModel:
    return OpponentModel(_EXPERT, players, rules, _NOISE)


class SearchAgent(Agent):
    """Tries each legal action in likely worlds, finishes the round as `expert` in every seat, and picks the best.

    This is the rollout algorithm of Tesauro and Galperin, "On-line policy improvement using Monte-Carlo search"
    (1996), with the hidden cards drawn from a `BeliefTracker`. A view always gets the same answer.

    Args:
        rollouts: The most worlds in which an action is tried.
        seed: Fixes the worlds.

    Raises:
        InputError: `rollouts` is not from 1 to 1,000,000.
    """

    needs_views = False
    batch_size = 32
    DEFAULT_ROLLOUTS = 400

    def __init__(self, rollouts: int = DEFAULT_ROLLOUTS, seed: int = 0) -> None:
        self.rollouts = whole_number("the search budget, rollouts,", rollouts, 1, 1_000_000)
        self.name = "search" if rollouts == self.DEFAULT_ROLLOUTS else f"search:{rollouts}"
        self._seed = int(root_seed(seed, "agent"))

    def _evaluator(self, view: View) -> Callable[[Sequence[int], int], ActionValues]:
        random = np.random.default_rng([self._seed, card_set(view.hand), card_set(view.discard_pile), sum(view.turns)])
        beliefs = BeliefTracker(_opponent_model(view.players, view.rules), random, max(self.rollouts, 100))
        beliefs.update(view)
        return lambda actions, count: evaluate_actions(sample_worlds(view, beliefs, count, random), actions, _EXPERT)

    def act(self, view: View) -> int:
        default, first_worlds = _EXPERT.act(view), -(-self.rollouts // 8)
        return race_actions(self._evaluator(view), view.legal_actions, default, first_worlds, self.rollouts)

    def values(self, view: View) -> dict[int, float]:
        """Estimate, for each legal action in `view`, the probability of winning the match after it."""
        require_turn(view)
        values = self._evaluator(view)(view.legal_actions, self.rollouts)
        return dict(zip(values.actions, values.means.tolist(), strict=True))
