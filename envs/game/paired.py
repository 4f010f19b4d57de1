"""Paired play: copies of a table draw the same cards whatever moves are tried on them (common random numbers)."""

import numpy as np

from ...common.compilation.jit import inline, kernel, subroutine
from .actions import KNOCK, TAKE
from .batch import Batch
from .engine import play, stock_is_known
from .state import Table


@inline
def _bury_top_of_stock(table: Table) -> None:
    top = table.stock[table.stock_size - 1]
    for depth in range(table.stock_size - 1, 0, -1):
        table.stock[depth] = table.stock[depth - 1]
    table.stock[0] = top


@subroutine
def play_row_paired(tables: np.ndarray, log: np.ndarray, row: int, action: int) -> None:
    """Do as `play_paired`, at one row."""
    table = tables[row]
    if action in (TAKE, KNOCK) and table.stock_size > 1 and not stock_is_known(table):
        _bury_top_of_stock(table)
    event = play(table, action)
    if len(log):
        log[row, table.decisions - 1] = event


@kernel
def _play(tables: np.ndarray, log: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
    for index in range(len(rows)):
        play_row_paired(tables, log, rows[index], actions[index])


def play_paired(batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
    """Play a legal action at each of the rows, and stop if the round ends.

    A turn that draws no card moves the top of the stock to its bottom. So each later turn draws the same card whatever
    was done in this one, and its luck cancels in a comparison. Nobody knows the order of the stock, so the game is
    unchanged.
    """
    batch.make_room_in_log()
    _play(batch.tables, batch.log, rows, actions)
