"""How a round ended. The engine passes it as a flat array, which reaches Python much faster than a record's fields."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...common.compilation.jit import inline
from .cards import NO_CARD
from .scoring import from_halves
from .state import ENDINGS, NOBODY, Table

# A summary holds the round's number; then three cards and a score for each seat; then six numbers about the table; then
# lives lost, tokens, lives and points for each seat.
_BY_SEAT = 4
_OF_THE_TABLE = 6
_SCORES = [None, *map(from_halves, range(1, 63))]


@dataclass(frozen=True)
class RoundResult:
    """How a round ended. Each tuple has an entry for every seat.

    Attributes:
        round: The round's number, from 0.
        dealer: The seat that dealt.
        reason: `knock`, `thirty_one`, `stock_limit` or `stalled`.
        knocker: The seat that knocked, or None.
        low: Whether low hands won.
        void: Whether the round would have put out everyone, and so cost nothing.
        hands: The cards shown. A seat that was out has none.
        scores: The hands' scores. A seat that was out has None.
        lives_lost: What the round cost.
        lives: The tokens left afterwards.
        in_game: Who is still in afterwards.
        points: The totals, in the points version.
    """

    round: int
    dealer: int
    reason: str
    knocker: int | None
    low: bool
    void: bool
    hands: tuple[tuple[int, ...], ...]
    scores: tuple[float | None, ...]
    lives_lost: tuple[int, ...]
    lives: tuple[int, ...]
    in_game: tuple[bool, ...]
    points: tuple[float, ...]


def empty_summary(players: int) -> np.ndarray:
    """Allocate the array that `write_summary` fills."""
    return np.empty(1 + _OF_THE_TABLE + 2 * _BY_SEAT * players, np.int64)


@inline
def write_summary(table: Table, summary: np.ndarray) -> None:
    """Write the summary of a round that has ended."""
    summary[0] = table.round
    standing = summary[1 + _BY_SEAT * table.players :]
    standing[0] = table.dealer
    standing[1] = table.ending
    standing[2] = table.knocker
    standing[3] = table.low
    standing[4] = table.void
    standing[5] = table.rules.target_points
    for seat in range(table.players):
        cards = table.hands[seat]
        held = summary[1 + _BY_SEAT * seat :]
        own = standing[_OF_THE_TABLE + _BY_SEAT * seat :]
        held[0] = cards[0]
        held[1] = cards[1]
        held[2] = cards[2]
        held[3] = table.scores[seat]
        own[0] = table.lives_lost[seat]
        own[1] = max(table.lives[seat] - table.rules.county, 0)
        own[2] = table.lives[seat]
        own[3] = table.points[seat]


@functools.lru_cache(4096)  # a few standings make up most rounds
def _decode_standing(numbers: tuple[int, ...]) -> dict[str, Any]:
    dealer, ending, knocker, low, void, has_points = numbers[:_OF_THE_TABLE]
    lives_lost, lives, in_game, points = (numbers[_OF_THE_TABLE + place :: _BY_SEAT] for place in range(_BY_SEAT))
    return {
        "dealer": dealer,
        "reason": ENDINGS[ending],
        "knocker": None if knocker == NOBODY else knocker,
        "low": bool(low),
        "void": bool(void),
        "lives_lost": lives_lost,
        "lives": lives,
        "in_game": tuple(map(bool, in_game)),
        "points": tuple(map(from_halves, points)) if has_points else points,
    }


def round_result(summary: np.ndarray, players: int) -> RoundResult:
    """Turn a summary into a `RoundResult`."""
    numbers = tuple(summary.tolist())
    end = 1 + _BY_SEAT * players
    hands = []
    scores = []
    for start in range(1, end, _BY_SEAT):
        hands.append(() if numbers[start] == NO_CARD else numbers[start : start + 3])
        scores.append(_SCORES[numbers[start + 3]])
    result = object.__new__(RoundResult)  # skips the frozen dataclass's `__init__`, which is slower than a round
    result.__dict__.update(_decode_standing(numbers[end:]), round=numbers[0], hands=tuple(hands), scores=tuple(scores))
    return result
