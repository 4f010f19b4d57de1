"""Match equity: each seat's probability to win the match, from how the match stands between two rounds."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...common.compilation.jit import kernel
from ...common.sampling import softmax
from ...envs.game.batch import Batch
from ...envs.game.paired import play_paired
from ...envs.game.rng import match_seeds
from ...envs.game.rules import Rules
from ...envs.game.state import NOBODY, copy_tables
from ...envs.rewards import points_spread
from ..base import Agent
from ..seating import play_seats

# Default weights for the features: sqrt(lives), log(lives), plays first, deals, points. They fit a match in which each
# round is a coin toss.
DEFAULT_WEIGHTS = (2.0, 0.4, 0.0, 0.0, 1.0)
_PRIOR_PRECISION = 4.0
_MAX_ROUNDS = 2_000  # a match is followed for no more rounds than this when fitting


@kernel
def write_features(tables: np.ndarray, features: np.ndarray, is_in: np.ndarray) -> None:
    """Write each seat's features as `[table, seat, feature]`, and whether it can still win."""
    for row in range(len(tables)):
        table = tables[row]
        all_lives = 0
        for seat in range(table.players):
            all_lives += table.lives[seat]
        dealer = table.left[table.dealer]
        importance = 1 / np.sqrt(all_lives)
        for seat in range(table.players):
            out = features[row, seat]
            lives = max(table.lives[seat], 1)
            is_in[row, seat] = table.lives[seat] > 0 if table.winner == NOBODY else seat == table.winner
            out[0] = np.sqrt(np.float64(lives))
            out[1] = np.log(np.float64(lives))
            out[2] = importance * (seat == table.left[dealer])
            out[3] = importance * (seat == dealer)
            out[4] = table.points[seat] / points_spread(table) if table.rules.target_points else 0


def _features(tables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shape = len(tables), tables["players"][0]
    features = np.empty((*shape, len(DEFAULT_WEIGHTS)))
    is_in = np.empty(shape, np.int8)
    write_features(tables, features, is_in)
    return features, is_in


def _round_ends(
    agent: Agent, players: int, rules: Rules, matches: int, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Play the agent against itself. Return `_features` at the end of each round, and the winner of its match."""
    batch = Batch(matches, [(players, rules)], logged=agent.needs_views)
    rows = batch.rows
    batch.start(rows, match_seeds(seed, "validation", matches))
    seating = np.zeros((matches, players), np.int64)
    ended_rounds = []
    ended_rows = []
    for _ in range(_MAX_ROUNDS):
        play_seats(batch, rows, seating, [agent.act_batch], functools.partial(play_paired, batch))
        ended_rounds.append(_features(copy_tables(batch.tables, rows)))
        ended_rows.append(rows)
        batch.deal_next_rounds(rows)
        rows = rows[batch.tables["winner"][rows] == NOBODY]
        if not len(rows):
            break
    features = np.concatenate([features for features, _ in ended_rounds])
    is_in = np.concatenate([is_in for _, is_in in ended_rounds])
    winners = batch.tables["winner"][np.concatenate(ended_rows)]
    is_finished = winners != NOBODY
    return features[is_finished], is_in[is_finished], winners[is_finished]


@dataclass(frozen=True)
class MatchEquity:
    """The value at the end of a round: a softmax, over the seats that are in, of a linear function of features.

    Attributes:
        weights: The weights of the features sqrt(lives), log(lives), plays first, deals and points.
    """

    weights: tuple[float, ...] = DEFAULT_WEIGHTS

    def win_probabilities(self, tables: np.ndarray) -> np.ndarray:
        """Value tables whose round is over.

        Args:
            tables: An array of table records, such as a batch's `tables`.

        Returns:
            The probability to win the match, as `[table, seat]`.
        """
        features, is_in = _features(tables)
        return softmax(features @ self.weights, is_in)

    @classmethod
    def fitted(cls, agent: Agent, players: int, rules: Rules, matches: int, seed: int) -> Self:
        """Fit the weights to an agent's self-play, by logistic regression with a prior at the default weights.

        Args:
            agent: The agent that plays every seat.
            players: The size of the table.
            rules: The rules of the game.
            matches: How many matches to play.
            seed: Fixes their deals.

        Returns:
            The equity that best predicts the winners.
        """
        features, is_in, winners = _round_ends(agent, players, rules, matches, seed)
        won = features[np.arange(len(features)), winners]
        weights = np.array(DEFAULT_WEIGHTS)
        for _ in range(8):  # Newton's method
            win_probabilities = softmax(features @ weights, is_in)[..., None]
            mean = (win_probabilities * features).sum(1)
            centred = (np.sqrt(win_probabilities) * (features - mean[:, None])).reshape(-1, len(weights))
            gradient = (won - mean).sum(0) - _PRIOR_PRECISION * (weights - DEFAULT_WEIGHTS)
            curvature = centred.T @ centred + _PRIOR_PRECISION * np.eye(len(weights))
            weights += np.linalg.solve(curvature, gradient)
        return cls(tuple(weights.tolist()))
