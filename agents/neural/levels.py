"""`level:1` to `level:5`: the strongest network, with a person's faults.

It misjudges each move by a random amount, so that small mistakes are common and blunders rare. It also waits too
long to knock, and is too fond of the discard that it can see. A misjudgement depends only on what the player sees,
like a habit.
"""

import numpy as np

from ...common.jit import kernel
from ...envs.game.actions import KNOCK, TAKE
from ...envs.game.rng import derive, scale
from .checkpoint import STRONGEST, Checkpoint, shipped_file
from .network import NetworkAgent

# The size of the faults, in logits. These space the levels evenly in win rate against `champion`.
FAULTS = {1: 4.9, 2: 3.25, 3: 2.3, 4: 1.5, 5: 0.0}
_CAUTION, _GREED = 1.0, 0.5


@kernel
def _misjudge(words: np.ndarray, fault: float, scores: np.ndarray) -> None:
    for row in range(len(words)):
        seed = np.uint64(0)
        for column in range(words.shape[1]):
            seed = seed * np.uint64(1_000_003) + np.uint64(words[row, column])
        for action in range(scores.shape[1]):
            gumbel = -np.log(-np.log((scale(derive(seed, action), 1 << 30) + 0.5) / (1 << 30)))
            scores[row, action] += fault * (gumbel - _CAUTION * (action == KNOCK) + _GREED * (action == TAKE))


class LevelAgent(NetworkAgent):
    def __init__(self, name: str, fault: float, checkpoint: Checkpoint | None = None) -> None:
        checkpoint = checkpoint or Checkpoint.load(shipped_file(STRONGEST))
        heads_up = checkpoint.heads_up and LevelAgent(name, fault, checkpoint.heads_up)
        super().__init__(checkpoint.layers, checkpoint.encoding, name, heads_up=heads_up)
        self._fault = fault

    def _outputs(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        _misjudge(observations.view(np.uint32), self._fault, scores := super()._outputs(observations, masks))
        return scores
