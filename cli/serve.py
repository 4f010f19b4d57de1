"""Open a table in the browser: play, be coached, review matches and watch agents."""

import argparse
import contextlib

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="*", metavar="AGENT", help="agents to offer beside the shipped ones")
    parser.add_argument(
        "--port", type=options.count, default=8031, metavar="N", help="0 picks a free one (default: 8031)"
    )
    parser.add_argument("--host", default="127.0.0.1", metavar="H", help="any other needs a token (default: 127.0.0.1)")
    parser.add_argument("--no-browser", action="store_true", help="only print the link")
    parser.add_argument("--data", metavar="DIR", help="where matches are kept (default: the user's data folder)")
    options.add_encoding(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..play.web.server import serve

    with contextlib.suppress(KeyboardInterrupt):
        serve(arguments.agents, arguments.host, arguments.port, arguments.data, not arguments.no_browser)
