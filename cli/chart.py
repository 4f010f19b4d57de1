"""Draw on one page when an agent knocks and when it takes the discard."""

import argparse
import functools
import io
from pathlib import Path
from typing import TYPE_CHECKING

from . import options

if TYPE_CHECKING:
    from ..agents.base import Agent

_FORMATS = ("png", "svg", "pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agent", nargs="?", default="champion", metavar="AGENT", help="whose strategy (default: champion)"
    )
    parser.add_argument("--players", nargs="+", type=options.count, metavar="N", help="table sizes (default: 2 4 9)")
    parser.add_argument("--rules", default="texas", help="a preset or a YAML file (default: texas)")
    parser.add_argument(
        "--matches",
        type=options.count,
        metavar="N",
        help="matches at each size (default: 10000; fewer for slow agents)",
    )
    parser.add_argument("--seed", type=options.count, default=0, metavar="N", help="fixes the deals (default: 0)")
    parser.add_argument("--out", default="chart.png", metavar="FILE", help="a .png, .svg or .pdf (default: chart.png)")
    options.add_encoding(parser)


def _sizes(agent: "Agent", asked: list[int] | None) -> list[int]:
    """Those asked for, or else the usual three; an agent tied to one size gets that."""
    from ..common.errors import InputError
    from ..envs.game.state import check_players

    def can_play(size: int) -> bool:
        try:
            agent.check_table(size)
        except InputError:
            return False
        return True

    for size in asked or ():
        agent.check_table(check_players(size))
    playable = list(filter(can_play, range(2, 10)))
    return list(dict.fromkeys(asked or [size for size in (2, 4, 9) if size in playable] or playable))


def run(arguments: argparse.Namespace) -> None:
    from ..agents.specs import load_agent
    from ..common.errors import InputError
    from ..common.files import write_atomically
    from ..common.progress import ProgressBar
    from ..common.values import whole_number
    from ..envs.game.rules import load_rules
    from ..play.charts import strategy_chart
    from ..play.strategy import observe_strategy
    from .output import require_writable

    agent, rules, kind = (
        load_agent(arguments.agent),
        load_rules(arguments.rules),
        Path(arguments.out).suffix[1:].lower(),
    )
    if kind not in _FORMATS:
        raise InputError(f"--out must end in .png, .svg or .pdf, unlike {arguments.out}")
    require_writable(arguments.out)
    sizes = _sizes(agent, arguments.players)
    matches = (
        min(10_000, 6 * agent.batch_size)
        if arguments.matches is None
        else whole_number("matches", arguments.matches, 1)
    )
    strategies = {}
    with ProgressBar("matches") as bar:
        for index, size in enumerate(sizes):
            show = functools.partial(lambda before, done: bar(before + done, matches * len(sizes)), index * matches)
            strategies[size] = observe_strategy(agent, size, rules, matches, arguments.seed, show)
    picture = io.BytesIO()
    strategy_chart(agent.name, rules, strategies).savefig(picture, format=kind, dpi=100)
    write_atomically(arguments.out, picture.getvalue())
    print(f"Wrote {arguments.out}")
