"""Grids of results in a terminal."""

import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...common.errors import printable
from .grids import Grid


def print_grids(grids: Sequence[Grid]) -> None:
    """Print grids on standard output."""
    console = Console(width=None if sys.stdout.isatty() else 200)
    for grid in grids:
        drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for index, heading in enumerate(grid.header):
            drawn.add_column(
                Text(printable(heading)), justify="left" if index < grid.name_columns else "right", overflow="fold"
            )
        for row in grid.rows:
            drawn.add_row(*(Text(printable(cell)) for cell in row))
        console.print(
            Text(printable(grid.title), "bold"), drawn, *(Text(printable(note)) for note in grid.notes), "", sep="\n"
        )
