"""Say what each decision of one seat cost in chance to win, from what it could know, and how much was luck."""

import argparse
import json

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", metavar="RECORD", help="a game record")
    parser.add_argument("--seat", type=options.count, default=0, metavar="N", help="whose moves (default: 0)")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    parser.add_argument("--html", metavar="FILE", help="write a page with the positions, or with - print it")
    parser.add_argument(
        "--workers", type=options.count, metavar="N", help="processes (default: all cores for a long match)"
    )


def run(arguments: argparse.Namespace) -> int:
    from ..common.errors import InputError
    from ..common.outputs import Output
    from ..common.progress import ProgressBar, say
    from ..eval.records import GameRecord
    from ..eval.reporting.terminal import print_grids
    from ..play import review, review_html
    from .output import other_files, worker_count

    page = Output.checked(arguments.html, "HTML", other_files(arguments, "html")) if arguments.html else None
    if page and not page.path and arguments.json:
        raise InputError("--json and --html cannot both print; give --html a file")
    record = GameRecord.load(arguments.record)
    with ProgressBar("decisions") as bar:
        found = review(
            record, arguments.seat, workers=worker_count(arguments, [], len(record.actions) > 200), progress=bar
        )
    if page and (found.moves or not found.interrupted):
        (page.for_unfinished_work() if found.interrupted else page).write(review_html(found))
    if arguments.json:
        print(json.dumps(found.to_dict(), indent=2))
    elif not page or page.path:
        print_grids(found.grids())
    if found.stopped_by:
        say("Interrupted: the review covers the rounds that had been rated.")
    return 128 + found.stopped_by if found.stopped_by else 0
