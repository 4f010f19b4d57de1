"""Cards, tables and moves as the page draws them. The page itself knows no rule."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from ...agents.base import Agent
from ...envs.game.actions import DISCARD, TAKE, action_name, is_discard
from ...envs.game.cards import CARDS, JOKER, RANK_NAMES, SUIT_SYMBOLS, card_name
from ...envs.game.match import Match
from ...envs.game.round_result import RoundResult
from ...envs.game.view import View
from ...envs.rendering.scene import Scene
from ..opinions import kept_score, move_text
from ..replays import Frame
from .wording import PLAIN, rules_title

_RANK_WORDS = {"J": "jack", "Q": "queen", "K": "king", "A": "ace"}
_SUIT_WORDS = ("clubs", "diamonds", "hearts", "spades")


def deck() -> list[dict[str, Any]]:
    """Describe the face of each card."""

    def face(card: int) -> dict[str, Any]:
        if card >= JOKER:
            return {"rank": "J", "suit": "★", "label": "joker", "red": card > JOKER, "joker": True}
        rank, suit = RANK_NAMES[card % 13], card // 13
        return {
            "rank": rank,
            "suit": SUIT_SYMBOLS[suit],
            "label": f"{_RANK_WORDS.get(rank, rank)} of {_SUIT_WORDS[suit]}",
            "red": suit in (1, 2),
        }

    return [face(card) | {"name": card_name(card)} for card in range(CARDS)]


def moved_card(action: int, view: View) -> int | None:
    """Return the card that a move discards or takes from the pile, or None for any other move."""
    return action - DISCARD if is_discard(action) else view.discard_pile[-1] if action == TAKE else None


def move(action: int, view: View) -> dict[str, Any]:
    """Describe a move in a position."""
    keeps = f", keeping {kept_score(action, view):g}" if is_discard(action) else ""
    return {
        "action": action,
        "kind": action_name(action, view).split()[0],
        "card": moved_card(action, view),
        "label": move_text(action, view, PLAIN) + keeps,
    }


def _why(result: RoundResult, seat: int, name: str) -> str:
    lost, score = result.lives_lost[seat], result.scores[seat]
    cause = f"the {'highest' if result.low else 'lowest'} hand, {score:g}" if result.reason != "thirty_one" else "no 31"
    price = "one life" if lost == 1 else f"{lost} lives as the knocker"
    return f"{name} had {cause}, and lost {price}.{' Out of the match.' * (not result.in_game[seat])}"


def scene_dict(scene: Scene) -> dict[str, Any]:
    """Describe a table or a showdown. Only a showdown has `reasons`."""
    seats = [
        dataclasses.asdict(seat) | {"last_turn": PLAIN.turn(seat.last_turn), "standing": scene.standing(seat, "●")}
        for seat in scene.seats
    ]
    fields = ("round", "dealer", "to_act", "knocker", "discard_pile", "stock_size", "viewer", "caption")
    common = {name: getattr(scene, name) for name in fields} | {
        "title": f"{rules_title(scene.rules)} · round {scene.round + 1}{' · low hands win' * scene.low}",
        "seats": seats,
        "for_points": bool(scene.rules.target_points),
    }
    if not (result := scene.result):
        return common | {"next_in_stock": scene.next_in_stock, "given_up": scene.given_up}
    losers = sorted(
        (seat for seat, lost in enumerate(result.lives_lost) if lost), key=lambda seat: seat != scene.viewer
    )
    reasons = [_why(result, loser, scene.seats[loser].name) for loser in losers]
    return common | {"reasons": reasons + ["Everyone adds their hand's score."] * bool(scene.rules.target_points)}


def table(match: Match, seat: int | None, names: Sequence[str]) -> dict[str, Any]:
    """Describe the match as it stands, from one seat or with all cards up."""
    return scene_dict(Scene.of(match, seat, names))


def showdown(match: Match, result: RoundResult, seat: int | None, names: Sequence[str]) -> dict[str, Any]:
    """Describe how one of the match's rounds ended."""
    return scene_dict(Scene.of_showdown(match, result, seat, names))


def frame_dict(frame: Frame, judges: Sequence[Agent]) -> dict[str, Any]:
    """Describe a frame of a replay, with its move and the opinion of that seat's judge."""
    view, opinion = frame.view, None
    if view is None or frame.action is None:
        return scene_dict(frame.scene)
    if frame.opinion:
        shares = frame.opinion.probabilities.items()
        moves = [move(each, view) | {"probability": share, "played": each == frame.action} for each, share in shares]
        opinion = {"agent": judges[view.seat].name, "disagrees": frame.disagrees, "moves": moves}
    said = f"{frame.scene.seats[view.seat].name}: {move_text(frame.action, view, PLAIN)}"
    return scene_dict(frame.scene) | {"move": said, "opinion": opinion}
