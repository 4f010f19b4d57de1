"""The `sequence` encoding: `compact`, then the round's turns in order, for sequence networks."""

import numpy as np

from ...common.compilation.intrinsics import prefetch_ahead
from ...common.compilation.jit import inline, kernel, subroutine
from ..game.actions import DISCARD, DRAW, KEEP, KNOCK, TAKE, unpack_event
from ..game.cards import NO_CARD, SUIT, VALUE
from ..game.state import NOBODY, RECENT_EVENTS, Table
from .base import TO_ACT
from .cards import clear
from .compact import CompactEncoding, fraction, write_compact
from .compact_layout import COMPACT
from .layout import Field, Layout
from .symmetry import Four

TURN = Layout(
    Field("player", 3, "The turn was the observer's; the next player's; the previous player's."),
    Field("move", 3, "A draw; a take; a knock. All 0 where there is no turn."),
    Field("top", 6, "The top discard before it: its value over 11; the same by suit; it is worth 10 or more."),
    Field("still_held", 1, "That card was taken, and is still held."),
    Field("thrown", 6, "As `top`, for the card discarded."),
    Field("same_suit", 1, "The two are of one suit."),
)
TURNS = 16
TOKENS = "recent_turns"
SEQUENCE = Layout(*COMPACT.fields, Field(TOKENS, TURNS, "The round's turns, newest first, then zeros.", TURN))

TURN_AT = TURN.offsets("TurnOffsets", __name__)
TurnOffsets = type(TURN_AT)  # Numba's cache pickles it by name
_TOKENS_AT = COMPACT.size


@inline
def _write_card(card: int, suits: Four, out: np.ndarray, start: int) -> None:
    out[start] = value = fraction(VALUE[card], 11)
    for place in range(4):
        out[start + 1 + place] = value * (SUIT[card] == suits[place])
    out[start + 5] = VALUE[card] >= 10


@subroutine
def write_turns(table: Table, seat: int, whose: int, most: int, suits: Four, out: np.ndarray, start: int) -> None:
    """Write up to `most` of the latest turns of the player `whose`, or of everyone with NOBODY, as `seat` sees them."""
    thrown = NO_CARD
    end = start + most * TURN_AT.size
    for number in range(table.event_count - 1, max(table.event_count - RECENT_EVENTS, 0) - 1, -1):
        player, action, top = unpack_event(table.recent[number % RECENT_EVENTS])
        if action >= KEEP or (whose != NOBODY and player != whose):
            continue
        if action >= DISCARD:
            thrown = action - DISCARD
            continue
        out[start + TURN_AT.player] = player == seat
        out[start + TURN_AT.player + 1] = player == table.left[seat]
        out[start + TURN_AT.player + 2] = table.left[player] == seat
        for move in (DRAW, TAKE, KNOCK):
            out[start + TURN_AT.move + move] = action == move
        _write_card(top, suits, out, start + TURN_AT.top)
        out[start + TURN_AT.still_held] = action == TAKE and table.picked[player] >> top & 1 != 0
        if thrown != NO_CARD:
            _write_card(thrown, suits, out, start + TURN_AT.thrown)
            out[start + TURN_AT.same_suit] = SUIT[thrown] == SUIT[top]
        thrown = NO_CARD
        start = start + TURN_AT.size
        if start == end:
            return


@kernel
def _write(tables: np.ndarray, rows: np.ndarray, seat: int, observations: np.ndarray, masks: np.ndarray) -> None:
    for index in range(len(rows)):
        prefetch_ahead(tables, rows[index])
        table = tables[rows[index]]
        out = observations[index]
        observer = table.seat if seat == TO_ACT else seat
        clear(out)
        suits, _, _ = write_compact(table, observer, out, masks[index])
        write_turns(table, observer, NOBODY, TURNS, suits, out, _TOKENS_AT)


class SequenceEncoding(CompactEncoding):
    """`compact`, followed by a token for each of the round's latest 16 turns."""

    name = "sequence"
    write = _write

    def layout(self, players: int) -> Layout:
        return SEQUENCE
