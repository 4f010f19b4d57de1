"""Values actions by paired rollouts: each is played in the same worlds, with the same draws, to the round's end."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...envs.game.batch import Batch
from ...envs.game.paired import play_paired
from ..base import Agent
from ..seating import play_seats
from .match_equity import MatchEquity

MAX_DECISIONS = 1000  # then a round counts as it stands, since some rules let it go on for ever


@dataclass(frozen=True)
class ActionValues:
    """What `evaluate_actions` measured. Nothing in it is rounded, clipped or ranked.

    Attributes:
        actions: The action ids.
        returns: An array `[action, world]` of the mover's probability to win the match, as each rollout ended.
    """

    actions: tuple[int, ...]
    returns: np.ndarray

    @property
    def means(self) -> np.ndarray:
        """Each action's mean over the worlds."""
        return self.returns.mean(axis=1)

    @property
    def standard_errors(self) -> np.ndarray:
        """The standard error of each of `means`."""
        return self.returns.std(axis=1) / np.sqrt(max(self.returns.shape[1] - 1, 1))

    def advantages(self, baseline: int) -> "ActionValues":
        """Subtract one action's return in each world, which gives the standard errors of a paired comparison.

        Args:
            baseline: One of `actions`.

        Returns:
            The same actions, with their returns less those of `baseline`.
        """
        return ActionValues(self.actions, self.returns - self.returns[self.actions.index(baseline)])


def evaluate_actions(
    worlds: Batch,
    actions: Sequence[int],
    policy: Agent,
    equity: MatchEquity | None = None,
    opponents: Agent | None = None,
) -> ActionValues:
    """Play each action in each world, finish the round, and value the result.

    Args:
        worlds: Tables that look the same to the player to act, as `sample_worlds` deals them. They are not changed.
        actions: The legal action ids to compare.
        policy: The agent that makes that player's later moves.
        equity: The value of the round's end. By default, one that suits players of equal strength.
        opponents: The agent that plays the other seats. By default it is `policy`.

    Returns:
        Every rollout's result, with their means and standard errors.
    """
    batch = worlds.copy_of(np.tile(worlds.rows, len(actions)))
    seat = worlds.tables["seat"][0]
    play = functools.partial(play_paired, batch)
    play(batch.rows, np.repeat(actions, len(worlds.rows)))
    agents = list(dict.fromkeys([policy, opponents or policy]))
    seating = np.full((len(batch.rows), batch.games[0][0]), len(agents) - 1)
    seating[:, seat] = 0
    play_seats(batch, batch.rows, seating, [agent.act_batch for agent in agents], play, MAX_DECISIONS)
    returns = (equity or MatchEquity()).win_probabilities(batch.tables)[:, seat]
    return ActionValues(tuple(actions), returns.reshape(len(actions), -1))
