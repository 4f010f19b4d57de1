"""Plays a trained network without torch.

The arithmetic is compiled here rather than left to BLAS for two reasons. BLAS rounds differently for
different batch sizes, which would now and then change a move. And most inputs and ReLU outputs are
zero, so skipping them saves more than BLAS gains.
"""

from collections.abc import Sequence

import numpy as np

from ...common.errors import InputError
from ...common.jit import kernel, summing_kernel
from ...envs.encodings import Encoding
from ...envs.game.batch import Batch
from ...envs.game.rng import scale
from ...envs.game.view import View
from ..base import Agent, choice_bits, require_turn

Layer = tuple[np.ndarray, np.ndarray]  # weight[outputs, inputs] and bias, as in torch


@summing_kernel
def _hidden_layer(
    inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray, active: np.ndarray, out: np.ndarray
) -> None:
    """ReLU of `inputs @ weight + bias`, adding only the rows of `weight` whose input is not zero."""
    for row in range(len(inputs)):
        x, y, count = inputs[row], out[row], 0
        for index in range(len(x)):
            active[count] = index
            count += x[index] != 0
        for unit in range(len(y)):
            y[unit] = bias[unit]
        for start in range(0, count - 3, 4):
            a, b, c, d = active[start], active[start + 1], active[start + 2], active[start + 3]
            xa, xb, xc, xd = x[a], x[b], x[c], x[d]
            for unit in range(len(y)):
                y[unit] += xa * weight[a, unit] + xb * weight[b, unit] + xc * weight[c, unit] + xd * weight[d, unit]
        for index in active[count & ~3 : count]:
            value = x[index]
            for unit in range(len(y)):
                y[unit] += value * weight[index, unit]
        for unit in range(len(y)):
            y[unit] = max(y[unit], np.float32(0))


@summing_kernel
def _output_layer(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray, masks: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(inputs)):
        for action in range(len(bias)):
            total = np.float32(-np.inf)
            if masks[row, action]:
                total = bias[action]
                for index in range(inputs.shape[1]):
                    total += inputs[row, index] * weight[action, index]
            out[row, action] = total


@kernel
def choose_actions(
    tables: np.ndarray, rows: np.ndarray, scores: np.ndarray, masks: np.ndarray, sample: bool, out: np.ndarray
) -> None:
    """Write each row's best legal action, or a draw from the softmax, which uses up `scores`."""
    for index in range(len(rows)):
        row, best = scores[index], -1
        for action in range(len(row)):
            # Going by the mask keeps the move legal even where a score has overflowed.
            if masks[index, action] and (best < 0 or row[action] > row[best]):
                best = action
        out[index] = best
        if sample:
            total, highest = 0.0, row[best]
            for action in range(len(row)):
                row[action] = np.exp(row[action] - highest) if masks[index, action] else 0
                total += row[action]
            remaining = total * scale(choice_bits(tables[rows[index]]), 1 << 30) / (1 << 30)
            for action in range(len(row)):
                remaining -= row[action]
                if remaining < 0:
                    out[index] = action
                    break


def _aligned(array: np.ndarray) -> np.ndarray:
    """A float32 copy that starts on a cache line, where vector loads are fastest."""
    room = np.empty(array.size + 16, np.float32)
    copy = room[-room.ctypes.data % 64 // 4 :][: array.size].reshape(array.shape)
    copy[...] = array
    return copy


class NetworkAgent(Agent):
    """A ReLU network that plays its highest-scoring legal action.

    Args:
        gives_values: the outputs are action values (DQN) rather than logits.
        sample: in a batch, draw from the softmax instead, as a self-play opponent should.
        heads_up: another network, which takes over once only two players are in.
    """

    batch_size = 2048

    def __init__(
        self,
        layers: Sequence[Layer],
        encoding: Encoding,
        name: str = "network",
        *,
        gives_values: bool = False,
        sample: bool = False,
        heads_up: "NetworkAgent | None" = None,
    ) -> None:
        self.encoding, self.name, self.gives_values, self.sample = encoding, name, gives_values, sample
        self.needs_views, self.heads_up = encoding.needs_views, heads_up
        self._hidden = [(_aligned(weight.T), _aligned(bias)) for weight, bias in layers[:-1]]
        self._output = _aligned(layers[-1][0]), _aligned(layers[-1][1])
        self._inputs = layers[0][0].shape[1]
        self._widest = max(weight.shape[1] for weight, _ in layers)

    @property
    def layers(self) -> list[Layer]:
        return [*((weight.T, bias) for weight, bias in self._hidden), self._output]

    def check_table(self, players: int) -> None:
        if self.encoding.layout(players).size != self._inputs:
            sizes = [str(count) for count in range(2, 10) if self.encoding.layout(count).size == self._inputs]
            raise InputError(
                f"{self.name} cannot play at a table of {players}: its network reads the '{self.encoding.name}' "
                f"encoding for {' or '.join(sizes)} players. One trained on 'compact' plays any table"
            )

    def scores(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The network's outputs for float32 observations, with minus infinity where the int8 mask is 0."""
        count, values = len(observations), observations
        if observations.shape != (count, self._inputs) or masks.shape != (count, self.encoding.actions):
            raise InputError(f"{self.name} reads {self._inputs} numbers and a mask of {self.encoding.actions} a row")
        active = np.empty(self._widest + 1, np.uint32)
        for weight, bias in self._hidden:
            inputs, values = values, np.empty((count, len(bias)), np.float32)
            _hidden_layer(inputs, weight, bias, active, values)
        scores = np.empty(masks.shape, np.float32)
        _output_layer(values, *self._output, masks, scores)
        return scores

    def _legal_scores(self, view: View) -> dict[int, float]:
        if self.heads_up and sum(view.in_game) == 2:
            return self.heads_up._legal_scores(view)
        require_turn(view)
        self.check_table(view.players)
        observation, mask = self.encoding.observe_view(view)
        scores = self.scores(observation[None], mask[None])[0].tolist()
        choices = zip(self.encoding.action_ids(view), scores, mask.tolist(), strict=True)
        return {action: score for action, score, legal in choices if legal}

    def act(self, view: View) -> int:
        scores = self._legal_scores(view)
        return max(scores, key=scores.__getitem__)

    def probabilities(self, view: View) -> dict[int, float]:
        if self.gives_values:
            return super().probabilities(view)
        scores = self._legal_scores(view)
        weights = np.exp(np.array(list(scores.values())) - max(scores.values()))
        return dict(zip(scores, (weights / weights.sum()).tolist(), strict=True))

    def values(self, view: View) -> dict[int, float] | None:
        return self._legal_scores(view) if self.gives_values else None

    def act_batch(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        if self.heads_up is None:
            return self._play(batch, rows)
        actions, two_are_in = np.empty(len(rows), np.int64), batch.tables["players_in"][rows] == 2
        for network, turns in ((self, ~two_are_in), (self.heads_up, two_are_in)):
            if turns.any():
                actions[turns] = network._play(batch, rows[turns])
        return actions

    def _play(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        observations, masks = self.encoding.observe(batch, rows)
        actions = np.empty(len(rows), np.int64)
        choose_actions(batch.tables, rows, self.scores(observations, masks), masks, self.sample, actions)
        return self.encoding.decode(batch, rows, actions)
