"""Every agent's `action_probabilities` are the frequencies with which it really plays."""

import random

import numpy as np
import pytest

from thirtyone.agents import Checkpoint, FunctionAgent, load_agent
from thirtyone.common.sampling import sample_actions, softmax
from thirtyone.envs import InputError, load_rules
from thirtyone.envs.game.batch import Batch
from thirtyone.envs.game.rng import match_seeds


class LeansToTheFirst:
    samples = True

    def probabilities(self, view):
        return {action: 1 / place for place, action in enumerate(view.legal_actions, 1)}

    def act(self, view):
        return random.choices(*zip(*self.probabilities(view).items(), strict=True))[0]


AGENTS = {
    **{name: name for name in ("random", "expert", "champion-2", "dqn", "level:1")},
    "sampling network": Checkpoint.load("champion").agent("champion", sample=True),
    "function": FunctionAgent(lambda observations, masks: masks.argmax(axis=1), "compact"),
    "sampling class": LeansToTheFirst(),
}


@pytest.mark.parametrize("name", AGENTS)
def test_they_match_the_moves_played(name):
    agent, batch = load_agent(AGENTS[name]), Batch(6, [(2, load_rules()), (3, load_rules("blind"))], logged=True)
    batch.start(batch.rows, match_seeds(0, "play", 6))
    for _ in range(3):
        probabilities = agent.action_probabilities(batch, batch.rows)
        assert probabilities.sum(axis=1) == pytest.approx(1) and not probabilities[~batch.legal_masks(batch.rows)].any()
        copies = batch.copy_of(batch.rows.repeat(500))
        copies.tables["seed"] = match_seeds(1, "play", 3000)
        played = np.eye(61)[agent.act_batch(copies, copies.rows)].reshape(6, 500, 61).mean(axis=1)
        assert np.abs(played - probabilities).max() < (0.08 if agent.samples else 1e-9)
        batch.play(batch.rows, batch.legal_masks(batch.rows).argmax(axis=1))


def test_a_class_that_samples_must_state_its_probabilities():
    class Silent:
        samples = True
        act = LeansToTheFirst.act

    with pytest.raises(InputError, match="needs a method probabilities"):
        load_agent(Silent())


def test_a_draw_is_legal_whatever_the_logits():
    logits, masks = (
        np.array([[9, 0, np.inf, 1], [9, np.nan, 0, 9], [9, 0, 0, 9]]),
        np.array([[0, 1, 1, 0]] * 3, np.int8),
    )
    probabilities = softmax(logits, masks)
    assert probabilities[[0, 2]].tolist() == [[0, 0, 1, 0], [0, 0.5, 0.5, 0]]
    assert all(set(sample_actions(probabilities, np.full(3, uniform))) <= {1, 2} for uniform in (0.0, 0.5, 1.0))
