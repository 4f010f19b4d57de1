"""Rewards. Each is the change in a seat's standing, so a match's rewards always add up to its payoff."""

import numpy as np

from ..common.jit import as_int, inline, kernel, subroutine
from ..common.values import choose
from .game.state import NOBODY, Table

REWARDS = ("win", "lives", "share")
WIN, LIVES, SHARE = range(3)

# For the chance to win on points: a typical hand and the spread between hands, in half points.
_TYPICAL_SCORE, _SCORE_SPREAD = 48, 8


def reward_id(name: str) -> int:
    return REWARDS.index(choose("reward", name, REWARDS))


@inline
def _most_points(table: Table) -> int:
    best = 0
    for seat in range(table.players):
        best = max(best, table.points[seat])
    return best


@subroutine
def points_spread(table: Table) -> float:
    """How far the totals may yet move apart."""
    rounds_left = 1 + max(table.rules.target_points - _most_points(table), 0) / _TYPICAL_SCORE
    return _SCORE_SPREAD * np.sqrt(rounds_left)


@subroutine
def _points_share(table: Table, seat: int) -> float:
    """A softmax of the totals that sharpens as the target comes near."""
    best, spread = _most_points(table), points_spread(table)
    total = 0.0
    for other in range(table.players):
        total += np.exp((table.points[other] - best) / spread)
    return np.exp((table.points[seat] - best) / spread) / total


@subroutine
def lives_share(table: Table, seat: int, lives: int, exponent: float) -> float:
    """The seat's share of all lives if it had `lives`, each count raised to `exponent`."""
    own = total = lives**exponent
    for other in range(table.players):
        if other != seat:
            total += table.lives[other] ** exponent
    return own / total


@subroutine
def share(table: Table, seat: int, exponent: float) -> float:
    """An estimate of the chance to win."""
    if table.winner != NOBODY:
        return 1.0 if seat == table.winner else 0.0
    if table.rules.target_points:
        return _points_share(table, seat)
    return lives_share(table, seat, as_int(table.lives[seat]), exponent)


@inline
def has_finished(table: Table, seat: int) -> bool:
    return table.lives[seat] == 0 or table.winner != NOBODY


@subroutine
def standing(table: Table, seat: int, reward: int) -> float:
    """All that the seat has earned in this match."""
    if reward == WIN:
        if seat == table.winner:
            return 1.0
        return -1 / (table.players - 1) if has_finished(table, seat) else 0.0
    if reward == SHARE:
        return share(table, seat, 1.0) - 1 / table.players
    if not table.rules.target_points:
        return float(table.lives[seat] - table.rules.lives)
    total = 0
    for other in range(table.players):
        total += table.points[other]
    return (table.points[seat] - total / table.players) / 62


@subroutine
def collect(table: Table, reward: int, paid: np.ndarray, owed: np.ndarray) -> None:
    """Write what each seat has earned beyond `paid`, and mark it paid."""
    for seat in range(table.players):
        earned = standing(table, seat, reward)
        owed[seat] = earned - paid[seat]
        paid[seat] = earned


@subroutine
def stake(table: Table, seat: int, exponent: float) -> float:
    """The share that the seat stands to lose in this round."""
    now = share(table, seat, exponent)
    if table.rules.target_points:
        return now * (1 - now) + 0.03  # the floor keeps a match that is all but decided in scale
    return now - lives_share(table, seat, table.lives[seat] - 1, exponent)


@kernel
def write_stakes(tables: np.ndarray, exponent: float, stakes: np.ndarray) -> None:
    """For the seat that is to act at each table."""
    for row in range(len(tables)):
        stakes[row] = stake(tables[row], tables[row].seat, exponent)


def forfeited_standing(tables: np.ndarray, seat: int, reward: int, earned: float) -> float:
    """A seat's payoff for giving up the match at the first table: a loser's, and on points the whole target."""
    table = tables[:1].copy().view(np.recarray)[0]
    if reward == LIVES and table.rules.target_points:
        return min(earned, 0) - float(table.rules.target_points) / 62
    table.lives[seat], table.winner = 0, table.left[seat]
    return float(standing(table, seat, reward))
