"""Tables, moves and rules as the page draws them. The page itself knows no rule."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

from ...agents.base import Agent
from ...common.settings import literal_values
from ...envs.game.actions import DISCARD, TAKE, action_name, is_discard
from ...envs.game.cards import CARDS, JOKER, RANK_NAMES, SUIT_SYMBOLS, card_name
from ...envs.game.match import Match
from ...envs.game.round_result import RoundResult
from ...envs.game.rules import PRESETS, Rules, load_rules
from ...envs.game.view import View
from ...envs.rendering.scene import Scene
from ...envs.rendering.text import TextStyle
from ...eval.records import GameRecord
from ..opinions import Opinion, kept_score, move_text

PLAIN = TextStyle(colour=False)
_RANK_WORDS = {"J": "jack", "Q": "queen", "K": "king", "A": "ace"}
_SUIT_WORDS = ("clubs", "diamonds", "hearts", "spades")
_CHOICES = {
    "three_of_a_kind": (None, 30, 30.5),
    "knocker_penalty": (1, 2),
    "knocker_on_31": (1, 2),
    "jokers": (0, 1, 2),
}


def deck() -> list[dict[str, Any]]:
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


def rules_form() -> dict[str, Any]:
    options = [
        {
            "key": key,
            "meaning": (field.description or "").replace("`", ""),
            "choices": _CHOICES.get(key)
            or literal_values(field.annotation)
            or (False, True) * (field.annotation is bool),
        }
        for key, field in Rules.model_fields.items()
    ]
    return {"options": options, "presets": {name: load_rules(name).model_dump() for name in PRESETS}}


def move(action: int, view: View) -> dict[str, Any]:
    card = action - DISCARD if is_discard(action) else view.discard_pile[-1] if action == TAKE else None
    keeps = f", keeping {kept_score(action, view):g}" if is_discard(action) else ""
    return {
        "action": action,
        "kind": action_name(action).split()[0],
        "card": card,
        "label": move_text(action, view, PLAIN) + keeps,
    }


def _drawn(scene: Scene, known: Sequence[Sequence[int]]) -> dict[str, Any]:
    seats = [
        dataclasses.asdict(seat)
        | {"last_turn": PLAIN.turn(seat.last_turn), "standing": scene.standing(seat, "●"), "known": cards}
        for seat, cards in zip(scene.seats, known, strict=True)
    ]
    fields = ("title", "dealer", "to_act", "knocker", "discard_pile", "stock_size", "viewer", "caption")
    return {name: getattr(scene, name) for name in fields} | {
        "seats": seats,
        "for_points": bool(scene.rules.target_points),
    }


def table(match: Match, seat: int | None, names: Sequence[str]) -> dict[str, Any]:
    if match.is_over:
        return showdown(match, match.results[-1], seat, names)
    view = match.view(seat)
    return _drawn(Scene.of(match, seat, names), view.known_hands) | {
        "next_in_stock": view.known_stock[:1],
        "given_up": view.given_up,
    }


def _why(result: RoundResult, seat: int, name: str) -> str:
    lost, score = result.lives_lost[seat], result.scores[seat]
    cause = f"the {'highest' if result.low else 'lowest'} hand, {score:g}" if result.reason != "thirty_one" else "no 31"
    price = "one life" if lost == 1 else f"{lost} lives as the knocker"
    return f"{name} had {cause}, and lost {price}.{' Out of the match.' * (not result.in_game[seat])}"


def showdown(match: Match, result: RoundResult, seat: int | None, names: Sequence[str]) -> dict[str, Any]:
    scene = Scene.of_showdown(match, result, seat, names)
    reasons = [_why(result, loser, scene.seats[loser].name) for loser, lost in enumerate(result.lives_lost) if lost]
    reasons += ["Everyone adds their hand's score."] * bool(match.rules.target_points)
    return _drawn(scene, [()] * match.players) | {"reasons": reasons}


def _opinion(agent: Agent, match: Match, action: int) -> dict[str, Any]:
    view = match.view()
    opinion = Opinion.of(agent, view, agent.act_in(match))
    shares = [
        move(each, view) | {"probability": share, "played": each == action}
        for each, share in opinion.probabilities.items()
    ]
    return {"agent": agent.name, "disagrees": opinion.objects_to(action, view), "moves": shares}


def film(
    record: GameRecord, seat: int | None, judges: Sequence[Agent], wanted: range
) -> tuple[list[dict[str, Any]], int]:
    """The frames with these numbers, and how many there are. From one seat, only its own moves get an opinion."""
    frames, numbers, shown = [], itertools.count(), 0
    names = (
        record.names
        if len(set(record.names)) == len(record.names)
        else [f"{name} ({index})" for index, name in enumerate(record.names)]
    )
    for match, action in record.positions():
        for result in match.results[shown:]:
            shown += 1
            if next(numbers) in wanted:
                frames.append(showdown(match, result, seat, names))
        if (mover := match.to_act) is None:
            break
        if next(numbers) in wanted:
            frames.append(table(match, seat, names))
            if action is not None:
                frames[-1]["move"] = f"{names[mover]}: {move_text(action, match.view(), PLAIN)}"
                frames[-1]["opinion"] = _opinion(judges[mover], match, action) if seat in (None, mover) else None
        elif judges[mover].has_memory:
            judges[mover].act_in(match)
    return frames, next(numbers)
