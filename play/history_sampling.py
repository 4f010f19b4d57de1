"""Samples whole histories that could have led to a position of which only a part was told."""

import itertools
import random
from dataclasses import dataclass

import numpy as np

from ..common.errors import InputError
from ..envs.game.actions import DISCARD, DRAW, KNOCK, TAKE, pack_event
from ..envs.game.batch import Batch
from ..envs.game.cards import JOKER, NO_CARD, card_set
from ..envs.game.replay import deal_again, deal_hands, replay_event
from ..envs.game.state import PHASES
from ..envs.game.view import View
from .position import Position

_MOST_LAPS = 12  # earlier laps are left out, as little of a hand remains from them


@dataclass
class _Turn:
    seat: int | None  # None is the turning up of the first discard
    knocks: bool = False
    takes: bool = False
    throws: int | None = None


def _turns(view: View, extra_laps: int) -> list[_Turn]:
    clockwise = [(view.dealer + step) % view.players for step in range(1, view.players + 1)]
    order = [seat for seat in clockwise if view.in_game[seat]]
    laps = range(max(view.turns[view.seat] - _MOST_LAPS, 0) - extra_laps, max(view.turns))
    knock = view.knocker, max(view.turns) - 1
    return [
        _Turn(None),
        *(_Turn(seat, (seat, lap) == knock) for lap in laps for seat in order if lap < view.turns[seat]),
    ]


def _assign_cards(
    movers: list[_Turn], last: list[int], taken: list[list[int]], discarded: list[list[int]], generator: random.Random
) -> bool:
    """Assign each card that was told to a turn. Returns False if there are too few turns.

    A card that was taken must have been discarded in the turn just before.
    """
    for turn, card in zip(reversed(movers), reversed(last), strict=False):
        turn.throws = card
    for seat, cards in enumerate(taken):
        free = [
            (before, turn) for before, turn in itertools.pairwise(movers) if turn.seat == seat and before.throws is None
        ]
        if len(free) < len(cards):
            return False
        for (before, turn), card in zip(generator.sample(free[-len(cards) - 2 :], len(cards)), cards, strict=True):
            before.throws = card
            turn.takes = True
    for seat, cards in enumerate(discarded):
        own = [turn for turn in movers if turn.seat == seat and turn.throws is None]
        if len(own) < len(cards):
            return False
        for turn, card in zip(reversed(own), reversed(cards), strict=False):
            turn.throws = card
    return len(movers) >= len(last)


def _events(turns: list[_Turn], view: View, has_taken: bool) -> list[int]:
    events = []
    top = turns[0].throws or 0
    for turn in turns[1:]:
        action = TAKE if turn.takes else DRAW
        if turn.knocks:
            action = KNOCK
        events.append(pack_event(turn.seat or 0, action, top))
        if turn.throws is not None:
            events.append(pack_event(turn.seat or 0, DISCARD + turn.throws, NO_CARD if turn.takes else top))
            top = turn.throws
    if view.phase == "discard":
        events.append(pack_event(view.seat, TAKE if has_taken else DRAW, top))
    return events


def sample_history(position: Position, generator: random.Random) -> tuple[View, set[int]]:
    """Return the position after a legal series of turns, and the discards that had to be invented for it."""
    bare = position.view()
    taken = position.taken
    discarded = position.discarded
    rules = position.rules
    has_top = position.top is not None
    just_took = [] if position.just_took is None else [position.just_took]
    last = just_took
    if has_top or bare.phase == "turn":
        last = [*bare.discard_pile[-1:], *just_took]
    for extra_laps in itertools.count():
        turns = _turns(bare, extra_laps)
        if _assign_cards([turn for turn in turns if not turn.knocks], last, taken, discarded, generator):
            break
    untold = [turn for turn in turns if turn.throws is None and not turn.knocks]
    draws = sum(not turn.knocks and not turn.takes for turn in turns)
    excess = draws + 1 - (rules.deck_size - rules.cards_dealt(sum(bare.in_game)))
    dropped = [id(turn) for turn in untold if turn.seat is not None and not turn.takes][: max(excess, 0)]
    if len(dropped) < excess:
        raise InputError("impossible position: too many cards have been seen to leave hands and a stock")
    turns = [turn for turn in turns if id(turn) not in dropped]
    invented = set(() if has_top or bare.phase != "turn" else last)
    unseen = sorted(set(rules.deck) - {*bare.hand, *bare.discard_pile, *itertools.chain(*taken)})
    for turn in (turn for turn in untold if id(turn) not in dropped):
        # Players throw poor cards, so the invented discard is the worse of two random ones.
        turn.throws = min(
            generator.sample(unseen, 2), key=lambda card: (card >= JOKER, -(card % 13) if bare.low else card % 13)
        )
        unseen.remove(turn.throws)
        invented.add(turn.throws)
    batch = Batch.of_view(bare)
    events = _events(turns, bare, bool(just_took))
    deal_again(batch.tables, turns[0].throws or 0)
    call = batch.tables["recent"][0, : batch.tables["event_count"][0]].tolist()
    for event in events:
        replay_event(batch.tables, event)
    deal_hands(batch.tables, bare.seat, np.array([card_set(bare.hand)]))
    table = batch.tables[0]
    table["hands"][bare.seat, : len(bare.hand)] = bare.hand
    table["turns"][: bare.players] = bare.turns
    table["seat"] = bare.seat
    table["phase"] = PHASES.index(bare.phase)
    return View(batch.tables, 0, bare.seat, rules, call + events), invented
