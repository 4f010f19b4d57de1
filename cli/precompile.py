"""On first use, a second process compiles the encoding, which is the largest kernel, while a command does the rest."""

import contextlib
import gc
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..common.jit import is_cached, work_while_waiting
from ..common.machine import available_cores
from ..envs.encodings import load_encoding
from ..envs.game.actions import DRAW, TAKE
from ..envs.game.batch import Batch
from ..envs.game.rng import match_seeds
from ..envs.game.rules import load_rules

_ENCODINGS = {"advise": "odds", "review": "odds", "train": "compact"}  # by command, the one that it usually needs


@contextlib.contextmanager
def compiling_ahead(command: str) -> Iterator[None]:
    """Run the second process within this context, if the command has anything to compile and a core to spare."""
    name = _ENCODINGS.get(command)
    if not name or is_cached(type(load_encoding(name)).write) or available_cores() < 2:  # type: ignore[attr-defined]
        yield
        return
    words, silent = [sys.executable, "-P", "-m", __name__, name], subprocess.DEVNULL
    with subprocess.Popen(words, stdin=silent, stdout=silent, stderr=silent) as helper:
        work_while_waiting[:] = [] if command == "train" else [_compile_search]
        try:
            yield
        finally:
            work_while_waiting.clear()
            helper.kill()


def _compile_search() -> None:
    """Run a tiny search with a scripted agent, which needs no encoding."""
    from ..agents.scripted.baselines import ThresholdAgent
    from ..agents.search import BeliefTracker, OpponentModel, choose_action, evaluate_actions, sample_worlds
    from ..play.position_parsing import parse_position

    agent, random = ThresholdAgent("any", 20, 1), np.random.default_rng(0)
    view = parse_position(2, load_rules(), "AS 10S 5H", "9S", (), (), None).view()
    (beliefs := BeliefTracker(OpponentModel(agent, view.players, view.rules), random, 10)).update(view)
    choose_action(evaluate_actions(sample_worlds(view, beliefs, 2, random), [DRAW, TAKE], agent), DRAW)


def _compile_in_helper(encoding: str) -> None:
    batch = Batch(1, [(2, load_rules())])
    load_encoding(encoding).observe(batch, batch.rows[:0])
    # Go on with what the command does last: the opponents of the curves, or the network.
    from ..agents import load_agent
    from ..agents.search import OpponentModel, evaluate_actions

    if encoding == _ENCODINGS["train"]:
        batch.start(batch.rows, match_seeds(0, "play", 1))
        for agent in ("champion", "expert", "guide", "random"):
            evaluate_actions(batch, [DRAW], load_agent(agent))
    else:
        network: Any = OpponentModel(load_agent("champion-2"), *batch.games[0]).agent
        network.scores(*map(np.ones_like, network.encoding.empty(1, 2)))
        network.act_batch(batch, batch.rows[:0])


if __name__ == "__main__":
    gc.disable()  # compiling makes millions of objects, and this process is soon over
    _compile_in_helper(sys.argv[1])
