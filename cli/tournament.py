"""Play each agent against each other one and at mixed tables, on the same deals, and rate them."""

import argparse

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="+", metavar="SPEC", help=options.AGENT_HELP)
    parser.add_argument("--against", nargs="+", action="extend", default=[], metavar="SPEC", help="further agents")
    options.add_game(parser, several=True)
    options.add_house_rules(parser)
    options.add_reports(parser)
    options.add_luck(parser)
    options.add_workers(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..agents.specs import load_agent
    from ..common.progress import ProgressBar
    from ..eval.evaluation import DEFAULT_MATCHES
    from ..eval.tournaments import tournament
    from .output import are_many, stdout_to_stderr, worker_count
    from .reports import Reports

    specs = arguments.agents + arguments.against
    reports = Reports(arguments)
    with stdout_to_stderr():
        agents = [load_agent(spec) for spec in specs]
    players, rules = options.chosen_games(arguments, agents)
    matches = DEFAULT_MATCHES if arguments.matches is None else arguments.matches
    size = matches * len(agents) * (len(agents) - 1) // 2 * sum(players) // 2 * len(rules)
    with reports.working(), ProgressBar("matches") as bar:
        outcome = tournament(
            agents,
            players=players,
            rules=rules,
            matches=matches,
            seed=arguments.seed,
            batch_size=arguments.batch_size,
            workers=worker_count(arguments, specs, are_many(arguments, specs, size)),
            address=arguments.address,
            progress=bar,
            remove_luck=arguments.remove_luck,
        )
    if not outcome.interrupted:
        reports.add_curves(specs, ["expert"], players, rules)
    return reports.deliver(outcome)
