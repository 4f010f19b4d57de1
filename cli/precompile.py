"""On first use, a second process compiles kernels that a command needs later, while the command compiles the rest.

It starts with the encoding, which is the largest kernel, and goes on with the work that the command does last.
"""

import contextlib
import subprocess
import sys
from collections.abc import Iterator

from ..common.jit import is_cached
from ..common.machine import available_cores
from ..envs.encodings import load_encoding

_ENCODINGS = {"advise": "odds", "review": "odds", "train": "compact"}  # by command, the one that it usually needs


@contextlib.contextmanager
def compiling_ahead(command: str) -> Iterator[None]:
    """Run the second process within this context, if the command has anything to compile and a core to spare."""
    name = _ENCODINGS.get(command)
    if not name or available_cores() < 2 or is_cached(type(load_encoding(name)).write):  # type: ignore[attr-defined]
        yield
        return
    words, silent = [sys.executable, "-P", "-m", __name__, name], subprocess.DEVNULL
    with subprocess.Popen(words, stdin=silent, stdout=silent, stderr=silent) as helper:
        try:
            yield
        finally:
            helper.kill()


def _compile(name: str) -> None:
    from ..agents import load_agent
    from ..agents.search import evaluate_actions
    from ..envs.game.actions import DRAW
    from ..envs.game.batch import Batch
    from ..envs.game.rng import match_seeds
    from ..envs.game.rules import load_rules

    batch = Batch(1, [(2, load_rules())])
    load_encoding(name).observe(batch, batch.rows[:0])
    batch.start(batch.rows, match_seeds(0, "play", 1))
    for agent in ("champion-2",) if name == "odds" else ("champion", "expert", "guide", "random"):
        evaluate_actions(batch, [DRAW], load_agent(agent))


if __name__ == "__main__":
    _compile(sys.argv[1])
