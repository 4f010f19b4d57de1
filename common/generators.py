"""The global random generators, which users' code may draw from."""

import contextlib
import random
import sys
from collections.abc import Iterator

import numpy as np


def seed_generators(seed: int) -> None:
    """Seed the global generators of Python, NumPy and, if it is loaded, torch."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


@contextlib.contextmanager
def seeded_generators(seed: int) -> Iterator[None]:
    """Seed the global generators within the context, and restore their states afterwards."""
    torch = sys.modules.get("torch")
    before = random.getstate(), np.random.get_state(legacy=False), torch and torch.get_rng_state()
    try:
        seed_generators(seed)
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])
        if torch:
            torch.set_rng_state(before[2])
