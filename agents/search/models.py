"""How a search takes a player to choose: exactly as an agent does, or as a good but fallible one might."""

import numpy as np

from ...common.errors import InputError
from ...common.jit import kernel
from ...envs.encodings import is_built_in
from ...envs.game.actions import KNOCK
from ...envs.game.batch import Batch
from ...envs.game.rng import derive, match_seeds, scale
from ...envs.game.rules import Rules
from ...envs.game.state import ROUND_OVER
from ..base import Agent
from ..neural.scoring import ScoringAgent

_SLOTS = 1 << 17
_CHUNK = 512  # tables looked at together: few enough to stay in the cache
_SAMPLES, _LEAST_CHANCE = 4, 0.02  # for an agent whose moves vary
_SLIPS = 0.04  # how often a fallible player picks any move at all


@kernel
def _look_up(
    words: np.ndarray, masks: np.ndarray, salts: np.ndarray, keys: np.ndarray, owners: np.ndarray,
    cache: np.ndarray, out: np.ndarray, sources: np.ndarray, misses: np.ndarray,
) -> int:  # fmt: skip
    """Copy out what is known. List each new observation's row and slot in `misses`, and in `sources` who needs it."""
    count = 0
    for row in range(len(words)):
        total = np.uint64(0)
        for column in range(words.shape[1]):
            word = np.uint64(words[row, column])
            total += (word ^ word >> np.uint64(19)) * salts[column]  # a float's low bits are mostly 0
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


class _RememberingNetwork:
    """Many hands look alike to a network, and so do many rollouts. It scores each observation once."""

    def __init__(self, agent: ScoringAgent) -> None:
        self.agent, self.encoding = agent, agent.encoding
        self._keys, self._owners = np.zeros(_SLOTS, np.uint64), np.full(_SLOTS, -1, np.int32)
        self._cache = np.zeros((_SLOTS, self.encoding.actions), np.float32)
        self._salts = match_seeds(0, "agent", self.encoding.layout(9).size + self.encoding.actions) | np.uint64(1)

    def _chunk(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        observations, masks = self.encoding.observe(batch, rows)
        scores, sources, misses = (
            np.empty(masks.shape, np.float32),
            np.empty(len(rows), np.int64),
            np.empty((2, len(rows)), np.int64),
        )
        memory = self._salts, self._keys, self._owners, self._cache
        new, slots = misses[:, : _look_up(observations.view(np.uint32), masks, *memory, scores, sources, misses)]
        if len(new):
            self._cache[slots] = found = self.agent.scores(observations[new], masks[new])
            self._owners[slots], waiting = -1, np.flatnonzero(sources >= 0)
            scores[waiting] = found[sources[waiting]]
        return scores

    def scores(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        if len(rows) <= _CHUNK:
            return self._chunk(batch, rows)
        return np.concatenate(
            [self._chunk(batch, rows[start : start + _CHUNK]) for start in range(0, len(rows), _CHUNK)]
        )


@kernel
def _vary(tables: np.ndarray, seed: int) -> None:
    """Give each table other dice, and the hand that is to act another order."""
    for row in range(len(tables)):
        table = tables[row]
        table.seed = derive(derive(table.seed, seed), row)
        hand = table.hands[table.seat]
        for last in range(3 if hand[3] >= 0 and table.taken < 0 else 2, 0, -1):
            other = scale(derive(table.seed, last), last + 1)
            hand[last], hand[other] = hand[other], hand[last]


def _is_repeatable(agent: Agent, players: int, rules: Rules) -> bool:
    """Whether, in a few matches, its moves depend neither on dice nor on the order of its cards."""
    batch = Batch(32, [(players, rules)], logged=agent.needs_views)
    batch.start(rows := batch.rows, match_seeds(0, "validation", 32))
    for step in range(12):
        _vary((copies := batch.copy_of(rows)).tables, step)
        if not np.array_equal(actions := agent.act_batch(batch, rows), agent.act_batch(copies, copies.rows)):
            return False
        batch.play(rows, actions)
        if not len(rows := rows[batch.tables["phase"][rows] < ROUND_OVER]):
            break
    return True


class Model:
    """An agent as it really plays. All rows of a call must have the same number of players in."""

    def __init__(self, agent: Agent, players: int, rules: Rules) -> None:
        if agent.has_memory:
            raise InputError(f"{agent.name} has a memory, so a search cannot ask what it would do with other cards")
        self.agent, self._networks = agent, {}
        if isinstance(agent, ScoringAgent) and not agent.sample:
            both = {False: agent, True: agent.heads_up or agent}
            if all(is_built_in(each.encoding) for each in both.values()):
                remembering = {each: _RememberingNetwork(each) for each in set(both.values())}
                self._networks = {is_heads_up: remembering[each] for is_heads_up, each in both.items()}
        self.is_fast = agent.batch_size > Agent.batch_size
        self.is_repeatable = bool(self._networks) or _is_repeatable(agent, players, rules)

    def _network(self, batch: Batch, rows: np.ndarray) -> _RememberingNetwork:
        return self._networks[bool(batch.tables["players_in"][rows[0]] == 2)]

    def act_batch(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        if not self._networks:
            return self.agent.act_batch(batch, rows)
        network = self._network(batch, rows)
        return network.encoding.decode(batch, rows, network.scores(batch, rows).argmax(1))

    def chances(self, batch: Batch, action: int) -> np.ndarray:
        """That each table's player chooses this action."""
        if self.is_repeatable:
            is_chosen = self.act_batch(batch, batch.rows) == action
            return is_chosen if self.is_fast else is_chosen + _LEAST_CHANCE / 10  # a sample of hands could die out
        total = np.zeros(len(batch.rows))
        for sample in range(_SAMPLES):
            _vary(batch.tables, sample)
            total += self.act_batch(batch, batch.rows) == action
        return total / _SAMPLES + _LEAST_CHANCE


class FallibleModel(Model):
    """A network that often plays a move which is nearly as good, and now and then any. No history is impossible."""

    def chances(self, batch: Batch, action: int) -> np.ndarray:
        network, rows = self._network(batch, batch.rows), batch.rows
        scores = network.scores(batch, rows)
        is_legal, shares = np.isfinite(scores), np.exp(scores - scores.max(1, keepdims=True))
        shares = (1 - _SLIPS) * shares / shares.sum(1, keepdims=True) + _SLIPS * is_legal / is_legal.sum(
            1, keepdims=True
        )
        if action <= KNOCK:
            return shares[:, action]
        columns = np.flatnonzero(is_legal.any(0))
        is_meant = np.stack(
            [network.encoding.decode(batch, rows, np.full(len(rows), column)) == action for column in columns], 1
        )
        return (shares[:, columns] * is_meant).sum(1)
