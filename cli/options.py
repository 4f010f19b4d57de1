"""Options that several commands share."""

import argparse
from typing import Any

from ..common.values import typed_count

AGENT_HELP = (
    "random, guide, expert, search, search:ROLLOUTS, champion-2, champion, dqn, level:1 to level:5, "
    "a checkpoint, a run folder, a solution or FILE.py:Class; sample: or greedy: before a network says how it plays"
)
STRONGEST = "champion-2"


def count(text: str) -> int:
    """Read a whole number as people type it, for argparse."""
    if (number := typed_count(text)) is None:
        raise argparse.ArgumentTypeError(f"expected a whole number, not '{text}'")
    return number


def add_game(parser: argparse.ArgumentParser, *, several: bool = False) -> None:
    """Add --players and --rules, which with `several` take lists."""
    many: dict[str, Any] = {"nargs": "+", "action": "extend"} if several else {}
    parser.add_argument(
        "--players",
        type=count,
        metavar="N",
        default=None if several else 2,
        help="table size, 2 to 9 (default: 2)",
        **many,
    )
    parser.add_argument(
        "--rules",
        metavar="RULES",
        default=None if several else "texas",
        help="a preset or a YAML file (default: texas)",
        **many,
    )
    add_encoding(parser)


def add_encoding(parser: argparse.ArgumentParser) -> None:
    """Add --encoding and --network, for the classes that a checkpoint needs."""
    parser.add_argument(
        "--encoding",
        action="append",
        metavar="FILE.py:Class",
        help="an encoding of your own that a checkpoint needs",
    )
    parser.add_argument("--network", action="append", metavar="FILE.py:Class", help="likewise, a network of your own")


def add_house_rules(parser: argparse.ArgumentParser) -> None:
    """Add --set, for rule options."""
    parser.add_argument(
        "--set", nargs="+", action="extend", default=[], metavar="RULE=VALUE", help="house rules, such as lives=4"
    )


def house_rules(arguments: argparse.Namespace) -> Any:
    """Return the rules of --rules with the changes of --set."""
    from ..envs.game.rules import with_changes
    from ..train.config.loading import parse_overrides

    return with_changes(
        arguments.rules, {key.removeprefix("rules."): value for key, value in parse_overrides(arguments.set)}
    )


def add_overrides(parser: argparse.ArgumentParser) -> None:
    """Add --set, for config keys."""
    parser.add_argument(
        "--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="override config keys"
    )


def add_reports(parser: argparse.ArgumentParser) -> None:
    """Add the size and the seed of an evaluation, and its output formats."""
    parser.add_argument("--matches", type=count, metavar="N", help="matches for each result (default: 20000)")
    parser.add_argument("--seed", type=count, default=0, metavar="N", help="fixes the deals (default: 0)")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    parser.add_argument(
        "--csv", nargs="?", const="-", metavar="FILE", help="write CSV to FILE or, without one, print it"
    )
    parser.add_argument("--html", metavar="FILE", help="write a self-contained report, or with - print it")
    parser.add_argument("--plot", metavar="FILE", help="write a figure for a paper: .png, .svg or .pdf")


def add_luck(parser: argparse.ArgumentParser) -> None:
    """Add --remove-luck."""
    parser.add_argument("--remove-luck", action="store_true", help="subtract the luck of each deal and draw")


def add_workers(parser: argparse.ArgumentParser) -> None:
    """Add the options that split the work."""
    parser.add_argument("--batch-size", type=count, metavar="N", help="matches played at once")
    parser.add_argument(
        "--workers", type=count, metavar="N", help="processes (default: one, or all cores for long work)"
    )
    parser.add_argument("--address", metavar="HOST:PORT", help="play on this Ray cluster, or on a new one with 'local'")


def add_text_style(parser: argparse.ArgumentParser) -> None:
    """Add --no-color and --ascii."""
    parser.add_argument("--no-color", action="store_true", help="no colour, as with NO_COLOR")
    parser.add_argument("--ascii", action="store_true", help="letters for suits")


def text_style(arguments: argparse.Namespace) -> Any:
    """Return the style that those options and the terminal allow."""
    from ..envs.rendering.text import TextStyle

    return TextStyle.for_terminal(colour=not arguments.no_color, unicode=not arguments.ascii)
