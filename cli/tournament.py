"""Play each agent against each other one and at mixed tables, on the same deals, and rate them."""

import argparse

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="+", metavar="SPEC", help=options.AGENT_HELP)
    parser.add_argument("--against", nargs="+", action="extend", default=[], metavar="SPEC", help="further agents")
    options.add_game(parser, several=True)
    options.add_reports(parser)
    options.add_workers(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..common.progress import ProgressBar
    from ..eval.evaluation import DEFAULT_MATCHES
    from ..eval.tournaments import tournament
    from . import output

    agents, players, rules = (
        arguments.agents + arguments.against,
        arguments.players or [2],
        arguments.rules or ["texas"],
    )
    matches = DEFAULT_MATCHES if arguments.matches is None else arguments.matches
    size = matches * len(agents) * (len(agents) - 1) // 2 * sum(players) // 2 * len(rules)
    with output.working(arguments):
        with ProgressBar("matches") as bar:
            outcome = tournament(
                agents,
                players=players,
                rules=rules,
                matches=matches,
                seed=arguments.seed,
                batch_size=arguments.batch_size,
                workers=output.worker_count(arguments, agents, size),
                address=arguments.address,
                progress=bar,
            )
        curves = output.learning_curves(arguments, [] if outcome.interrupted else agents, ["expert"])
    return output.report(arguments, outcome, curves=curves)
