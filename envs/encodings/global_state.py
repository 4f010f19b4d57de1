"""The whole table with its hidden cards, for centralised critics."""

import functools

import numpy as np

from ...common.compilation.jit import kernel
from ..game.cards import CARDS, NO_CARD
from .cards import cards_layout, write_cards, write_order
from .layout import Field, Layout

_PLANE = Layout(Field("cards", CARDS, "One number for each card."))


@functools.cache
def state_layout(players: int) -> Layout:
    """Describe what the environments' `state()` returns.

    Args:
        players: The size of the table.

    Returns:
        The layout: seat 0's `cards` observation, then all that is hidden from it.
    """
    return Layout(
        *cards_layout(players).fields,
        Field("stock", CARDS, "The stock in order, as for the pile."),
        Field("widow", CARDS, "The cards in the widow."),
        Field("hands", players, "Every hand, from seat 0.", _PLANE),
    )


@kernel
def _write(tables: np.ndarray, states: np.ndarray) -> None:
    for row in range(len(tables)):
        table = tables[row]
        out = states[row]
        write_cards(table, 0, out)
        stock = len(out) - CARDS * (table.players + 2)
        write_order(out, stock, table.stock, table.stock_size)
        for card in table.widow:
            if card != NO_CARD:
                out[stock + CARDS + card] = 1
        for seat in range(table.players):
            for card in table.hands[seat]:
                if card != NO_CARD:
                    out[stock + CARDS * (2 + seat) + card] = 1


def global_states(tables: np.ndarray, players: int) -> np.ndarray:
    """Return the state of each table, laid out as `state_layout(players)`."""
    states = np.zeros((len(tables), state_layout(players).size), np.float32)
    _write(tables, states)
    return states
