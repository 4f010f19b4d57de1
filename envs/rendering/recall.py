"""What a seat has seen and done, as the text by which OpenSpiel tells information states apart."""

from ..game.actions import KNOCK, action_name, public_event
from ..game.cards import card_name, card_names
from ..game.view import View, packed_events


def position_text(view: View, is_one_round: bool) -> str:
    """Describe the seat's position, with the events since its own last one.

    If the episode `is_one_round`, seats are counted from the dealer's left, and the rest of the match is left out.
    """
    first_seat = view.dealer + 1 if is_one_round else 0

    def player(seat: int) -> int:
        return (seat - first_seat) % view.players

    events = view.events
    since = max((index + 1 for index, event in enumerate(events) if event.seat == view.seat), default=0)
    moves = ",".join(f"{player(event.seat)} {action_name(event.action)}" for event in events[since:])
    passed = [card_name(each & 63) for each in packed_events(view)[since:] if public_event(each).action <= KNOCK]
    cards = f"tops {' '.join(passed)} pile {card_names(view.discard_pile)} hand {card_names(sorted(view.hand))}"
    if is_one_round:
        return f"player {player(view.seat)} [{moves}] {cards}"

    lives = [tokens + is_in for tokens, is_in in zip(view.lives, view.in_game, strict=True)]
    standing = list(view.points) if view.rules.target_points else lives
    return f"seat {view.seat} round {view.round} dealer {view.dealer} standing {standing} [{moves}] {cards}"


def with_decision(history: str, view: View, action: int, is_one_round: bool) -> str:
    """Return a seat's history with one more decision added."""
    return f"{history}{position_text(view, is_one_round)} > {action_name(action, view)}\n"
