"""Fits a critic to the agents at hand, on deals other than those that are reported. It needs no torch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..agents.base import Agent
from ..agents.neural.critic import Critic, critic_inputs
from ..agents.neural.network import Layer
from ..agents.neural.seat_values import by_place, by_seat
from ..agents.search.standings import deal_next_rounds
from ..agents.seating import play_seats
from ..envs.game.batch import Batch
from ..envs.game.paired import play_aligned
from ..envs.game.state import NOBODY
from .luck import role_flags, write_stakes

_MOST_DECISIONS = 600_000
_LAMBDA, _EPOCHS, _BATCH, _STEP = 0.5, 6, 512, 1.5e-3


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
        play_aligned(batch, rows, actions)

    while len(rows) and kept < _MOST_DECISIONS:
        before, stakes, after, unused = np.empty((4, len(batch.rows), players), np.float32)
        write_stakes(batch.tables, before, stakes)
        play_seats(batch, rows, seating, [agent.act_batch for agent in agents], note_and_play)
        write_stakes(batch.tables, after, unused)
        rounds.append(_Round(steps, (after - before) / np.where(stakes > 0, stakes, 1)))
        deal_next_rounds(batch.tables, rows)
        rows, steps = rows[batch.tables["winner"][rows] == NOBODY], []
    return rounds, np.concatenate(inputs), np.concatenate(orders)


def _forward(layers: list[Layer], inputs: np.ndarray) -> list[np.ndarray]:
    values = [inputs.astype(np.float32)]
    for weight, bias in layers[:-1]:
        values.append(np.maximum(values[-1] @ weight.T + bias, 0))
    return [*values, values[-1] @ layers[-1][0].T + layers[-1][1]]


def _gradients(
    layers: list[Layer], inputs: np.ndarray, targets: np.ndarray, in_use: np.ndarray
) -> Iterator[np.ndarray]:
    """Of the squared error, from the last bias to the first weights."""
    *values, outputs = _forward(layers, inputs)
    slopes = (outputs - targets) * in_use
    for depth in reversed(range(len(layers))):
        earlier = slopes @ layers[depth][0] * (values[depth] > 0) if depth else slopes
        yield from (slopes.sum(0), slopes.T @ values[depth])
        slopes = earlier


def _returns(layers: list[Layer], rounds: list[_Round], inputs: np.ndarray, orders: np.ndarray) -> np.ndarray:
    targets = np.empty(orders.shape, np.float32)
    for steps, results in rounds:
        ahead = results.copy()
        for rows, kept in reversed(steps):
            targets[kept], values = (
                by_place(ahead[rows], orders[kept]),
                by_seat(_forward(layers, inputs[kept])[-1], orders[kept]),
            )
            ahead[rows] = values + _LAMBDA * (ahead[rows] - values)
    return targets


def fitted_critic(
    start: Critic, batch: Batch, seating: np.ndarray, agents: Sequence[Agent], subjects: np.ndarray
) -> Critic:
    """`start`, told which seat is whose, and trained by Adam on the matches begun in `batch`."""
    players, (rounds, inputs, orders) = batch.games[0][0], _play(batch, seating, agents, subjects)
    layers = [(weight.copy(), bias.copy()) for weight, bias in start.layers]
    layers[0] = np.pad(layers[0][0], ((0, 0), (0, players))), layers[0][1]
    parameters, random, step = [part for layer in layers for part in layer][::-1], np.random.default_rng(0), 0
    moments, batches = [np.zeros((2, *part.shape), np.float32) for part in parameters], -(-len(inputs) // _BATCH)
    for _ in range(_EPOCHS):
        targets = _returns(layers, rounds, inputs, orders)
        for rows in np.array_split(random.permutation(len(inputs)), batches):
            step += 1
            rate = _STEP * min(step / 200, 1) * (1 - step / (_EPOCHS * batches))
            for part, (mean, square), slope in zip(
                parameters,
                moments,
                _gradients(layers, inputs[rows], targets[rows], orders[rows] != NOBODY),
                strict=True,
            ):
                mean += 0.1 * (slope - mean)
                square += 0.01 * (slope * slope - square)
                part -= rate * mean / (np.sqrt(square) + 1e-6)
    return Critic(layers, None, True)
