import pickle

import numpy as np
import pytest

from thirtyone.envs import IllegalActionError, InputError, Tables, env


def random_legal(masks, generator):
    return (masks * (1 + generator.random(masks.shape))).argmax(axis=1)


@pytest.mark.parametrize(
    ("players", "rules", "encoding", "reward"),
    [
        (2, "texas", "cards", "win"),
        (9, "wild", "compact", "share"),
        (4, "points", "history", "lives"),
        (3, "high_low", "compact", "lives"),
    ],
)
def test_a_table_plays_as_the_aec_environment_does(players, rules, encoding, reward):
    generator = np.random.default_rng(0)
    for seed in range(12):
        tables, game = (
            Tables(1, players, rules, encoding, reward, seed, views=True),
            env(players, rules, encoding, reward),
        )
        game.reset(seed)
        done = [False]
        while not done[0]:
            (observation,), masks, (seat,) = tables.observe()
            assert game.agent_selection == f"player_{seat}" and tables.view(0) == game.match.view()
            assert np.array_equal(observation, game.last()[0]["observation"])
            assert np.array_equal(tables.state()[0], game.state())
            actions = random_legal(masks, generator)
            (rewards,), done = tables.step(actions)
            game.step(actions[0])
            assert rewards == pytest.approx([game.rewards.get(agent, 0) for agent in game.possible_agents], abs=1e-6)
            while game.agents and game.terminations[game.agent_selection]:
                game.step(None)
        assert not game.agents


def test_every_match_pays_its_own_payoff():
    tables, generator = (
        Tables(200, 3, {"jokers": 2, "lives": 2}, reward="share", seed=0),
        np.random.default_rng(0),
    )
    totals, matches = np.zeros((200, 3)), 0
    for _ in range(300):
        rewards, done = tables.step(random_legal(tables.observe()[1], generator))
        totals += rewards
        assert np.allclose(np.sort(totals[done]), [-1 / 3, -1 / 3, 2 / 3], atol=1e-5)
        totals[done], matches = 0, matches + done.sum()
    assert matches > 1000


def test_a_table_does_not_depend_on_the_others_and_survives_pickling():
    small, large = Tables(3, 4, seed=7), Tables(40, 4, seed=7)
    for _ in range(300):
        small = pickle.loads(pickle.dumps(small))
        assert np.array_equal(small.observe()[0], large.observe()[0][:3])
        for tables in (small, large):
            tables.step(60 - tables.observe()[1][:, ::-1].argmax(axis=1))


@pytest.mark.parametrize("encoding", ["cards", "compact"])
@pytest.mark.parametrize(
    ("actions", "cause"),
    [([0, 0, 5], "illegal at table 2"), ([0, -1, 0], "out of range at table 1"), ([0, 0, 64], "out of range"),
     (np.array([0, 0, 2**63], np.uint64), "out of range"), ([0, 0], "shape"), ([[0], [0], [0]], "shape"), (0, "shape"),
     ([0.0, 0, 0], "ints"), ([True] * 3, "ints"), ([0, None, 0], "ints"), ([0, [1], 0], "array")],
)  # fmt: skip
def test_a_bad_batch_moves_no_table(encoding, actions, cause):
    tables = Tables(3, encoding=encoding, seed=0)
    before = pickle.dumps(tables)
    with pytest.raises(IllegalActionError, match=cause):
        tables.step(actions)
    assert pickle.dumps(tables) == before


def test_observations_are_fresh_unless_handed_back():
    tables = Tables(2, seed=0)
    first = tables.observe()
    kept = [array.copy() for array in first]
    tables.step(np.array([2, 2], np.int32))
    second = tables.observe()
    assert all(map(np.array_equal, first, kept))
    assert tables.observe(out=first[:2])[0] is first[0] and np.array_equal(first[0], second[0])
    with pytest.raises(InputError, match="out must be"):
        tables.observe(out=(first[0][:1], first[1]))
    with pytest.raises(InputError, match="views=True"):
        tables.view(0)
