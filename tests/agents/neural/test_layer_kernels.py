"""The compiled MLP agrees with NumPy at any width, and gives a row the same outputs in any batch."""

import itertools

import numpy as np
import pytest

from thirtyone.agents import load_agent
from thirtyone.agents.neural import cached_network
from thirtyone.agents.neural.mlp import CompiledMLP
from thirtyone.envs import Tables


@pytest.mark.parametrize("sizes", [(5, 3), (7, 1, 2), (30, 64, 65, 4), (200, 130, 48, 11)])
def test_outputs(sizes):
    random = np.random.default_rng(0)
    layers = [
        (random.standard_normal((outputs, inputs), np.float32), random.standard_normal(outputs, np.float32))
        for inputs, outputs in itertools.pairwise(sizes)
    ]
    inputs = random.standard_normal((11, sizes[0]), np.float32) * (random.random((11, sizes[0])) < 0.3)
    network, masks, expected = CompiledMLP(layers), np.ones((11, sizes[-1]), np.int8), inputs.astype(float)
    for weight, bias in layers[:-1]:
        expected = np.maximum(expected @ weight.T + bias, 0)
    outputs = network(inputs, masks)
    np.testing.assert_allclose(outputs, expected @ layers[-1][0].T + layers[-1][1], atol=1e-3)
    for rows in (slice(0, 0), slice(3, 4), slice(1, 7), slice(2, 11)):
        np.testing.assert_array_equal(network(inputs[rows], masks[rows]), outputs[rows])
    inputs.flags.writeable = False
    for same in (inputs, inputs.astype(float), np.asfortranarray(inputs)):
        np.testing.assert_array_equal(network(same, masks), outputs)
    np.testing.assert_equal(network.layers, layers)


def test_a_cache_that_overflows_changes_no_output(monkeypatch):
    monkeypatch.setattr(cached_network, "_CAPACITY", 100)
    agent, tables = load_agent("champion"), Tables(120, rules="tiny", encoding="compact", seed=0)
    cached = cached_network.CachedNetwork(agent)
    for count in (120, 30, 60, 60, 100, 10, 45) * 2:
        observations, masks, _ = tables.observe()
        scores = agent.scores(observations, masks)
        for each in (cached, cached.with_sampling(True)):
            np.testing.assert_array_equal(each.scores(observations[:count], masks[:count]), scores[:count])
        tables.step(scores.argmax(1))
