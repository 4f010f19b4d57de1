"""The private histories that one information state merges."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...common.compilation.jit import kernel
from .actions import CALL_HIGH, DISCARD, DRAW, SWAP, TAKE, is_discard, unpack_event
from .batch import Batch
from .cards import CARDS, NO_CARD, card_set
from .engine import begin_round, prepare_round
from .hidden import would_have_shown_31
from .replay import deal_again, replay_event, tables_holding
from .view import View, packed_events

History = list[tuple[View, int]]  # a seat's earlier views, each with the action that it played


class _Decision(NamedTuple):
    """One of the seat's own decisions, as the whole table saw it."""

    table: Batch  # just before it
    action: int
    top: int


@kernel
def _back_to_call(tables: np.ndarray) -> None:
    prepare_round(tables[0])
    tables[0].decisions = 0
    begin_round(tables[0])


@kernel
def _would_have_ended(tables: np.ndarray, seat: int) -> bool:
    return would_have_shown_31(tables[0], seat)


def _own_decisions(view: View) -> list[_Decision]:
    """Replay the round's public events, and return the decisions of the view's seat."""
    table = Batch.of_view(view)
    events = packed_events(view)
    decisions = []
    first = view.events[0]
    if first.action >= CALL_HIGH:
        events = events[1:]
        if first.seat == view.seat:
            before_call = table.copy_of(table.rows)
            _back_to_call(before_call.tables)
            decisions.append(_Decision(before_call, first.action, NO_CARD))

    first_top = unpack_event(events[0])[2] if len(events) else view.discard_pile[0]
    deal_again(table.tables, first_top)
    for event in events:
        seat, action, top = unpack_event(event)
        if seat == view.seat:
            decisions.append(_Decision(table.copy_of(table.rows), action, top))
        replay_event(table.tables, event)
    return decisions


def _hands_before(decision: _Decision, hand: int, view: View) -> list[int]:
    """Return the card sets from which a decision can have led to `hand`."""
    action = decision.action
    if action == DRAW:
        hidden = hand & ~int(decision.table.tables["known"][0, view.seat])
        return [hand & ~(1 << card) for card in range(CARDS) if hidden & (1 << card)]
    if action == TAKE:
        return [hand & ~(1 << decision.top)]
    if is_discard(action):
        return [hand | (1 << (action - DISCARD))]
    if action == SWAP:
        return [card_set(view.given_up)]
    if action >= CALL_HIGH:
        return [0]  # a call comes before the deal
    return [hand]


def _histories(decisions: list[_Decision], hand: int, view: View) -> Iterator[History]:
    """Yield each way in which these decisions can have led to `hand`."""
    if not decisions:
        yield []
        return
    *earlier_decisions, last = decisions
    for earlier_hand in _hands_before(last, hand, view):
        table = tables_holding(last.table, np.array([earlier_hand]))
        if earlier_hand.bit_count() == 3 and _would_have_ended(table.tables, view.seat):
            continue
        for history in _histories(earlier_decisions, earlier_hand, view):
            yield [*history, (table.view(0), last.action)]


def private_histories(view: View) -> Iterator[History]:
    """Yield each way in which the seat can have come to its present cards.

    The ways differ in which card came with which draw, and none passes through a 31 that would have ended the round.
    The round must not have recycled its stock.
    """
    has_decided = any(event.seat == view.seat for event in view.events)
    return _histories(_own_decisions(view) if has_decided else [], card_set(view.hand), view)
