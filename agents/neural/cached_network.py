"""A network that remembers its outputs. In a search many hands look alike to it, and so do many rollouts."""

import numpy as np

from ...common.jit import kernel
from ...envs.game.batch import Batch
from ...envs.game.rng import derive, match_seeds, scale
from .network_agent import NetworkAgent

_SLOTS = 1 << 17
_CHUNK = 512  # tables encoded together: few enough to stay in the processor's cache


@kernel
def _look_up(
    words: np.ndarray, masks: np.ndarray, salts: np.ndarray, keys: np.ndarray, owners: np.ndarray,
    cache: np.ndarray, out: np.ndarray, sources: np.ndarray, misses: np.ndarray,
) -> int:  # fmt: skip
    """Copy each cached output to `out`, and return the number of distinct observations that are not cached.

    `misses` gets the row and the slot of each of those. `sources[row]` is the index of the miss that will give the
    row its output, or -1 if it has one already.
    """
    count = 0
    for row in range(len(words)):
        total = np.uint64(0)
        for column in range(words.shape[1]):
            word = np.uint64(words[row, column])
            total += (word ^ word >> np.uint64(19)) * salts[column]  # mixes, as a float's low bits are mostly 0
        for action in range(masks.shape[1]):
            total += np.uint64(masks[row, action]) * salts[words.shape[1] + action]
        key = derive(total, 0)
        slot = scale(key, len(keys))
        if keys[slot] != key:
            keys[slot], owners[slot], misses[0, count], misses[1, count] = key, count, row, slot
            count += 1
        sources[row] = owners[slot]
        for action in range(out.shape[1]):
            out[row, action] = cache[slot, action]
    return count


class CachedNetwork(NetworkAgent):
    """Plays as `agent` does, but computes each observation's outputs once. They are kept in a hash table."""

    def __init__(self, agent: NetworkAgent) -> None:
        vars(self).update(vars(agent), heads_up=agent.heads_up and CachedNetwork(agent.heads_up))
        self.is_thread_safe = False
        self._uncached, actions = agent, self.encoding.actions
        self._keys, self._owners = np.zeros(_SLOTS, np.uint64), np.full(_SLOTS, -1, np.int32)
        self._cache = np.zeros((_SLOTS, actions), np.float32)
        self._salts = match_seeds(0, "agent", self._inputs + actions) | np.uint64(1)

    def _outputs(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        scores, sources = np.empty(masks.shape, np.float32), np.empty(len(masks), np.int64)
        table, misses = (self._salts, self._keys, self._owners, self._cache), np.empty((2, len(masks)), np.int64)
        new, slots = misses[:, : _look_up(observations.view(np.uint32), masks, *table, scores, sources, misses)]
        if len(new):
            self._cache[slots] = computed = self._uncached.scores(observations[new], masks[new])
            self._owners[slots], waiting = -1, np.flatnonzero(sources >= 0)
            scores[waiting] = computed[sources[waiting]]
        return scores

    def _score_rows(self, batch: Batch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(rows) <= _CHUNK:
            return super()._score_rows(batch, rows)
        chunks = [self._score_rows(batch, rows[start : start + _CHUNK]) for start in range(0, len(rows), _CHUNK)]
        scores, masks = map(np.concatenate, zip(*chunks, strict=True))
        return scores, masks
