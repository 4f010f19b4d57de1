"""The `history` encoding: `cards`, then the round's public events in order."""

import functools

import numpy as np

from ...common.compilation.jit import inline, kernel
from ..game.actions import DISCARD, DRAW, KEEP, TAKE, unpack_event
from ..game.cards import RANK, SUIT
from ..game.rules import MAX_PLAYERS
from ..game.state import RECENT_EVENTS, Table
from .base import TO_ACT, CompiledEncoding
from .cards import cards_layout, clear, write_cards, write_mask
from .layout import Field, Layout

EVENT = Layout(
    Field("present", 1, "1 for an event, 0 for padding."),
    Field("seat", MAX_PLAYERS, "Who decided, counted leftwards from the observer."),
    Field("kind", 8, "Draw, take, knock, discard, keep, swap, call high, call low."),
    Field(
        "suit",
        5,
        "The suit of the card taken, discarded or, for a draw, left on the pile. The last is a joker.",
    ),
    Field("rank", 13, "That card's rank."),
)
AT = EVENT.offsets("EventOffsets", __name__)
EventOffsets = type(AT)


@functools.cache
def history_layout(players: int) -> Layout:
    """Return the layout of `history` at a table of this size."""
    events = Field("events", RECENT_EVENTS, "The round's latest events, oldest first, then padding.", EVENT)
    return Layout(*cards_layout(players).fields, events)


@inline
def _write_events(table: Table, seat: int, out: np.ndarray) -> None:
    start = len(out) - RECENT_EVENTS * AT.size
    for number in range(max(table.event_count - RECENT_EVENTS, 0), table.event_count):
        actor, action, card = unpack_event(table.recent[number % RECENT_EVENTS])
        discards = DISCARD <= action < KEEP
        out[start + AT.present] = 1
        out[start + AT.seat + (actor - seat) % table.players] = 1
        out[start + AT.kind + (min(action, DISCARD) if action < KEEP else action - KEEP + 4)] = 1
        if discards or action in (DRAW, TAKE):
            card = action - DISCARD if discards else card
            out[start + AT.suit + SUIT[card]] = 1
            if RANK[card] < 13:
                out[start + AT.rank + RANK[card]] = 1
        start += AT.size


@kernel
def _write(tables: np.ndarray, rows: np.ndarray, seat: int, observations: np.ndarray, masks: np.ndarray) -> None:
    for index in range(len(rows)):
        table = tables[rows[index]]
        observer = table.seat if seat == TO_ACT else seat
        clear(observations[index])
        write_cards(table, observer, observations[index])
        _write_events(table, observer, observations[index])
        write_mask(table, observer, masks[index])


class HistoryEncoding(CompiledEncoding):
    """`cards`, followed by the round's latest 64 events."""

    name = "history"
    write = _write

    def layout(self, players: int) -> Layout:
        return history_layout(players)
