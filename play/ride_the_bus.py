"""Ride the Bus: the penalty rounds for a player who goes out. They never change who wins."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..envs.game.cards import deck_of

RUNGS = (
    ("red", "black"),
    ("higher", "lower"),
    ("inside", "outside"),
    ("clubs", "diamonds", "hearts", "spades"),
)

Guesser = Callable[[Sequence[int]], str]  # from the cards on the ladder to a guess for the next rung


class Guess(NamedTuple):
    """One guess, with the card that came and whether it was right."""

    guess: str
    card: int
    is_right: bool


def _rank(card: int) -> int:
    return (card + 1) % 13  # aces low


def right_guess(ladder: Sequence[int], card: int) -> str | None:
    """Return the guess that `card` would prove right, or None if its rank equals one that it is compared with."""
    if len(ladder) == 0:
        return "red" if 13 <= card < 39 else "black"
    if len(ladder) == 3:
        return RUNGS[3][card // 13]
    ranks = [_rank(earlier) for earlier in ladder]
    if _rank(card) in ranks:
        return None
    if len(ladder) == 1:
        return "higher" if _rank(card) > ranks[0] else "lower"
    return "inside" if min(ranks) < _rank(card) < max(ranks) else "outside"


def best_guess(ladder: Sequence[int]) -> str:
    """Return the likeliest guess, going by the ladder alone."""
    outcomes = [right_guess(ladder, card) for card in deck_of() if card not in ladder]
    return max(RUNGS[len(ladder)], key=outcomes.count)


def shuffled_deck(generator: random.Random) -> list[int]:
    """Return a full deck in random order."""
    deck = deck_of()
    return generator.sample(deck, len(deck))


def ride(deck: Sequence[int], guesser: Guesser) -> Iterator[Guess]:
    """Yield each guess until the top of the ladder or the end of the deck. A miss starts the ladder again."""
    ladder: list[int] = []
    for card in deck:
        guess = guesser(ladder)
        is_right = guess == right_guess(ladder, card)
        yield Guess(guess, card, is_right)
        ladder = [*ladder, card] if is_right else []
        if len(ladder) == len(RUNGS):
            return
