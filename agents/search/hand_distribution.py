"""A weighted set of three-card hands, with the compiled steps that a Bayesian filter takes on it."""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from ...common.compilation.intrinsics import lowest_bit
from ...common.compilation.jit import as_int, inline, kernel
from ...envs.game.cards import CARDS, bit, lowest_three
from ...envs.game.scoring import THIRTY_ONE, score_cards

# Every set of three cards, in the order of `_index`.
ALL_HANDS = np.sort([(1 << a) + (1 << b) + (1 << c) for a, b, c in itertools.combinations(range(CARDS), 3)])

# Each kernel below writes hands and weights to `kept` and `kept_weights`, and returns how many it wrote.


@inline
def _index(hand: int) -> int:
    a, b, c = lowest_three(hand)
    return a + b * (b - 1) // 2 + c * (c - 1) * (c - 2) // 6


@kernel
def filter_hands(
    hands: np.ndarray, weights: np.ndarray, excluded: int, required: int, drops_31s: bool,
    kept: np.ndarray, kept_weights: np.ndarray,
) -> int:  # fmt: skip
    """Keep the hands that have weight, hold none of `excluded` and all of `required`, and are not a ruled-out 31."""
    count = 0
    for row in range(len(hands)):
        kept[count] = hands[row]
        kept_weights[count] = weights[row]
        is_kept = (hands[row] & excluded == 0) & (hands[row] & required == required) & (weights[row] > 0)
        if drops_31s:
            a, b, c = lowest_three(hands[row])
            is_kept &= score_cards(a, b, c, 0, False) != THIRTY_ONE
        count += is_kept
    return count


@kernel
def resample_hands(
    hands: np.ndarray, weights: np.ndarray, uniform: float, kept: np.ndarray, kept_weights: np.ndarray
) -> int:
    """Systematic resampling: pick `len(kept) - 1` hands at equal steps along the running total of the weights."""
    total = 0.0
    for weight in weights:
        total += weight
    step = total / (len(kept) - 1)
    count = 0
    position = uniform
    passed = 0
    for row in range(len(hands)):
        position += weights[row] * (1 / step)
        reached = as_int(position)
        if reached > passed:
            kept[count] = hands[row]
            kept_weights[count] = (reached - passed) * step
            count += 1
            passed = reached
    return count


@kernel
def exchange_cards(
    hands: np.ndarray, weights: np.ndarray, drawable: int, discarded: int, every_hand: np.ndarray,
    kept: np.ndarray, kept_weights: np.ndarray,
) -> int:  # fmt: skip
    """Move each hand's weight to the hands that it becomes by drawing one of `drawable` and then discarding."""
    kept_weights[:] = 0  # first a total for every hand, by `_index`
    for row in range(len(hands)):
        if not hands[row] & discarded:  # so it was the card just drawn
            if drawable & discarded:
                kept_weights[_index(hands[row])] += weights[row]
            continue
        cards = drawable & ~hands[row]
        while cards:
            kept_weights[_index(hands[row] ^ discarded | bit(lowest_bit(cards)))] += weights[row]
            cards &= cards - 1
    count = 0
    for index in range(len(every_hand)):
        if kept_weights[index] > 0:
            kept[count] = every_hand[index]
            kept_weights[count] = kept_weights[index]
            count += 1
    return count


class Belief(NamedTuple):
    """A distribution over one opponent's hand.

    Attributes:
        hands: The possible hands, each an int with one bit for each card.
        weights: Their probabilities. The methods here do not normalise them again.
    """

    hands: np.ndarray
    weights: np.ndarray

    def _apply(self, step: Any, size: int, *arguments: Any) -> "Belief":
        hands = np.empty(size, np.int64)
        weights = np.empty(size)
        count = step(*self, *arguments, hands, weights)
        return Belief(hands[:count], weights[:count])

    def filtered(self, excluded: int = 0, required: int = 0, drops_31s: bool = False) -> "Belief":
        """Keep the hands that have weight, and that fit what is known.

        Args:
            excluded: A bit set of cards that the hand cannot hold.
            required: A bit set of cards that it must hold.
            drops_31s: Whether a hand worth 31 is impossible.

        Returns:
            Those hands.
        """
        return self._apply(filter_hands, len(self.hands), excluded, required, drops_31s)

    def resampled(self, count: int, uniform: float) -> "Belief":
        """Return a weighted sample of about `count` hands, by systematic resampling from a `uniform` number."""
        return self._apply(resample_hands, count + 1, uniform)

    def after_exchange(self, drawable: int, discarded: int) -> "Belief":
        """Return the hands that result from drawing one of the bit set `drawable`, and then holding three cards.

        `discarded` is the bit of the card that left the hand. Each way to reach a hand adds to its weight.
        """
        return self._apply(exchange_cards, len(ALL_HANDS), drawable, discarded, ALL_HANDS)


@functools.cache
def every_hand(drops_31s: bool) -> Belief:
    """Return all hands with equal weights, with or without those worth 31."""
    return Belief(ALL_HANDS, np.ones(len(ALL_HANDS))).filtered(drops_31s=drops_31s)
