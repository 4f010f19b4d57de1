"""`thirty_one-v1` and the other doors, each with the real library."""

import copy
import pickle
import random

import numpy as np
import pettingzoo
import pyspiel
import pytest
from helpers import card, stacked

from thirtyone.agents import load_agent
from thirtyone.common.extras import require
from thirtyone.envs import (
    DRAW,
    InputError,
)
from thirtyone.envs.openspiel import OpenSpielAgent
from thirtyone.eval import evaluate

pytestmark = pytest.mark.filterwarnings("ignore")


def make(players=3, **options):
    return pettingzoo.make("aec", "thirtyone/thirty_one-v1", players=players, rules={"lives": 1}, **options)


def test_pettingzoos_own_checks():
    from pettingzoo.test import api_test, seed_test

    api_test(make(4), 200)
    seed_test(make, 100)


def test_the_parallel_wrapper_always_offers_a_legal_move():
    from pettingzoo.utils.conversions import turn_based_aec_to_parallel

    game, generator = turn_based_aec_to_parallel(make(4)), random.Random(0)
    for seed in range(10):
        (seen, _), totals = game.reset(seed=seed), np.zeros(4)
        while game.agents:
            active = game.aec_env.agent_selection
            seen, rewards, *_ = game.step({active: generator.choice(np.flatnonzero(seen[active]["action_mask"]))})
            totals += [rewards[agent] for agent in game.possible_agents]
        assert sorted(totals) == pytest.approx([-1 / 3] * 3 + [1])


def test_tianshou_collects_whole_matches():
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv

    np.random.seed(0)
    game, tables = PettingZooEnv(make()), DummyVectorEnv([lambda: PettingZooEnv(make())] * 2)
    players = MultiAgentOffPolicyAlgorithm(
        algorithms=[MARLRandomDiscreteMaskedOffPolicyAlgorithm(game.action_space)] * 3, env=game
    )
    collector = Collector(players, tables, VectorReplayBuffer(5000, 2))
    collector.reset(gym_reset_kwargs={"seed": 0})
    assert np.sort(collector.collect(n_episode=10).returns).tolist() == [[-0.5, -0.5, 1]] * 10


def test_torchrl_plays_whole_matches():
    from torchrl.envs import PettingZooWrapper

    wrapped = PettingZooWrapper(game := make(), use_mask=True, group_map={"player": game.possible_agents}, seed=0)
    for _ in range(5):
        assert sorted(wrapped.rollout(2000)["next", "player", "reward"].sum(0).flatten().tolist()) == [-0.5, -0.5, 1]


def test_supersuits_copies_deal_differently():
    import gymnasium
    import supersuit

    copies = supersuit.gym_vec_env_v0(gymnasium.make("thirtyone/ThirtyOne-v1"), 3)
    assert len({row.tobytes() for row in copies.reset()[0]}) == 3


@pytest.mark.parametrize(
    ("players", "rules"), [(2, "texas"), (3, "blind"), (2, "high_low"), (2, "points"), (4, "wild")]
)
def test_open_spiels_own_check(players, rules):
    pyspiel.random_sim_test(
        pyspiel.load_game("python_thirty_one", {"players": players, "rules": rules}), 2, True, False
    )


def test_open_spiel_plays_the_same_game_and_tells_only_what_a_seat_knows():
    def dealt(hands):
        state, match = pyspiel.load_game("python_thirty_one").new_initial_state(), stacked(hands, "5C 6C")
        for outcome in (1, *match.decks[0][:7]):
            assert state.is_chance_node()
            state.apply_action(outcome)
        return state, match

    (state, match), (other, _) = dealt(["AS KS 2H", "7D 8D 9D"]), dealt(["AS KS 2H", "2D 3D 4S"])
    assert state.information_state_string(0) == other.information_state_string(0) and state.information_state_tensor(
        0
    ) == other.information_state_tensor(0)
    assert state.information_state_string(1) != other.information_state_string(1)
    state.apply_action(DRAW), match.play(DRAW)
    assert len(state.chance_outcomes()) == 45
    state.apply_action(card("6C"))
    assert state.table.view(0).to_dict() == match.view().to_dict()


def test_an_open_spiel_policy_gets_the_information_states_of_its_own_game():
    game, expert, asked = pyspiel.load_game("python_thirty_one"), load_agent("expert"), []

    class Policy:
        def action_probabilities(self, state):
            asked.append(state.information_state_string())
            return {expert.act(state.table.view(state.current_player())): 1}

    agent, state, recall, generator = (
        OpenSpielAgent(Policy(), game=game),
        game.new_initial_state(),
        ["", ""],
        random.Random(0),
    )
    while not state.is_terminal():
        if state.is_chance_node():
            state.apply_action(generator.choice(state.legal_actions()))
            continue
        seat = state.current_player()
        action, recall[seat] = agent.act(state.table.view(seat), recall[seat])
        assert asked[-1] == state.information_state_string()
        state.apply_action(action)
    assert sorted(state.returns()) == [-1, 1]
    assert (
        evaluate(agent, "guide", matches=20).results[0].win_rate
        == evaluate("expert", "guide", matches=20).results[0].win_rate
    )


def test_a_missing_library_names_its_extra():
    with pytest.raises(InputError, match=r"\.\[onnx\]"):
        require("no_such_library", "onnx")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))])
def test_a_copy_of_an_open_spiel_game_keeps_its_rules(duplicate, tmp_path):
    (file := tmp_path / "rules.yaml").write_text("lives: 7")
    game = pyspiel.load_game("python_thirty_one", {"rules": str(file), "players": 3})
    file.unlink()
    twin = duplicate(game)
    assert (twin.rules, twin.num_players(), str(twin)) == (game.rules, 3, str(game))
    assert twin.new_initial_state().clone().table.rules.lives == 7


def test_an_open_spiel_agent_plays_on_two_workers():
    from open_spiel.python.policy import UniformRandomPolicy

    agent = OpenSpielAgent(UniformRandomPolicy(pyspiel.load_game("python_thirty_one", {"rules": "tiny"})))
    assert evaluate(agent, "guide", rules="tiny", matches=20, workers=2) == evaluate(
        agent, "guide", rules="tiny", matches=20
    )


@pytest.mark.parametrize("rules", ["small", "blind", "high_low"])
def test_information_set_search_is_dealt_hidden_cards_afresh(rules):
    from open_spiel.python.algorithms import ismcts, mcts

    game, generator = pyspiel.load_game("python_thirty_one", {"rules": rules}), np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, generator), 2, 4, random_state=generator)
    state, decisions = game.new_initial_state(), 0
    while decisions < 5 and not state.is_terminal():
        if not state.is_chance_node():
            decisions, seat = decisions + 1, state.current_player()
            worlds = [state.resample_from_infostate(seat, generator.random) for _ in range(8)]
            assert {world.information_state_string(seat) for world in worlds} == {state.information_state_string(seat)}
            hands = {frozenset(world.table.view(1 - seat).hand) for world in worlds}
            assert (len(hands) > 1 or hands == {frozenset()}) and not any(world.histories[1 - seat] for world in worlds)
            assert bot.step(state) in state.legal_actions()
        state.apply_action(generator.choice(state.legal_actions()))
    assert decisions
