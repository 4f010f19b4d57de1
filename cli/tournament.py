"""Play each agent against each other one and at mixed tables, on the same deals, and rate them."""

import argparse

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="+", metavar="SPEC", help=options.AGENT_HELP)
    parser.add_argument("--against", nargs="+", action="extend", default=[], metavar="SPEC", help="further agents")
    options.add_game(parser, several=True)
    options.add_reports(parser)
    options.add_luck(parser)
    options.add_workers(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..common.progress import ProgressBar
    from ..eval.evaluation import DEFAULT_MATCHES
    from ..eval.tournaments import tournament
    from .output import are_many, worker_count
    from .reports import Reports

    agents, players, rules = (
        arguments.agents + arguments.against,
        arguments.players or [2],
        arguments.rules or ["texas"],
    )
    matches = DEFAULT_MATCHES if arguments.matches is None else arguments.matches
    size = matches * len(agents) * (len(agents) - 1) // 2 * sum(players) // 2 * len(rules)
    reports = Reports(arguments)
    with reports.working(), ProgressBar("matches") as bar:
        outcome = tournament(
            agents,
            players=players,
            rules=rules,
            matches=matches,
            seed=arguments.seed,
            batch_size=arguments.batch_size,
            workers=worker_count(arguments, agents, are_many(arguments, agents, size)),
            address=arguments.address,
            progress=bar,
            remove_luck=arguments.remove_luck,
        )
    reports.add_curves([] if outcome.interrupted else agents, ["expert"])
    return reports.deliver(outcome)
