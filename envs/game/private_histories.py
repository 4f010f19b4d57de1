"""The private histories that one information state merges."""

from collections.abc import Iterator

import numpy as np

from ...common.compilation.jit import kernel
from .actions import CALL_HIGH, DISCARD, DRAW, SWAP, TAKE, is_discard, unpack_event
from .batch import Batch
from .cards import NO_CARD, card_set
from .engine import begin_round, prepare_round
from .replay import deal_again, replay_event, tables_holding
from .view import View, packed_events


@kernel
def _back_to_call(tables: np.ndarray) -> None:
    prepare_round(tables[0])
    tables[0].decisions = 0
    begin_round(tables[0])


def private_histories(view: View) -> Iterator[list[tuple[View, int]]]:
    """Yield each way in which the seat can have come to its present cards, as its earlier views with their actions.

    The ways differ in which card came with which draw. The round must not have recycled its stock.
    """
    table, events, own = Batch.of_view(view), packed_events(view), []
    if not any(event.seat == view.seat for event in view.events):
        yield []
        return
    calls = int(view.events[0].action >= CALL_HIGH)
    if calls and view.events[0].seat == view.seat:
        _back_to_call((before_call := table.copy_of(table.rows)).tables)
        own.append((before_call, view.events[0].action, NO_CARD))
    widow = card_set(table.tables["widow"][0].tolist()) if table.tables["swapper"][0] == view.seat else 0
    deal_again(table.tables, unpack_event(events[calls])[2] if len(events) > calls else view.discard_pile[0])
    for event in events[calls:]:
        seat, action, top = unpack_event(event)
        if seat == view.seat:
            own.append((table.copy_of(table.rows), action, top))
        replay_event(table.tables, event)

    def before(count: int, hand: int) -> Iterator[list[tuple[View, int]]]:
        if not count:
            yield []
            return
        batch, action, top = own[count - 1]
        hidden = hand & ~int(batch.tables["known"][0, view.seat])
        if action == DRAW:
            hands = [hand ^ 1 << card for card in range(hidden.bit_length()) if hidden >> card & 1]
        elif is_discard(action):
            hands = [hand | 1 << action - DISCARD]
        else:
            hands = [hand ^ 1 << top if action == TAKE else widow if action == SWAP else hand]
        for earlier in hands:
            step = tables_holding(batch, np.array([earlier * (action < CALL_HIGH)])).view(0), action
            yield from ([*steps, step] for steps in before(count - 1, earlier))

    yield from before(len(own), card_set(view.hand))
