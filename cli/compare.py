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
    parser.add_argument("--labels", nargs="+", metavar="NAME", help="a name for each DIR (default: its path)")
    parser.add_argument(
        "--reference", nargs="+", action="extend", default=[], metavar="SPEC", help="agents to show as level lines"
    )
    parser.add_argument("--csv", nargs="?", const="-", metavar="FILE", help="write the table as CSV, or print it")
    parser.add_argument("--latex", nargs="?", const="-", metavar="FILE", help="write the table as LaTeX, or print it")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    options.add_encoding(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..common.errors import InputError
    from ..common.outputs import Output
    from ..common.progress import ProgressBar, say
    from ..eval.reporting.figures import figure_output
    from ..eval.reporting.terminal import print_grids
    from ..train import compare
    from .output import other_files, stdout_to_stderr

    if arguments.plot:
        figure_output(arguments.plot, other_files(arguments, "plot"))
    elif arguments.by:
        raise InputError("--by goes with --plot")
    tables = {
        flag: Output.checked(getattr(arguments, flag), kind, other_files(arguments, flag))
        for flag, kind in (("csv", "CSV"), ("latex", "LaTeX table"))
        if getattr(arguments, flag)
    }
    printed = [flag for flag, output in tables.items() if not output.path]
    if len(printed) + arguments.json > 1:
        raise InputError(f"only one of --json, --csv and --latex can print; give --{printed[0]} a file")

    with stdout_to_stderr(), ProgressBar("runs") as bar:
        found = compare(
            arguments.folders,
            against=arguments.against,
            matches=arguments.matches,
            progress=bar,
            metric=arguments.metric,
            labels=arguments.labels,
            references=arguments.reference,
        )
    if arguments.plot:
        found.save_plot(arguments.plot, arguments.by or "steps")
    for flag, output in tables.items():
        output.write(found.to_csv() if flag == "csv" else found.to_latex())
        if output.path:
            say(f"Wrote {output.path}")
    if arguments.json:
        print(json.dumps(found.to_dict(), indent=2))
    elif not printed:
        print_grids(found.grids())
