"""A network that remembers its outputs. In a search many hands look alike to it, and so do many rollouts."""

import numpy as np

from ...common.compilation.jit import kernel
from ...envs.game.batch import Batch
from ...envs.game.rng import derive, match_seeds, scale
from .network_agent import NetworkAgent

_CAPACITY = 1 << 17  # outputs kept; when there is no room for more, all are forgotten
_CHUNK = 512  # tables encoded together: few enough to stay in the processor's cache


@kernel
def _write_hashes(words: np.ndarray, masks: np.ndarray, salts: np.ndarray, hashes: np.ndarray) -> None:
    for row in range(len(words)):
        total = np.uint64(0)
        for column in range(words.shape[1]):
            word = np.uint64(words[row, column])
            total += (word ^ word >> np.uint64(19)) * salts[column]  # mixes, as a float's low bits are mostly 0
        for action in range(masks.shape[1]):
            total += np.uint64(masks[row, action]) * salts[words.shape[1] + action]
        hashes[row] = derive(total, 0)


@kernel
def _look_up(hashes: np.ndarray, table: np.ndarray, used: int, places: np.ndarray, misses: np.ndarray) -> int:
    """Write the place of each row's outputs, and return the number of hashes that are new.

    A row of `table` is a hash and its place. New hashes get the places from `used` on, and `misses` gets their rows.
    """
    count = 0
    for row in range(len(hashes)):
        entry = table[scale(hashes[row], len(table))]
        if entry[0] != hashes[row]:
            entry[0] = hashes[row]
            entry[1] = used + count
            misses[count] = row
            count += 1
        places[row] = entry[1]
    return count


class CachedNetwork(NetworkAgent):
    """Plays as `agent` does, but computes each observation's outputs once."""

    def __init__(self, agent: NetworkAgent) -> None:
        vars(self).update(vars(agent))
        if agent.heads_up:
            self.heads_up = CachedNetwork(agent.heads_up)
        self.is_thread_safe = False
        self._uncached = agent
        self._salts = match_seeds(0, "agent", self._inputs + self.encoding.actions) | np.uint64(1)
        self._table = np.zeros((_CAPACITY, 2), np.uint64)
        self._stored = np.empty((_CAPACITY, self.encoding.actions), np.float32)
        self._used = np.zeros((), np.int64)  # an array, as the copies that `with_sampling` makes share the cache

    def _outputs(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        if len(masks) > _CAPACITY:
            return self._uncached.scores(observations, masks)
        used = int(self._used)
        if used + len(masks) > _CAPACITY:
            self._table[:] = 0
            used = 0
        places = np.empty(len(masks), np.int64)
        misses = np.empty(len(masks), np.int64)
        hashes = np.empty(len(masks), np.uint64)
        _write_hashes(observations.view(np.uint32), masks, self._salts, hashes)
        count = _look_up(hashes, self._table, used, places, misses)
        new = misses[:count]
        if count:
            self._stored[used : used + count] = self._uncached.scores(observations.take(new, 0), masks.take(new, 0))
        self._used[()] = used + count
        return self._stored.take(places, 0)

    def _score_rows(self, batch: Batch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(rows) <= _CHUNK:
            return super()._score_rows(batch, rows)
        chunks = [self._score_rows(batch, rows[start : start + _CHUNK]) for start in range(0, len(rows), _CHUNK)]
        scores, masks = map(np.concatenate, zip(*chunks, strict=True))
        return scores, masks
