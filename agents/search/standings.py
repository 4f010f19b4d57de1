"""The chance to win a match, from how it stands between two rounds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...common.jit import kernel
from ...envs.game.batch import Batch
from ...envs.game.engine import next_round
from ...envs.game.paired import play_aligned
from ...envs.game.rng import match_seeds
from ...envs.game.rules import Rules
from ...envs.game.state import NOBODY, ROUND_OVER, copy_tables
from ...envs.rewards import points_spread
from ..base import Agent
from ..seating import play_seats

# Of the root of the lives, their logarithm, playing first, dealing, and points. This fits rounds that are coin tosses.
_USUAL = (2.0, 0.4, 0.0, 0.0, 1.0)
_TRUST_IN_USUAL = 4.0
_MOST_ROUNDS = 2_000  # of a match that is fitted to


@kernel
def _write_features(tables: np.ndarray, features: np.ndarray, is_in: np.ndarray) -> None:
    for row in range(len(tables)):
        table, all_lives = tables[row], 0
        for seat in range(table.players):
            all_lives += table.lives[seat]
        dealer, closeness = table.left[table.dealer], 1 / np.sqrt(all_lives)
        for seat in range(table.players):
            out, lives = features[row, seat], max(table.lives[seat], 1)
            is_in[row, seat] = table.lives[seat] > 0 if table.winner == NOBODY else seat == table.winner
            out[0], out[1] = np.sqrt(np.float64(lives)), np.log(np.float64(lives))
            out[2], out[3] = closeness * (seat == table.left[dealer]), closeness * (seat == dealer)
            out[4] = table.points[seat] / points_spread(table) if table.rules.target_points else 0


def _features(tables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shape = len(tables), tables["players"][0]
    _write_features(tables, features := np.empty((*shape, len(_USUAL))), is_in := np.empty(shape, bool))
    return features, is_in


def _softmax(merits: np.ndarray, is_in: np.ndarray) -> np.ndarray:
    merits = np.where(is_in, merits, -np.inf)
    shares = np.exp(merits - merits.max(1, keepdims=True))
    return shares / shares.sum(1, keepdims=True)


@kernel
def deal_next_rounds(tables: np.ndarray, rows: np.ndarray) -> None:
    for row in rows:
        while tables[row].phase == ROUND_OVER:
            next_round(tables[row])


@dataclass(frozen=True)
class Standings:
    """A softmax over the seats that are in."""

    weights: tuple[float, ...] = _USUAL

    def chances(self, tables: np.ndarray) -> np.ndarray:
        """As `[table, seat]`, for tables whose round is over."""
        features, is_in = _features(tables)
        return _softmax(features @ self.weights, is_in)

    @classmethod
    def fitted(cls, agent: Agent, players: int, rules: Rules, matches: int, seed: int) -> Self:
        """The weights that best foretell the winners when an agent plays itself."""
        batch = Batch(matches, [(players, rules)], logged=agent.needs_views)
        seen, owners = list[tuple[np.ndarray, np.ndarray]](), []
        batch.start(rows := batch.rows, match_seeds(seed, "validation", matches))
        seating = np.zeros((matches, players), np.int64)
        while len(rows) and len(seen) < _MOST_ROUNDS:
            play_seats(batch, rows, seating, [agent.act_batch], lambda *move: play_aligned(batch, *move))
            seen.append(_features(copy_tables(batch.tables, rows)))
            owners.append(rows)
            deal_next_rounds(batch.tables, rows)
            rows = rows[batch.tables["winner"][rows] == NOBODY]
        winners = batch.tables["winner"][np.concatenate(owners)]
        features, is_in = (np.concatenate(part)[winners != NOBODY] for part in zip(*seen, strict=True))
        weights, won = np.array(_USUAL), features[np.arange(len(features)), winners[winners != NOBODY]]
        for _ in range(8):  # Newton's method
            chances = _softmax(features @ weights, is_in)[..., None]
            mean = (chances * features).sum(1)
            spread = (np.sqrt(chances) * (features - mean[:, None])).reshape(-1, len(weights))
            slope = (won - mean).sum(0) - _TRUST_IN_USUAL * (weights - _USUAL)
            weights += np.linalg.solve(spread.T @ spread + _TRUST_IN_USUAL * np.eye(len(weights)), slope)
        return cls(tuple(weights.tolist()))
