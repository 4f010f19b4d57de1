"""Seat AGENT once, fill the table with each opponent in turn, and play every deal from every seat."""

import argparse
from collections.abc import Sequence

from . import options

_FOR_PLAY = ("matches", "seed", "precision", "versus", "curve", "batch_size", "workers", "address")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=f"{options.AGENT_HELP}; or a folder of game records")
    parser.add_argument(
        "--against",
        nargs="+",
        action="extend",
        metavar="SPEC",
        help="opponents (default: random guide expert)",
    )
    options.add_game(parser, several=True)
    options.add_house_rules(parser)
    options.add_reports(parser)
    parser.add_argument(
        "--precision", type=float, metavar="P", help="play until the interval is within ±P, such as 0.005"
    )
    parser.add_argument("--versus", metavar="SPEC", help="compare with this agent on the same deals")
    parser.add_argument("--curve", action="store_true", help="evaluate every checkpoint of the run folder AGENT")
    parser.add_argument("--exact", action="store_true", help="in a small game, compute a round's mean payoff exactly")
    options.add_luck(parser)
    options.add_workers(parser)


def _refuse(arguments: argparse.Namespace, keys: Sequence[str], what: str) -> None:
    from ..common.errors import InputError

    for key in keys:
        if getattr(arguments, key):
            raise InputError(f"--{key.replace('_', '-')} does not go with {what}")


def _run_on_records(arguments: argparse.Namespace) -> int:
    from ..common.errors import InputError
    from ..common.progress import ProgressBar
    from ..eval.recorded import evaluate_records
    from .reports import Reports

    _refuse(arguments, ("against", "players", "rules", "set", "exact", *_FOR_PLAY), "a folder of game records")
    reports = Reports(arguments)
    with reports.working(), ProgressBar("records") as bar:
        outcome = evaluate_records(arguments.agent, remove_luck=arguments.remove_luck, progress=bar)
    if not outcome.results and not outcome.interrupted:
        raise InputError(f"{arguments.agent} holds no finished match")
    return reports.deliver(outcome)


def run(arguments: argparse.Namespace) -> int:
    from ..agents.specs import is_built_in, load_agent, run_checkpoints
    from ..common.progress import ProgressBar
    from ..eval.evaluation import DEFAULT_MATCHES, DEFAULT_OPPONENTS, evaluate
    from ..eval.recorded import record_files
    from . import eval_exact
    from .output import are_many, stdout_to_stderr, worker_count
    from .reports import Reports

    if not is_built_in(arguments.agent) and record_files(arguments.agent):
        return _run_on_records(arguments)
    against = arguments.against or DEFAULT_OPPONENTS
    if arguments.exact:
        _refuse(arguments, (*_FOR_PLAY, "remove_luck", "html", "plot"), "--exact")
        with stdout_to_stderr():
            agent = load_agent(arguments.agent)
        return eval_exact.run(arguments, agent, against)
    reports = Reports(arguments)
    with stdout_to_stderr():
        agent = run_checkpoints(arguments.agent)[-1][0] if arguments.curve else load_agent(arguments.agent)
    players, rules = options.chosen_games(arguments, [agent])
    size = (arguments.matches or DEFAULT_MATCHES) * len(against) * len(players) * len(rules)
    specs = [arguments.agent, *against, arguments.versus or ""]
    with reports.working(), ProgressBar("matches") as bar:
        outcome = evaluate(
            arguments.agent if arguments.curve else agent,
            against,
            players=players,
            rules=rules,
            matches=arguments.matches,
            seed=arguments.seed,
            precision=arguments.precision,
            versus=arguments.versus,
            curve=arguments.curve,
            batch_size=arguments.batch_size,
            workers=worker_count(arguments, specs, are_many(arguments, specs, size)),
            address=arguments.address,
            progress=bar,
            remove_luck=arguments.remove_luck,
        )
    if not (arguments.curve or outcome.interrupted):
        reports.add_curves([arguments.agent], against, players, rules)
    return reports.deliver(outcome)
