"""Agents that give each action a score, and play the best."""

import numpy as np

from ...common.errors import InputError
from ...common.jit import kernel
from ...envs.encodings import Encoding, is_built_in
from ...envs.game.batch import Batch
from ...envs.game.rng import scale
from ...envs.game.rules import Rules
from ...envs.game.view import View
from ..base import Agent, choice_bits, require_turn
from ..guards import legal_moves, shown_to
from .upbringing import Upbringing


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


class ScoringAgent(Agent):
    """A network that reads `inputs` numbers in an encoding.

    Args:
        gives_values: the outputs are action values (DQN) rather than logits.
        sample: in a batch, draw from the softmax instead, as a self-play opponent should.
        heads_up: another network, which takes over once only two players are in.
    """

    batch_size = 2048

    def __init__(
        self,
        inputs: int,
        encoding: Encoding,
        name: str,
        *,
        gives_values: bool = False,
        sample: bool = False,
        heads_up: "ScoringAgent | None" = None,
        upbringing: Upbringing | None = None,
    ) -> None:
        self.encoding, self.name, self.gives_values, self.sample = encoding, name, gives_values, sample
        self.needs_views, self.heads_up = encoding.needs_views or bool(heads_up and heads_up.needs_views), heads_up
        self._inputs, self._upbringing = inputs, upbringing

    def _outputs(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def check_table(self, players: int) -> None:
        if self.encoding.layout(players).size != self._inputs:
            sizes = [str(count) for count in range(2, 10) if self.encoding.layout(count).size == self._inputs]
            raise InputError(
                f"{self.name} cannot play at a table of {players}: its network reads the '{self.encoding.name}' "
                f"encoding for {' or '.join(sizes)} players. One trained on 'compact' plays any table"
            )

    def unfamiliar(self, players: int, rules: Rules) -> str:
        if self.heads_up and players == 2:
            return self.heads_up.unfamiliar(players, rules)
        return self._upbringing.lacks(players, rules) if self._upbringing else ""

    def scores(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The network's outputs for float32 observations, with minus infinity where the int8 mask is 0."""
        count = len(observations)
        if observations.shape != (count, self._inputs) or masks.shape != (count, self.encoding.actions):
            raise InputError(f"{self.name} reads {self._inputs} numbers and a mask of {self.encoding.actions} a row")
        return self._outputs(observations, masks)

    def legal_scores(self, view: View) -> dict[int, float]:
        if self.heads_up and sum(view.in_game) == 2:
            return self.heads_up.legal_scores(view)
        require_turn(view)
        self.check_table(view.players)
        observation, mask = self.encoding.observe_view(view)
        scores = self.scores(observation[None], mask[None])[0].tolist()
        choices = zip(self.encoding.action_ids(view), scores, mask.tolist(), strict=True)
        return {action: score for action, score, legal in choices if legal}

    def act(self, view: View) -> int:
        scores = self.legal_scores(view)
        return max(scores, key=scores.__getitem__)

    def probabilities(self, view: View) -> dict[int, float]:
        if self.gives_values:
            return super().probabilities(view)
        scores = self.legal_scores(view)
        weights = np.exp(np.array(list(scores.values())) - max(scores.values()))
        return dict(zip(scores, (weights / weights.sum()).tolist(), strict=True))

    def values(self, view: View) -> dict[int, float] | None:
        return self.legal_scores(view) if self.gives_values else None

    def act_batch(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        if self.heads_up is None:
            return self._play(batch, rows)
        actions, two_are_in = np.empty(len(rows), np.int64), batch.tables["players_in"][rows] == 2
        for network, turns in ((self, ~two_are_in), (self.heads_up, two_are_in)):
            if turns.any():
                actions[turns] = network._play(batch, rows[turns])
        return actions

    def _play(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        shown = shown_to(self.encoding, batch, rows)
        observations, masks = self.encoding.observe(*shown)
        actions = np.empty(len(rows), np.int64)
        choose_actions(batch.tables, rows, self.scores(observations, masks), masks, self.sample, actions)
        ids = self.encoding.decode(*shown, actions)
        return ids if is_built_in(self.encoding) else legal_moves(self.name, ids, batch, rows)
