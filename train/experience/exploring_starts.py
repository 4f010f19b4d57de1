"""Exploring starts (the config's `odd_starts`): openings that self-play seldom reaches and people often do.

They are long rounds, and rounds in which one player's hand is known.
"""

import numpy as np

from ...agents.base import decision_bits
from ...agents.scripted.heuristics import expert_move
from ...common.compilation.jit import as_int, inline, kernel, subroutine
from ...envs.game.actions import DISCARD, DRAW, KNOCK, TAKE
from ...envs.game.batch import Batch
from ...envs.game.cards import bit
from ...envs.game.engine import hand_set
from ...envs.game.paired import play_row_paired
from ...envs.game.rng import derive, scale
from ...envs.game.scoring import gain, score_without
from ...envs.game.state import DISCARDING, ROUND_OVER, TURN, Table

_MAX_LAPS = 5
_MAX_DECISIONS = 2 * 9 * (_MAX_LAPS + 1) + 2


@inline
def _hoarders_discard(table: Table) -> int:
    """Return the best discard among the cards that were not picked up, if there is one."""
    seat = table.seat
    best = -(1 << 20)
    choice = 0
    for slot in range(3):
        card = as_int(table.hands[seat, slot])
        priority = gain(table, 0, score_without(table, seat, slot)) - 100 * (table.picked[seat] >> card & 1)
        if priority > best:
            best = priority
            choice = card
    return DISCARD + choice


@subroutine
def _play_opening(tables: np.ndarray, log: np.ndarray, row: int, probability: float) -> None:
    """With this probability, play some laps as `expert` but with no knock.

    One seat either takes and keeps every discard, or shows its cards at the end.
    """
    table = tables[row]
    bits = derive(decision_bits(table), 0)
    if scale(bits, 1 << 20) >= probability * (1 << 20):
        return
    odd_seat = as_int(table.seat)
    for _ in range(scale(derive(bits, 0), table.players_in)):
        odd_seat = as_int(table.left[odd_seat])
    laps = 1 + scale(derive(bits, 1), _MAX_LAPS)
    hoards = scale(derive(bits, 2), 2) == 0
    while table.phase < ROUND_OVER and table.turns[odd_seat] < laps:
        action = expert_move(table)
        if hoards and table.seat == odd_seat and table.phase == TURN:
            action = TAKE
        elif hoards and table.seat == odd_seat and table.phase == DISCARDING:
            action = _hoarders_discard(table)
        play_row_paired(tables, log, row, DRAW if action == KNOCK else action)
    if not hoards:
        shown = hand_set(table, odd_seat)
        hides_one = scale(derive(bits, 3), 2) == 1
        if hides_one:
            shown &= ~bit(table.hands[odd_seat, 0])
        table.picked[odd_seat] |= shown
        table.known[odd_seat] |= shown


@kernel
def _play_openings(tables: np.ndarray, log: np.ndarray, rows: np.ndarray, probability: float) -> None:
    for row in rows:
        _play_opening(tables, log, row, probability)


def play_exploring_starts(batch: Batch, rows: np.ndarray, probability: float) -> None:
    """Open each of these newly dealt rounds with a few laps of scripted play, with this probability."""
    batch.make_room_in_log(_MAX_DECISIONS)
    _play_openings(batch.tables, batch.log, rows, float(probability))
