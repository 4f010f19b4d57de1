"""What the critic of one-seat PPO is told about the hidden cards. None of it reaches the policy."""

import numpy as np

from ...common.compilation.jit import as_int, inline, kernel, subroutine
from ...envs.game.cards import NO_CARD
from ...envs.game.scoring import THIRTY_ONE, better, gain, score_swapping_in, score_without, seat_score
from ...envs.game.state import Table

_LEAD_LEVELS = (-12, -6, -2, 0, 1, 4, 8, 14)  # in half points
_PER_NEIGHBOUR = 4
HIDDEN_FEATURES = 4 + 2 * len(_LEAD_LEVELS) + 3 * _PER_NEIGHBOUR


@subroutine
def _score_after(table: Table, seat: int, depth: int) -> int:
    """Return the seat's score if it drew the stock card at this depth or, with four cards, after its best discard."""
    hand = table.hands[seat]
    score = seat_score(table, seat)
    if hand[3] != NO_CARD:
        for slot in range(3):
            score = better(table, score, score_without(table, seat, slot))
    elif 0 <= depth < table.stock_size:
        a = as_int(hand[0])
        b = as_int(hand[1])
        c = as_int(hand[2])
        card = table.stock[table.stock_size - 1 - depth]
        score = better(table, score, score_swapping_in(table, a, b, c, as_int(card)))
    return score


@inline
def _write_hidden(table: Table, seat: int, out: np.ndarray) -> None:
    own = _score_after(table, seat, -1)
    own_next = _score_after(table, seat, 0)
    lead = -100.0
    lead_next = -100.0
    first_depth = 1 if table.hands[seat, 3] == NO_CARD else 0
    other = seat
    for place in range(table.players_in - 1):
        other = as_int(table.left[other])
        score = _score_after(table, other, -1)
        score_next = score if other == table.knocker else _score_after(table, other, first_depth + place)
        lead = max(lead, gain(table, score, own))
        lead_next = max(lead_next, gain(table, score_next, own_next))
        if place < 2 or place == table.players_in - 2:
            start = 4 + 2 * len(_LEAD_LEVELS) + min(place, 2) * _PER_NEIGHBOUR
            out[start] = (score - 40) / 20
            out[start + 1] = (score_next - 40) / 20
            out[start + 2] = (_score_after(table, other, first_depth + place - 1) - score) / 20
            out[start + 3] = score_next == THIRTY_ONE
    out[0] = (own_next - own) / 20
    out[1] = own_next == THIRTY_ONE
    out[2] = lead / 20
    out[3] = lead_next / 20
    for level in range(len(_LEAD_LEVELS)):
        out[4 + level] = lead >= _LEAD_LEVELS[level]
        out[4 + len(_LEAD_LEVELS) + level] = lead_next >= _LEAD_LEVELS[level]


@kernel
def write_hidden_features(tables: np.ndarray, rows: np.ndarray, features: np.ndarray) -> None:
    """Write how the seat to act stands against the weakest hand and its neighbours, now and if everyone draws."""
    for index in range(len(rows)):
        table = tables[rows[index]]
        if table.hands[table.seat, 0] != NO_CARD:
            _write_hidden(table, as_int(table.seat), features[index])
