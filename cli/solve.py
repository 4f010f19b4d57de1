"""Solve a small two-player game by counterfactual regret minimisation (CFR), and write the solution as an agent."""

import argparse
import json
import math
import time

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rules", metavar="RULES", default="texas", help="tiny, small, medium, or a YAML file of a game as small"
    )
    options.add_house_rules(parser)
    parser.add_argument("--out", metavar="FILE", required=True, help="the agent's file")
    parser.add_argument(
        "--target", type=float, default=0.001, metavar="X", help="the exploitability to reach (default: 0.001)"
    )
    parser.add_argument("--seconds", type=float, metavar="N", help="stop after this long, even if short of the target")
    parser.add_argument("--json", action="store_true", help="print JSON instead of lines")


def run(arguments: argparse.Namespace) -> int:
    from ..agents.tabular import KIND
    from ..common.errors import printable
    from ..common.progress import ProgressBar, say
    from ..eval.exact.cfr import solve
    from .output import file_output

    output = file_output(arguments, "out", KIND)
    rules = options.house_rules(arguments.rules, arguments.set)
    started = time.monotonic()
    with ProgressBar("iterations") as bar:

        def show(iterations: int, reached: float) -> None:
            # Exploitability falls roughly with the square of the iterations.
            done = math.sqrt(arguments.target / max(reached, arguments.target))
            done = max(done, (time.monotonic() - started) / (arguments.seconds or math.inf))
            bar(round(1000 * done), 1000, f"exploitability {reached:.6f} after {iterations:,} iterations")

        solution = solve(rules, target=arguments.target, seconds=arguments.seconds, progress=show)
    is_unfinished = solution.exploitability > arguments.target
    if is_unfinished:
        output = output.for_unfinished_work()
    output.write(solution.agent.to_bytes())
    say(f"Wrote {output.path}")
    if is_unfinished:
        say(f"{'Interrupted' if solution.stopped_by else 'Out of time'}: the target was not reached.")
    if arguments.json:
        print(json.dumps(solution.to_dict(), indent=2))
    else:
        print(printable(f"{solution.agent.rules}: {solution.iterations:,} iterations in {solution.seconds:.1f} s"))
        print(f"exploitability {solution.exploitability:.6f}, value to the first player {solution.value:+.6f}")
    return 128 + solution.stopped_by if solution.stopped_by else 0
