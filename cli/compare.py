"""Compare groups of runs over their seeds. Each DIR is a run folder, or a folder of them."""

import argparse
import json

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="DIR", help="a group of runs")
    parser.add_argument(
        "--against", metavar="SPEC", help="the opponent (default: the last that all the runs' curves have)"
    )
    parser.add_argument(
        "--matches", type=options.count, default=10_000, metavar="N", help="for each run (default: 10000)"
    )
    parser.add_argument(
        "--metric",
        choices=("win_rate", "exploitability"),
        default="win_rate",
        help="what to rank and plot by; exploitability needs a small game (default: win_rate)",
    )
    parser.add_argument("--plot", metavar="FILE", help="draw the curves: .png, .svg or .pdf")
    parser.add_argument("--by", choices=("steps", "time"), help="the plot's axis (default: steps)")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    options.add_encoding(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..common.errors import InputError
    from ..common.progress import ProgressBar
    from ..eval.reporting.figures import figure_output
    from ..eval.reporting.terminal import print_grids
    from ..train import compare
    from .output import other_files, stdout_to_stderr

    if arguments.plot:
        figure_output(arguments.plot, other_files(arguments, "plot"))
    elif arguments.by:
        raise InputError("--by goes with --plot")
    with stdout_to_stderr(), ProgressBar("runs") as bar:
        found = compare(
            arguments.folders,
            against=arguments.against,
            matches=arguments.matches,
            progress=bar,
            metric=arguments.metric,
        )
    if arguments.plot:
        found.save_plot(arguments.plot, arguments.by or "steps")
    if arguments.json:
        print(json.dumps(found.to_dict(), indent=2))
    else:
        print_grids(found.grids())
