"""A position in words, so that whoever asked for advice can see that it was understood."""

from collections.abc import Collection, Iterable

from ..envs.game.actions import TAKE
from ..envs.game.cards import JOKER, RANK_NAMES, SUIT_SYMBOLS
from ..envs.game.view import View


def _cards(cards: Iterable[int]) -> str:
    return " ".join("joker" if card >= JOKER else RANK_NAMES[card % 13] + SUIT_SYMBOLS[card // 13] for card in cards)


def _own_cards(view: View, moves: Collection[int]) -> str:
    if view.phase == "call":
        return "You deal, and call high or low."
    held = f"You hold {_cards(view.hand[:3])}"
    if view.phase == "widow":
        return f"{held}, and may swap them for the widow."
    if view.phase == "discard":
        how = "taken {} from the pile" if view.events[-1].action == TAKE else "drawn {} from the stock"
        return f"{held}, and have {how.format(_cards(view.hand[3:]))}."
    top = f"The top discard is {_cards(view.discard_pile[-1:])}" if TAKE in moves else "No top discard was given"
    return f"{held}. {top}."


def position_text(view: View, moves: Collection[int]) -> str:
    """Describe the position of `view`, in which these `moves` are weighed. Opponent 1 sits to the player's left."""
    sentences = [_own_cards(view, moves)]
    if view.phase in ("turn", "discard"):
        sentences.append(f"It is your turn {view.turns[view.seat] + 1} of a {'low ' if view.low else ''}round.")
    for number in range(1, view.players):
        seat = (view.seat + number) % view.players
        if view.known_hands[seat]:
            sentences.append(f"Opponent {number} holds {_cards(view.known_hands[seat])}.")
        if seat == view.knocker:
            sentences.append(f"Opponent {number} has knocked.")
    return " ".join(sentences)
