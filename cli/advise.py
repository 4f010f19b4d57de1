"""Ask an agent about a position at a real table. Opponent 1 sits to your left and plays next."""

import argparse
import json
from typing import Any

from . import options


def _numbers(text: str) -> list[float]:
    try:
        return [int(word) if word.isdecimal() else float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers, not '{text}'") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--hand",
        required=True,
        nargs="+",
        metavar="CARDS",
        help="three cards, or four before a discard: AS 10h ♦5",
    )
    parser.add_argument("--top", metavar="CARD", help="the top discard; without it, taking is not considered")
    parser.add_argument("--agent", default="champion", metavar="SPEC", help="whom to ask (default: champion)")
    options.add_game(parser)
    parser.add_argument(
        "--lives",
        nargs="+",
        type=_numbers,
        default=[],
        metavar="N",
        help="yours, or everyone's from yours leftwards",
    )
    parser.add_argument(
        "--points", nargs="+", type=_numbers, default=[], metavar="N", help="likewise, in the points version"
    )
    parser.add_argument(
        "--turns",
        type=options.count,
        metavar="N",
        help="turns that you have had in this round (default: the first on which you may knock)",
    )
    parser.add_argument(
        "--knocked",
        nargs="?",
        type=options.count,
        const=1,
        metavar="N",
        help="opponent N has knocked (default: 1)",
    )
    seen: dict[str, Any] = {"nargs": "+", "action": "append", "default": [], "metavar": "[N:]CARDS"}
    parser.add_argument("--taken", help="cards that opponent N (default: 1) took and still holds", **seen)
    parser.add_argument("--discarded", help="cards in the pile that opponent N, or 'me', threw", **seen)
    parser.add_argument("--took", metavar="CARD", help="of four cards, the one just taken from the pile")
    parser.add_argument("--low", action="store_true", help="this is a low round")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options.add_text_style(parser)


def _as_json(action: int) -> dict[str, Any]:
    from ..envs.game.actions import DISCARD, action_name, is_discard
    from ..envs.game.cards import card_name

    if is_discard(action):
        return {
            "move": "discard",
            "card": card_name(action - DISCARD),
            "card_id": action - DISCARD,
            "action": action,
        }
    return {"move": action_name(action), "action": action}


def run(arguments: argparse.Namespace) -> None:
    from ..agents.specs import load_agent
    from ..envs.game.rules import load_rules
    from ..envs.game.state import check_players
    from ..play.advice import advice_text, advise
    from ..play.position import Position

    position = Position(
        check_players(arguments.players),
        load_rules(arguments.rules),
        " ".join(arguments.hand),
        top=arguments.top,
        lives=[number for numbers in arguments.lives for number in numbers],
        points=[number for numbers in arguments.points for number in numbers],
        turns=arguments.turns,
        knocker=arguments.knocked,
        taken=[" ".join(words) for words in arguments.taken],
        discarded=[" ".join(words) for words in arguments.discarded],
        just_took=arguments.took,
        low=arguments.low,
    )
    view, agent = position.view(), load_agent(arguments.agent)
    moves = advise(agent, position)
    if arguments.json:
        ratings = [
            _as_json(move.action) | {"probability": move.probability, "win_chance": move.win_chance} for move in moves
        ]
        print(json.dumps(_as_json(moves[0].action) | {"agent": agent.name, "alternatives": ratings}, indent=2))
    else:
        print(advice_text(agent.name, view, moves, options.text_style(arguments)))
