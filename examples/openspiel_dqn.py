"""Trains OpenSpiel's own DQN against random play, and evaluates it here. Usage: openspiel_dqn.py [MATCHES]

That DQN also needs `pip install dm-tree`. It reads raw cards and is paid once a match, so it learns slowly.
"""

import sys

import numpy as np
import pyspiel
from open_spiel.python import policy, rl_environment
from open_spiel.python.algorithms import random_agent
from open_spiel.python.pytorch import dqn

from thirtyone.envs.openspiel import OpenSpielAgent
from thirtyone.eval import evaluate

np.random.seed(0)
matches = int(sys.argv[1]) if sys.argv[1:] else 3000
game = pyspiel.load_game("python_thirty_one", {"players": 2, "rules": "texas"})
table = rl_environment.Environment(game, observation_type=rl_environment.ObservationType.OBSERVATION)
table.seed(0)
learner = dqn.DQN(
    0, game.observation_tensor_size(), game.num_distinct_actions(), [64], optimizer_str="adam", learning_rate=1e-3,
    min_buffer_size_to_learn=200, update_target_network_every=200, epsilon_decay_duration=5 * matches,
)  # fmt: skip
players = [learner, random_agent.RandomAgent(1, game.num_distinct_actions())]
for _ in range(matches):
    step = table.reset()
    while not step.last():
        step = table.step([players[step.observations["current_player"]].step(step).action])
    learner.step(step)


class Greedy(policy.Policy):
    def action_probabilities(self, state: pyspiel.State, player_id: int | None = None) -> dict[int, float]:
        seen = {
            "info_state": [state.observation_tensor()],
            "legal_actions": [state.legal_actions()],
            "current_player": 0,
        }
        step = rl_environment.TimeStep(seen, None, None, rl_environment.StepType.MID)
        return {int(learner.step(step, is_evaluation=True).action): 1.0}


(result,) = evaluate(OpenSpielAgent(Greedy(game, [0, 1])), "random", matches=200).results
print(f"against random: {result.win_rate:.1%}, with a last loss of {float(learner.loss):.5f}")
