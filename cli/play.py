"""Play a match in the terminal. Each move is one key; h gives a hint and q leaves."""

import argparse
import random

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against",
        nargs="+",
        action="extend",
        metavar="SPEC",
        help="one agent for all other seats, or one for each (default: champion)",
    )
    options.add_game(parser)
    parser.set_defaults(players=None)
    parser.add_argument("--agent", default="champion", metavar="SPEC", help="who gives the hints (default: champion)")
    parser.add_argument("--seed", type=options.count, metavar="N", help="fixes the deals")
    parser.add_argument("--ride-the-bus", action="store_true", help="penalty rounds for whoever goes out")
    parser.add_argument("--save", metavar="FILE", help="write the match as a game record, even if you leave early")
    options.add_text_style(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..agents.specs import load_agent
    from ..common.errors import InputError
    from ..envs.game.match import Match
    from ..eval.records import GameRecord
    from ..play.terminal.game import TerminalGame
    from ..play.terminal.keys import Quit
    from .output import require_writable

    opponents = [load_agent(spec) for spec in arguments.against or ["champion"]]
    players = len(opponents) + 1 if arguments.players is None else arguments.players
    match, adviser = Match(players, arguments.rules, seed=arguments.seed), load_agent(arguments.agent)
    if len(opponents) not in (1, players - 1):
        raise InputError(f"name one opponent or {players - 1}, one for each other seat, not {len(opponents)}")
    for agent in (*opponents, adviser):
        agent.check_table(players)
    if arguments.save:
        require_writable(arguments.save)
    bus = random.Random(arguments.seed) if arguments.ride_the_bus else None
    game = TerminalGame(
        match, opponents * ((players - 1) // len(opponents)), adviser, options.text_style(arguments), bus
    )
    try:
        game.run()
    except Quit:
        print("You left the table.")
    finally:
        if arguments.save:
            GameRecord.from_match(match, game.names).save(arguments.save)
            print(f"Saved the match in {arguments.save}")
