"""Reads the move in a reply. It never guesses: whatever it does not wholly understand is refused.

If the reply marks an answer, only that is read. Otherwise the whole reply must be one short, plain statement.
"""

import re

from ...common.errors import IllegalActionError, InputError, brief
from ..game.actions import CALL_HIGH, CALL_LOW, DISCARD, DRAW, KEEP, KNOCK, SWAP, TAKE, action_name
from ..game.cards import JOKER, abbreviate_cards, parse_cards
from ..game.view import View
from .words import legal_moves

_LONGEST_PLAIN = 120  # characters of a reply with no marked answer
_LONGEST_READ = 10_000  # only the end of a longer reply is read
_TAGGED = re.compile(r"<(?:answer|move)>(.{0,500}?)</(?:answer|move)>", re.DOTALL)
_LABELLED = re.compile(
    r"(?:^|[.!?,] |\{) *(?:my |final |best |chosen ){0,2}(?:move|answer|action|decision) *:\s*(.*)", re.M
)
_DECORATION = re.compile(r"[*_`\"“”#\ufe0e\ufe0f\[\]}]|\\boxed\{")

_CARD = r"(?:(?:10|[2-9tjqka])[cdhs♣♦♥♠]|[♣♦♥♠](?:10|[2-9tjqka])|joker2?)"
_NAMED = rf"(?:the |my |a )?({_CARD})"
_FROM = r" (?:from|off)(?: the top of)?(?: the)? "
_STOCK = r"(?:stock(?: ?pile)?|deck|draw pile)"
_PILE = r"(?:discards?|discard pile|face.up pile)"
_ONE = r"(?: one| a(?: new)? card| the top card)?"
_GET = r"(?:tak(?:e|ing)|pick(?:ing)? up|grab)"
_FACE_UP = r"(?:the )?(?:top )?(?:discard(?:ed card)?|up.?card|face.up card)"
# What a clause may say to choose each move. A group is a card that the move must then be about.
_PHRASES = {
    DRAW: rf"draw(?:ing)?{_ONE}(?:{_FROM}{_STOCK})?|(?:{_GET}|pick){_ONE}{_FROM}{_STOCK}",
    TAKE: rf"{_GET}(?: it| the top card| {_FACE_UP}| {_NAMED})?(?:{_FROM}(?:{_PILE}|pile))?|draw(?:ing)? {_FACE_UP}"
    rf"|(?:draw(?:ing)?|{_GET}|pick)(?:{_ONE}| {_NAMED}){_FROM}{_PILE}",
    KNOCK: r"knock(?:ing)?",
    KEEP: r"keep(?:ing)?(?: it| (?:my|the|this) (?:hand|cards))?",
    SWAP: r"(?:swap(?:ping)?|exchange|switch)(?: it| hands| (?:my|the) hand)?(?: (?:for|with) the widow)?",
    CALL_HIGH: r"(?:call(?:ing)? )?high",
    CALL_LOW: r"(?:call(?:ing)? )?low",
    DISCARD: rf"(?:(?:discard|throw|toss|drop|dropp)(?:ing)?(?: away| out)?:? )?{_NAMED}(?: away)?",
}
_STAND = r"stand(?:ing)?(?: pat)?"
_LEAD_IN = re.compile(
    r"(?:(?:i(?:'ll|'d|'m)?|will|would|shall|am|going|like|want|choose|decide|think|to|let me|let's|just|now|ok|okay"
    r"|(?:my |the )?(?:final )?(?:move|answer|action|decision) is)\b ?)*"
)
_REJECTED = re.compile(r"(?:do not|don't|won't|not|never) (.+)")
_KEPT = re.compile(rf"keep(?:ing)? (?:{_NAMED} ?)+")
_CLAUSE_END = re.compile(r"[.,;!\n]| [-–—] |\bso\b|\band\b(?= (?:i|discard|throw|toss|drop|keep)\b)")
_REASON = re.compile(r"\b(?:because|since|as (?:it|i|that|my)\b|to (?=keep|make|get|improve))|\(")
_DOUBT = re.compile(
    r"\?|n't|\b(?:no|not|never|cannot|but|or|if|unless|maybe|perhaps|wait|actually|instead|later|next)\b"
)
_ABOUT_A_MOVE = re.compile(r"\b(?:draw|tak|pick|grab|knock|stand|swap|call|discard|throw|toss|drop|pile|deck|stock)")


class _Doubtful(Exception):
    """A part of the reply could mean something else."""


def _move_in(clause: str, view: View) -> int | None:
    """Return the action that a whole clause names, or None if it is no such clause."""
    phrases = _PHRASES | ({KNOCK: f"{_PHRASES[KNOCK]}|{_STAND}"} if action_name(KNOCK, view) == "stand" else {})
    for action, phrase in phrases.items():
        found = re.fullmatch(rf"(?:{phrase})(?: now| please)?", clause)
        if found:
            cards = [parse_cards(word)[0] for word in found.groups() if word]
            if action == DISCARD:
                return DISCARD + (JOKER + 1 if cards == [JOKER] and JOKER not in view.hand else cards[0])
            if any(min(card, JOKER) != min(view.discard_pile[-1], JOKER) for card in cards if view.discard_pile):
                raise _Doubtful
            return action
    return None


def _chosen(answer: str, view: View, is_marked: bool) -> set[int]:
    """Return the moves that a short answer chooses. Raises `_Doubtful` if a clause of it is not understood."""
    chosen: set[int] = set()
    rejected: set[int | None] = set()
    for number, part in enumerate(_CLAUSE_END.split(answer.replace("’", "'").strip("' "))):
        statement, *reasons = _REASON.split(part, 1)
        clause = _LEAD_IN.sub("", " ".join(statement.split()), 1)
        if any(_DOUBT.search(reason) and _ABOUT_A_MOVE.search(reason) for reason in reasons):
            raise _Doubtful
        if number and re.fullmatch(_NAMED, clause):  # a card on its own counts only at the start
            raise _Doubtful
        move = _move_in(clause, view)
        negated = _REJECTED.fullmatch(clause)
        negated_move = _move_in(negated[1], view) if negated else None
        kept = clause.replace(" and ", " ")
        if move is not None:
            chosen.add(move)
        elif negated_move is not None:
            rejected.add(negated_move)
        elif _KEPT.fullmatch(kept):
            rejected |= {_move_in(card, view) for card in re.findall(_CARD, kept.partition(" ")[2])}
        # Any other clause must be a mere remark. After an unmarked move, even that could take it back.
        elif clause and (_DOUBT.search(clause) or _ABOUT_A_MOVE.search(clause) or (chosen and not is_marked)):
            raise _Doubtful
    if chosen & rejected:
        raise _Doubtful
    return chosen


def _moves_named(text: str, view: View) -> set[int]:
    said = text.lower().rpartition("</think>")[2].rpartition("</thinking>")[2]
    if "<think" in said:  # it was cut off while thinking
        raise _Doubtful
    said = abbreviate_cards(_DECORATION.sub("", said[-_LONGEST_READ:])).lower().strip()
    marked = [_LABELLED.sub(r"\1", each.strip()) for each in _TAGGED.findall(said)] or _LABELLED.findall(said)
    if not marked and len(said) > _LONGEST_PLAIN:
        raise _Doubtful
    answers = [_chosen(answer, view, bool(marked)) for answer in marked or [said]]
    return set().union(*answers) if all(answers) else set()


def parse_move(text: str, view: View) -> int:
    """Read the move that a reply chooses.

    Args:
        text: A reply with a line such as `Move: discard 10H`, or with `<answer>` tags. Without such a mark it must be
            short and plain, such as `throw the ten of hearts`. What precedes `</think>` is ignored.
        view: The position that the reply is about.

    Returns:
        The action id.

    Raises:
        IllegalActionError: The reply names no move, several, or one that is not legal, or its meaning is in doubt.
    """
    if not isinstance(text, str):
        raise InputError(f"a move in words must be text, not {brief(text)}")
    try:
        named = _moves_named(text, view)
        if len(named) == 1 and named <= set(view.legal_actions):
            return named.pop()
        if not named:
            fault = "names no move"
        elif len(named) > 1:
            fault = "names several moves"
        else:
            fault = "names a move that is not legal"
    except _Doubtful:
        fault = "does not plainly choose one move"
    raise IllegalActionError(f"{brief(text)} {fault}; legal moves: {legal_moves(view)}")
