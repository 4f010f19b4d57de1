"""The speed of exact exploitability and of CFR, in information states a second, here and in OpenSpiel's C++."""

import itertools
import tempfile
from pathlib import Path

import numpy as np

from ..agents import Checkpoint
from ..eval.exact.best_response import exploitability
from ..eval.exact.cfr import DiscountedCFR
from ..eval.exact.game import ExactGame
from ..train import train
from .timing import rate

_LEDUC_STATES = 936
_WARM_UP_ITERATIONS = 10  # CFR skips what a player never reaches, so its first iterations are not typical


def open_spiel_exploitability(seconds: float) -> dict[str, float]:
    """Time the exploitability of the uniform policy in Leduc poker."""
    import pyspiel

    game = pyspiel.load_game("leduc_poker")
    policy = pyspiel.UniformRandomPolicy(game)

    def work() -> int:
        pyspiel.exploitability(game, policy)
        return _LEDUC_STATES

    return {"rate": rate(work, seconds)}


def open_spiel_cfr(seconds: float) -> dict[str, float]:
    """Time an iteration of CFR+ in Leduc poker."""
    import pyspiel

    solver = pyspiel.CFRPlusSolver(pyspiel.load_game("leduc_poker"))

    def work() -> int:
        solver.evaluate_and_update_policy()
        return _LEDUC_STATES

    for _ in range(_WARM_UP_ITERATIONS):
        work()
    return {"rate": rate(work, seconds)}


def network_exploitability(seconds: float, samples: bool) -> dict[str, float]:
    """Time all of `exploitability` on `small`, for `quickstart`'s network after a little training there."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"rules": "small", "total_steps": 200_000, "threads": 1, "eval_every": 10**12, "eval_matches": 2}
        run = Path(folder, "run")
        train("quickstart", run, settings)
        agent = Checkpoint.load(run).agent("quickstart", sample=samples)
    return {"rate": rate(lambda: exploitability(agent, "small").states, seconds)}


def cfr(seconds: float) -> dict[str, float]:
    """Time an iteration of `solve` on `small`."""
    game = ExactGame("small")
    solver = DiscountedCFR(game)

    def work() -> int:
        solver.iterate()
        return game.states

    for _ in range(_WARM_UP_ITERATIONS):
        work()
    return {"rate": rate(work, seconds)}


def cfr_plus_iteration(game: ExactGame, regrets: np.ndarray, average: np.ndarray, iteration: int) -> None:
    """Do as docs/how-to/tabular.md does. A test keeps the two alike."""
    for player in (0, 1):
        policy = game.policy_of(regrets)  # regret matching
        values = game.counterfactual_values(policy, player)
        values -= np.einsum("sa,sa->s", policy, values)[:, None]
        regrets += values
        np.maximum(regrets, 0, out=regrets)
    average += iteration * game.reach(policy)[:, None] * policy


def cfr_plus_in_numpy(seconds: float) -> dict[str, float]:
    """Time an iteration of the how-to's CFR+ on `small`."""
    game = ExactGame("small")
    regrets = np.zeros(game.legal.shape)
    average = np.zeros(game.legal.shape)
    iterations = itertools.count(1)

    def work() -> int:
        cfr_plus_iteration(game, regrets, average, next(iterations))
        return game.states

    for _ in range(_WARM_UP_ITERATIONS):
        work()
    return {"rate": rate(work, seconds)}
