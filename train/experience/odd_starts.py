"""Openings that self-play seldom reaches and people often do: long ones, and ones that leave a hand known."""

import numpy as np

from ...agents.base import choice_bits
from ...agents.scripted.heuristics import expert_move
from ...common.jit import as_int, inline, subroutine
from ...envs.game.actions import DISCARD, DRAW, KNOCK, TAKE
from ...envs.game.cards import bit
from ...envs.game.engine import hand_set
from ...envs.game.paired import play_row_aligned
from ...envs.game.rng import derive, scale
from ...envs.game.scoring import gain, score_without
from ...envs.game.state import DISCARDING, ROUND_OVER, TURN, Table

_MOST_LAPS = 5
MOST_DECISIONS = 2 * 9 * (_MOST_LAPS + 1) + 2


@inline
def _hoarders_discard(table: Table) -> int:
    """The best of those that were not picked up, if there is one."""
    seat, best, choice = table.seat, -(1 << 20), 0
    for slot in range(3):
        card = as_int(table.hands[seat, slot])
        merit = gain(table, 0, score_without(table, seat, slot)) - 100 * (table.picked[seat] >> card & 1)
        if merit > best:
            best, choice = merit, card
    return DISCARD + choice


@subroutine
def open_oddly(tables: np.ndarray, log: np.ndarray, row: int, chance: float) -> None:
    """With this chance, play some laps without a knock, in which one seat hoards discards or shows its cards."""
    table = tables[row]
    bits = derive(choice_bits(table), 0)
    if scale(bits, 1 << 20) >= chance * (1 << 20):
        return
    odd = as_int(table.seat)
    for _ in range(scale(derive(bits, 0), table.players_in)):
        odd = as_int(table.left[odd])
    laps, hoards = 1 + scale(derive(bits, 1), _MOST_LAPS), scale(derive(bits, 2), 2) == 0
    while table.phase < ROUND_OVER and table.turns[odd] < laps:
        action = expert_move(table)
        if hoards and table.seat == odd and table.phase == TURN:
            action = TAKE
        elif hoards and table.seat == odd and table.phase == DISCARDING:
            action = _hoarders_discard(table)
        play_row_aligned(tables, log, row, DRAW if action == KNOCK else action)
    if not hoards:
        shown = hand_set(table, odd) & ~(bit(table.hands[odd, 0]) * scale(derive(bits, 3), 2))
        table.picked[odd] |= shown
        table.known[odd] |= shown
