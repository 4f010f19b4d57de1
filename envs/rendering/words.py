"""A view in words, and a move from words: all that a language model needs to play."""

import itertools
import re

from ...common.errors import IllegalActionError, InputError, brief
from ..game.actions import CALL_HIGH, CALL_LOW, DISCARD, DRAW, KEEP, KNOCK, SWAP, TAKE, action_name, is_discard
from ..game.cards import JOKER, abbreviate_cards, card_name, card_names, parse_cards
from ..game.rules import Rules
from ..game.scoring import hand_score
from ..game.view import View
from .scene import told_events, verb

_LATEST_TURNS = 12
_CARD = re.compile(r"(?<![\w'’])((?:10|[2-9TJQKA])[CDHS♣♦♥♠]|[♣♦♥♠](?:10|[2-9TJQKA])|joker2?)(?!\w)", re.IGNORECASE)
_FROM_THE_PILE = r"(?:draw|pick)\w*(?: \w+){0,4} (?:the )?(?:discards?|face.up)"
_FROM_THE_STOCK = r"(?:tak|pick)\w*(?: \w+){0,4} (?:the )?(?:stock|deck)"
_MOVES = {
    TAKE: rf"{_FROM_THE_PILE}|(?!{_FROM_THE_STOCK})(?:tak(?:e|ing)|pick(?:ing)? up|grab)",
    DRAW: rf"{_FROM_THE_STOCK}|(?!{_FROM_THE_PILE})draw(?:ing)?",
    KNOCK: r"knock(?:ing)?",
    KEEP: r"keep(?:ing)?",
    SWAP: r"swap(?:ping)?|exchange|switch",
    CALL_HIGH: r"high",
    CALL_LOW: r"low",
}
_REFUSED = re.compile(r"(?:\b(?:not|never|than|instead of)|n['’]t)\b[^.,;:!?\n]*", re.IGNORECASE)
_ANSWER = re.compile(r"\b(?:move|answer|action|decision)\W{0,3}(?::|\bis\b)", re.IGNORECASE)


def _rules(rules: Rules) -> str:
    usual = Rules.model_construct()
    changes = [
        f"{key}: {value} ({Rules.model_fields[key].description})"
        for key, value in rules
        if value != getattr(usual, key)
    ]
    return " ".join(["This is the card game 31.", *changes])


def _seat(view: View, seat: int) -> str:
    if not view.in_game[seat]:
        return f"Seat {seat} is out."
    standing = f"{view.points[seat]:g} points" if view.rules.target_points else f"{view.lives[seat]} lives"
    holds = f", and is known to hold {card_names(view.known_hands[seat])}" if view.known_hands[seat] else ""
    has_knocked = " It has knocked." * (seat == view.knocker)
    return f"Seat {seat}{' (you)' * (seat == view.seat)} has {standing}{holds}.{has_knocked}"


def _legal_moves(view: View) -> str:
    return ", ".join(action_name(action, view) for action in view.legal_actions)


def describe(view: View) -> str:
    """Put a view into words, as a prompt for a language model.

    Args:
        view: What a seat may know.

    Returns:
        A few lines of text that end with the legal moves.
    """
    score = f", worth {hand_score(view.hand, view.rules, low=view.low):g}" if len(view.hand) == 3 else ""
    turns = [
        f"seat {seat} "
        + ", ".join(verb(each.action) + ("" if each.card is None else f" {card_name(each.card)}") for each in events)
        for seat, events in itertools.groupby(told_events(view), lambda event: event.seat)
    ]
    lines = [
        f"{_rules(view.rules)} Round {view.round + 1}{', in which low hands win' * view.low}.",
        " ".join(_seat(view, seat) for seat in range(view.players)),
        turns and f"Latest turns: {'; '.join(turns[-_LATEST_TURNS:])}.",
        view.discard_pile
        and f"Discard pile, top first: {card_names(view.discard_pile[::-1])}. Stock: {view.stock_size} cards.",
        view.known_stock and f"The stock, next first: {card_names(view.known_stock)}.",
        view.given_up and f"You gave up {card_names(view.given_up)}.",
        view.hand and f"Your hand: {card_names(view.hand)}{score}.",
        f"Legal moves: {_legal_moves(view) or 'none, as it is not your turn'}.",
    ]
    return "\n".join(line for line in lines if isinstance(line, str))


def _discards(text: str, view: View) -> set[int]:
    text = abbreviate_cards(text)
    named = re.split(r"\b(?:discard|throw|toss|drop)\w*", text, flags=re.IGNORECASE)
    clauses = [re.split(r"\b(?:keep|to|so|since|because)|[.;\n]", part)[0] for part in named[1:]]
    for words in filter(None, map(_CARD.findall, (" ".join(clauses), text))):
        # "as" and "ah" are words too, so beside another card only their capitals count.
        cards = {
            parse_cards(word)[0]
            for word in [word for word in words if word not in ("as", "As", "ah", "Ah", "ad")] or words
        }
        return {DISCARD + (JOKER + 1 if card == JOKER and card not in view.hand else card) for card in cards}
    return set()


def parse_move(text: str, view: View) -> int:
    """Find the move that a reply in words names.

    Args:
        text: A reply such as `throw the ten of hearts`. If it has `Move:`, only what follows counts.
        view: The position that the reply is about.

    Returns:
        The action id.

    Raises:
        IllegalActionError: The reply names no move, several, or one that is not legal.
    """
    if not isinstance(text, str):
        raise InputError(f"a move in words must be text, not {brief(text)}")
    words = _REFUSED.sub("", _ANSWER.split(text.replace("\ufe0f", "")[-10_000:])[-1])
    if view.legal_actions and is_discard(view.legal_actions[0]):
        named = _discards(words, view)
    else:
        at_turn = view.phase == "turn"
        open_moves = (DRAW, TAKE, KNOCK) if at_turn else view.legal_actions
        patterns = _MOVES | (
            {KNOCK: r"knock(?:ing)?|stand(?:ing)?"} if view.rules.may_stand and view.knocker is not None else {}
        )
        named = {action for action in open_moves if re.search(rf"\b(?:{patterns[action]})\b", words, re.IGNORECASE)}
    if len(named) == 1 and named <= set(view.legal_actions):
        return named.pop()
    fault = (
        "names no move" if not named else "names several moves" if len(named) > 1 else "names a move that is not legal"
    )
    raise IllegalActionError(f"{brief(text)} {fault}; legal moves: {_legal_moves(view)}")
