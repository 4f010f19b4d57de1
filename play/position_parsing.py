"""Reads the cards of a position in the forms that people give them. All later code works on ints."""

import re
from collections.abc import Iterator
from typing import Any

from ..common.errors import InputError, option_name
from ..common.values import as_list, plain, whole_number
from ..envs.game.cards import JOKER, card_name, parse_cards
from ..envs.game.match import why_not_in_deck
from ..envs.game.rules import Rules
from .position import Position

_BEFORE_A_LABEL = re.compile(r"[\s,;](?=(?:\d|me)\s*:)", re.IGNORECASE)


def _labelled(given: Any) -> Iterator[tuple[str, Any]]:
    """Yield a seat's label with its cards, from a dict or from texts such as `2: KH`. No label means opponent 1."""
    if isinstance(given := plain(given), dict):
        yield from ((str(seat), cards) for seat, cards in given.items())
        return
    for entry in [given] if isinstance(given, str) else given:
        if not isinstance(entry, str):
            yield "1", entry
            continue
        for label, colon, names in (part.rpartition(":") for part in _BEFORE_A_LABEL.split(entry) if part.strip(" ,;")):
            yield label if colon else "1", names.strip(" ,;")


def parse_position(
    players: int, rules: Rules, hand: Any, top: Any, taken: Any, discarded: Any, took: Any, **facts: Any
) -> Position:
    """Build a `Position` from the arguments of `advise`. `facts` are those of its fields that hold no cards.

    Raises:
        InputError: A card is unknown, is not in the deck, or stands in two places.
    """
    placed: list[int] = []

    def place(given: Any) -> list[int]:
        cards = parse_cards(given if isinstance(given, str) else as_list("cards", given), besides=placed)
        for card in sorted(set(cards) - set(rules.deck)):
            if card < JOKER:
                raise InputError(f"there is no {card_name(card)} in this game: {why_not_in_deck(card, rules)}")
            remedy = option_name('rules="wild"', "--rules wild")
            raise InputError(f"the rules '{rules}' have {rules.jokers or 'no'} jokers; try {remedy}")
        placed.extend(cards)
        return cards

    def by_seat(given: Any, lowest_seat: int) -> list[list[int]]:
        cards: list[list[int]] = [[] for _ in range(players)]
        for label, names in _labelled(given):
            number = label.strip().lower().replace("me", "0")
            seat = whole_number(
                "an opponent's number", int(number) if number.isdecimal() else number, lowest_seat, players - 1
            )
            cards[seat] += place(names)
        return cards

    own, tops = place(hand), place("" if top is None else top)
    if len(tops) > 1:
        raise InputError(f"the top discard is one card, not {len(tops)}")
    if took is not None:
        if len(just_took := parse_cards(took if isinstance(took, str) else as_list("cards", took))) != 1:
            raise InputError("the card just taken must be one of a hand of four")
        facts["just_took"] = just_took[0]
    return Position(players, rules, own, tops[0] if tops else None, by_seat(taken, 1), by_seat(discarded, 0), **facts)
