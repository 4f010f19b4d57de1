"""On first use, a second process compiles the encodings, which are the largest kernels, while a command does the rest.

Each compiles by running a little of the real work. Imports are late, so that the second process starts at once.
"""

import contextlib
import gc
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from ..common.kernel_cache import is_cached
from ..common.machine import available_cores

_ENCODINGS = {"advise": "odds", "review": "odds", "train": "compact"}  # by command, the one that it usually needs


@contextlib.contextmanager
def compiling_ahead(command: str) -> Iterator[None]:
    """Run the second process within this context, if the command has anything to compile and a core to spare."""
    if command not in _ENCODINGS or is_cached(f"{_ENCODINGS[command]}._write") or available_cores() < 2:
        yield
        return
    words, silent = [sys.executable, "-P", "-m", __name__, command], subprocess.DEVNULL
    with subprocess.Popen(words, stdin=silent, stdout=silent, stderr=silent) as helper:
        from ..common.jit import work_while_waiting

        work_while_waiting[:] = [_compile_playing if command == "train" else _compile_search]
        try:
            yield
        finally:
            work_while_waiting.clear()
            helper.kill()


def _empty_batch() -> Any:
    from ..envs.game.batch import Batch
    from ..envs.game.rules import load_rules

    return Batch(0, [(2, load_rules())])


def _compile_in_helper(command: str) -> None:
    from ..envs.encodings import load_encoding

    load_encoding(_ENCODINGS[command]).observe(batch := _empty_batch(), batch.rows)
    if command == "train":  # go on with the critic's features and the opponents of the curves
        from ..agents import load_agent
        from ..agents.neural.critic import critic_inputs

        critic_inputs(batch, batch.rows, 2)
        for agent in ("expert", "guide", "random"):
            load_agent(agent).act_batch(batch, batch.rows)
        _compile_network(load_agent("champion"))


def _compile_network(network: Any) -> None:
    """Compile all that a network's move needs but the encoding."""
    import numpy as np

    from ..common.sampling import greedy_actions

    observations, masks = map(np.ones_like, network.encoding.empty(1, 2))
    greedy_actions(network.scores(observations, masks), masks)
    network.encoding.decode(batch := _empty_batch(), batch.rows, batch.rows)


def _compile_playing() -> None:
    import numpy as np

    from ..common.sampling import sample_actions, softmax
    from ..envs.game.paired import play_paired

    play_paired(batch := _empty_batch(), batch.rows, batch.rows)
    batch.play(batch.rows, batch.rows)
    sample_actions(softmax(np.ones((1, 1), np.float32), np.ones((1, 1), np.int8)), np.zeros(1))


def _compile_search() -> None:
    import numpy as np

    from ..agents.scripted.baselines import ThresholdAgent
    from ..agents.search import BeliefTracker, OpponentModel, choose_action, evaluate_actions, sample_worlds
    from ..envs import DRAW, TAKE, load_rules
    from ..play.adviser import strongest
    from ..play.position_parsing import parse_position

    agent, random = ThresholdAgent("any", 20, 1), np.random.default_rng(0)
    view = parse_position(2, load_rules(), "AS 10S 5H", "9S", (), (), None).view()
    (beliefs := BeliefTracker(OpponentModel(agent, view.players, view.rules), random, 10)).update(view)
    choose_action(evaluate_actions(sample_worlds(view, beliefs, 2, random), [DRAW, TAKE], agent), DRAW)
    _compile_network(OpponentModel(strongest(), view.players, view.rules).agent)


if __name__ == "__main__":
    gc.disable()  # compiling makes millions of objects, and this process is soon over
    _compile_in_helper(sys.argv[1])
