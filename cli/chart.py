"""Draw on one page when an agent knocks and when it takes the discard."""

import argparse

from ..common.agent_names import STRONGEST
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agent", nargs="?", default=STRONGEST, metavar="AGENT", help="whose strategy (default: %(default)s)"
    )
    parser.add_argument(
        "--players", nargs="+", type=options.count, metavar="N", help="table sizes (default: the agent's own, or 2 4 9)"
    )
    parser.add_argument("--rules", help="a preset or a YAML file (default: the agent's own, or texas)")
    options.add_house_rules(parser)
    parser.add_argument(
        "--matches",
        type=options.count,
        metavar="N",
        help="matches at each size (default: 10000; fewer for slow agents)",
    )
    parser.add_argument("--seed", type=options.count, default=0, metavar="N", help="fixes the deals (default: 0)")
    parser.add_argument("--out", default="chart.png", metavar="FILE", help="a .png, .svg or .pdf (default: chart.png)")
    options.add_encoding(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..agents.specs import load_agent
    from ..common.errors import printable
    from ..common.progress import ProgressBar
    from ..eval.reporting.figures import figure_output
    from ..play.charts import chart
    from .output import other_files

    figure_output(arguments.out, other_files(arguments, "out"))
    agent = load_agent(arguments.agent)
    with ProgressBar("matches") as bar:
        found = chart(
            agent,
            players=arguments.players,
            rules=options.chosen_rules(arguments, [agent]),
            matches=arguments.matches,
            seed=arguments.seed,
            progress=bar,
        )
    found.save(arguments.out)
    print(printable(f"Wrote {arguments.out}"))
