"""Seeds and random streams (SplitMix64). Each table owns its stream, so no batch can affect it."""

import functools
import hashlib
from typing import Any, Literal

import numpy as np

from ...common.compilation.jit import as_int, inline, kernel
from ...common.values import whole_number
from .state import Table

Purpose = Literal["play", "evaluation", "training", "validation", "agent"]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inline
def derive(seed: Any, index: Any) -> Any:
    """Return the random number at `index` in the stream of `seed`. It can itself seed another stream."""
    bits = np.uint64(seed) + (np.uint64(index) + np.uint64(1)) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def scale(bits: Any, count: int) -> Any:
    """Turn 64 random bits into an int below `count`."""
    return as_int(((bits >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))


@inline
def random_below(table: Table, count: int) -> Any:
    """Draw an int below `count` from the table's stream."""
    table.stream += _GOLDEN
    return scale(derive(table.stream, 0), count)


@inline
def random_fraction(table: Table) -> float:
    """Draw a uniform number from 0 to 1 from the table's stream."""
    return random_below(table, 1 << 30) / (1 << 30)


@kernel
def _fill_seeds(root: Any, first: int, seeds: np.ndarray) -> None:
    for index in range(len(seeds)):
        seeds[index] = derive(root, first + index)


def root_seed(seed: int, purpose: Purpose) -> np.uint64:
    """Derive a stream from a user's seed. Each purpose gets another, so no agent is scored on deals it has seen."""
    text = f"{purpose} {whole_number('seed', seed, 0)}"
    return np.uint64(int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little"))


def match_seeds(seed: int, purpose: Purpose, count: int, first: int = 0) -> np.ndarray:
    """Return the engine's seeds for `count` matches, from match number `first` on."""
    seeds = np.empty(count, np.uint64)
    _fill_seeds(root_seed(seed, purpose), first, seeds)
    return seeds


def decision_seeds(tables: np.ndarray, rows: np.ndarray) -> list[int]:
    """Return a seed for the decision at hand in each row. It is a hash, so the deal cannot be worked out from it."""
    pairs = zip(tables["seed"][rows].tolist(), tables["decisions"][rows].tolist(), strict=True)
    return [int.from_bytes(hashlib.blake2b(b"%d %d" % pair, digest_size=8).digest(), "little") for pair in pairs]


@functools.lru_cache(maxsize=16, typed=True)
def _play_seeds(seed: int, block: int) -> list[int]:
    return match_seeds(seed, "play", 64, 64 * block).tolist()


def play_seed(seed: int, index: int) -> int:
    """Return the engine's seed for match number `index` of a user's seed."""
    return _play_seeds(whole_number("seed", seed, 0), index // 64)[index % 64]
