"""Train a config on the game `small`, with five seeds for 4 million steps, and rank its exact exploitability."""

import argparse
import json
from pathlib import Path

from ..common.shell import shell_words
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG", help="a YAML file or a shipped config's name")
    parser.add_argument(
        "--out",
        metavar="DIR",
        help="for the runs; any that are there go on (default: runs/benchmark-CONFIG, numbered if taken)",
    )
    parser.add_argument("--plot", metavar="FILE", help="the curves: .png, .svg or .pdf (default: DIR/benchmark.png)")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    options.add_code_changes(parser)
    options.add_overrides(parser)
    options.add_encoding(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..common.progress import ProgressBar, say
    from ..eval.reporting.figures import figure_output
    from ..eval.reporting.terminal import print_grids
    from ..train import benchmark
    from ..train.runs.folder import unused_folder
    from .output import other_files, stdout_to_stderr
    from .train import failing_cleanly

    out = Path(arguments.out or unused_folder("runs", f"benchmark-{Path(arguments.config).stem}"))
    if arguments.plot:
        figure_output(arguments.plot, other_files(arguments, "plot"))
    try:
        with stdout_to_stderr(), failing_cleanly(), ProgressBar("steps") as bar:
            found = benchmark(
                arguments.config, out, arguments.set, progress=bar, accept_code_changes=arguments.accept_code_changes
            )
    except KeyboardInterrupt:
        say(f"The runs are saved. To go on, give the same command with --out {shell_words(out)}")
        raise
    plot = arguments.plot or out.expanduser() / "benchmark.png"
    found.save_plot(plot)
    if arguments.json:
        print(json.dumps(found.to_dict(), indent=2))
    else:
        print_grids(found.grids())
    say(f"The curves are in {plot}")
