"""Fits a critic to the agents at hand, on deals other than those that are reported."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..agents.base import Agent
from ..agents.neural.critic import Critic, critic_inputs
from ..agents.neural.seat_values import by_place, by_seat
from ..agents.seating import play_seats
from ..envs.game.batch import Batch
from ..envs.game.paired import play_paired
from ..envs.game.state import NOBODY
from .luck import role_flags, write_shares_and_stakes

_MOST_DECISIONS = 600_000
_LAMBDA = 0.5


class _Round(NamedTuple):
    steps: list[tuple[np.ndarray, slice]]  # the rows that moved, and where their positions are kept
    results: np.ndarray


def _play(
    batch: Batch, seating: np.ndarray, agents: Sequence[Agent], subjects: np.ndarray
) -> tuple[list[_Round], np.ndarray, np.ndarray]:
    players, inputs, orders, rounds, rows = batch.games[0][0], [], [], [], batch.rows
    steps: list[tuple[np.ndarray, slice]] = []
    kept = 0

    def note_and_play(rows: np.ndarray, actions: np.ndarray) -> None:
        nonlocal kept
        features, order = critic_inputs(batch, rows, players)
        inputs.append(np.hstack([features, role_flags(order, subjects[rows])]).astype(np.float16))
        orders.append(order)
        steps.append((rows, slice(kept, kept := kept + len(rows))))
        play_paired(batch, rows, actions)

    while len(rows) and kept < _MOST_DECISIONS:
        before, stakes, after, unused = np.empty((4, len(batch.rows), players), np.float32)
        write_shares_and_stakes(batch.tables, before, stakes)
        play_seats(batch, rows, seating, [agent.act_batch for agent in agents], note_and_play)
        write_shares_and_stakes(batch.tables, after, unused)
        rounds.append(_Round(steps, (after - before) / np.where(stakes > 0, stakes, 1)))
        batch.deal_next_rounds(rows)
        rows, steps = rows[batch.tables["winner"][rows] == NOBODY], []
    return rounds, np.concatenate(inputs), np.concatenate(orders)


def _lambda_returns(
    predict: Callable[[Any], Any], rounds: list[_Round], inputs: np.ndarray, orders: np.ndarray
) -> np.ndarray:
    targets = np.empty(orders.shape, np.float32)
    for steps, results in rounds:
        returns = results.copy()
        for rows, kept in reversed(steps):
            targets[kept], values = by_place(returns[rows], orders[kept]), by_seat(predict(inputs[kept]), orders[kept])
            returns[rows] = values + _LAMBDA * (returns[rows] - values)
    return targets


def fitted_critic(
    start: Critic, batch: Batch, seating: np.ndarray, agents: Sequence[Agent], subjects: np.ndarray
) -> Critic:
    """Play the matches begun in `batch`, and fit a copy of `start` to their λ-returns.

    The copy has one more input for each place, which says whether the evaluated agent, in seat `subjects`, sits there.
    """
    from ..agents.neural.regression import fit_layers  # late, as it loads torch

    (weight, bias), *others = start.layers
    layers = [(np.pad(weight, ((0, 0), (0, batch.games[0][0]))), bias), *others]
    rounds, inputs, orders = _play(batch, seating, agents, subjects)
    fitted = fit_layers(
        layers, inputs, orders != NOBODY, lambda predict: _lambda_returns(predict, rounds, inputs, orders)
    )
    return Critic(fitted, None, True)
