"""Step through a game record in the terminal, or write it as an animated GIF."""

import argparse
import contextlib

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", metavar="RECORD", help="a game record")
    parser.add_argument(
        "--seat", type=options.count, metavar="N", help="show only what this seat saw (default: all cards up)"
    )
    parser.add_argument(
        "--agent", nargs="?", const="champion", metavar="SPEC", help="show this agent's opinion of each move"
    )
    parser.add_argument("--gif", metavar="FILE", help="write an animated GIF instead")
    options.add_encoding(parser)
    options.add_text_style(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..agents.specs import load_agent
    from ..common.errors import printable
    from ..common.files import write_atomically
    from ..common.values import whole_number
    from ..eval.records import GameRecord
    from ..play.animation import gif
    from ..play.replays import frames
    from ..play.terminal.keys import Quit
    from ..play.terminal.viewer import step_through
    from .output import require_writable

    record = GameRecord.load(arguments.record)
    seat = None if arguments.seat is None else whole_number("seat", arguments.seat, 0, len(record.names) - 1)
    agent = load_agent(arguments.agent) if arguments.agent else None
    series, name = list(frames(record, seat, agent)), printable(agent.name) if agent else ""
    if arguments.gif:
        require_writable(arguments.gif)
        write_atomically(arguments.gif, gif(series, name))
        print(f"Wrote {len(series)} frames to {arguments.gif}")
        return
    with contextlib.suppress(Quit):
        step_through(series, name, options.text_style(arguments))
