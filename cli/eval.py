"""Seat AGENT once, fill the table with each opponent in turn, and play every deal from every seat."""

import argparse

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=options.AGENT_HELP)
    parser.add_argument(
        "--against",
        nargs="+",
        action="extend",
        metavar="SPEC",
        help="opponents (default: random guide expert)",
    )
    options.add_game(parser, several=True)
    options.add_reports(parser)
    parser.add_argument(
        "--precision", type=float, metavar="P", help="play until the interval is within ±P, such as 0.005"
    )
    parser.add_argument("--versus", metavar="SPEC", help="compare with this agent on the same deals")
    parser.add_argument("--curve", action="store_true", help="evaluate every checkpoint of the run folder AGENT")
    options.add_workers(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..common.progress import ProgressBar
    from ..eval.evaluation import DEFAULT_MATCHES, DEFAULT_OPPONENTS, evaluate
    from . import output

    against, players, rules = (
        arguments.against or DEFAULT_OPPONENTS,
        arguments.players or [2],
        arguments.rules or ["texas"],
    )
    size = (arguments.matches or DEFAULT_MATCHES) * len(against) * len(players) * len(rules)
    with output.working(arguments):
        with ProgressBar("matches") as bar:
            outcome = evaluate(
                arguments.agent,
                against,
                players=players,
                rules=rules,
                matches=arguments.matches,
                seed=arguments.seed,
                precision=arguments.precision,
                versus=arguments.versus,
                curve=arguments.curve,
                batch_size=arguments.batch_size,
                workers=output.worker_count(arguments, [arguments.agent, *against, arguments.versus or ""], size),
                address=arguments.address,
                progress=bar,
            )
        runs = [] if arguments.curve or outcome.interrupted else [arguments.agent]
        curves = output.learning_curves(arguments, runs, against)
    return output.report(arguments, outcome, curves=curves)
