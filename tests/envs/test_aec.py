import collections
import copy
import pickle
import random

import numpy as np
import pettingzoo
import pytest
from helpers import rule_sets, stack, wander
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import api_test, render_test, seed_test

from thirtyone.envs import DRAW, KNOCK, PRESETS, IllegalActionError, InputError, env, state_layout

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
DEALT_31 = {"dealer": 1, "decks": [stack(["AH KH QH", "2C 3D 4S"])]}


@pytest.mark.parametrize("encoding", ["cards", "compact", "history"])
@pytest.mark.parametrize("rules", PRESETS)
def test_pettingzoo_checks(rules, encoding):
    for players in (2, 4, 9):
        api_test(env(players, rules, encoding, "share"), 60)
        seed_test(lambda players=players: env(players, rules, encoding), 30)


@pytest.mark.parametrize(
    ("players", "rules", "encoding"),
    [(2, "high_low", "cards"), (4, "points", "compact"), (9, "wild", "history")],
)
def test_pettingzoo_render_check(players, rules, encoding):
    render_test(lambda render_mode: env(players, rules, encoding, render_mode=render_mode))


def test_it_is_registered():
    assert len(pettingzoo.make("aec", "thirtyone/thirty_one-v1", players=3).possible_agents) == 3


def play_out(game, generator, knock_chance=0.5):
    """Each agent's return, as `last` gives it."""
    returns = collections.defaultdict(float)
    for agent in game.agent_iter():
        observation, reward, terminated, truncated, _ = game.last()
        returns[agent] += reward
        legal = np.flatnonzero(observation["action_mask"]).tolist()
        game.step(None if terminated or truncated else wander(legal, generator, knock_chance))
    return returns


@settings(max_examples=80)
@given(st.integers(2, 9), rule_sets(), st.sampled_from(["win", "lives", "share"]), st.integers(0, 2**32))
def test_each_return_is_the_payoff(players, rules, reward, seed):
    game = env(players, rules, reward=reward)
    game.reset(seed)
    assert not any(game.terminations.values()) and not any(game.rewards.values())
    returns = play_out(game, random.Random(seed))
    results = game.match.results
    for seat, agent in enumerate(game.possible_agents):
        won, points = game.match.winner == seat, results[-1].points
        lives = (
            (points[seat] - np.mean(points)) / 31 if rules.target_points else -sum(r.lives_lost[seat] for r in results)
        )
        payoff = {"win": 1 if won else -1 / (players - 1), "share": won - 1 / players, "lives": lives}[reward]
        assert returns[agent] == pytest.approx(payoff)


def test_a_dealt_31_pays_with_the_first_step():
    game = env(reward="share")
    game.reset(0, DEALT_31)
    assert (game.view("player_0").round, game.rewards) == (1, {"player_0": 0, "player_1": 0})
    game.step(DRAW)
    assert game.rewards == pytest.approx({"player_0": 0.1, "player_1": -0.1})


def test_a_stacked_deck_may_end_the_match_at_reset_but_a_seed_never_does():
    game = env(rules={"lives": 1})
    game.reset(0, DEALT_31)
    assert all(game.terminations.values()) and game.rewards == {"player_0": 1, "player_1": -1}
    assert play_out(game, random.Random(0)) == {"player_0": 1, "player_1": -1}
    game = env(9, {"lives": 1, "jokers": 2})
    for seed in range(200):
        game.reset(seed)
        assert all(game.view("player_0").in_game)


def test_a_step_limit_truncates():
    game = env(3, max_steps=5)
    game.reset(0)
    for _ in range(5):
        game.step(game.match.legal_actions[0])
    assert all(game.truncations.values()) and not any(game.terminations.values())
    assert set(play_out(game, random.Random(0)).values()) == {0} and not game.agents


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))])
def test_a_copy_in_mid_game_plays_on_alike(clone):
    game = env(4, "scat", reward="share")
    game.reset(3)
    for _ in range(21):
        game.step(game.match.legal_actions[-1])
    twin = clone(game)
    assert play_out(game, random.Random(1), 0.02) == play_out(twin, random.Random(1), 0.02)
    game.reset(), twin.reset()
    assert np.array_equal(game.state(), twin.state())


def test_the_state_holds_the_hidden_cards():
    game = env(3)
    game.reset(0, {"dealer": 2, "decks": [np.arange(52)], "unknown": 1})
    fields = state_layout(3).split(game.state())
    assert [tuple(np.flatnonzero(hand)) for hand in fields["hands"]] == list(game.match.hands)
    assert fields["stock"].argmax() == 10 and game.state_space.contains(game.state())


@pytest.mark.parametrize("encoding", ["cards", "compact"])
@pytest.mark.parametrize("action", [5, 10, -1, 61, 2**70, 1.0, "0", None, True, np.True_, [0], np.array([0, 1])])
def test_a_bad_action_changes_nothing(encoding, action):
    game = env(encoding=encoding)
    game.reset(0)
    before = pickle.dumps(game)
    with pytest.raises(IllegalActionError):
        game.step(action)
    assert pickle.dumps(game) == before
    game.step(np.int8(KNOCK))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"decks": [range(51)]}, "lacks 'AS'"),
        ({"decks": [range(52), [0] * 52]}, "deck 1: duplicate"),
        ({"decks": [range(53)]}, "joker"),
        ({"decks": list(range(52))}, "deck 0"),
        ({"decks": [[0.5] * 52]}, "whole number"),
        ({"dealer": 2}, "dealer"),
    ],
)
def test_bad_options_leave_the_match_as_it_was(options, cause):
    game = env()
    game.reset(0)
    before = pickle.dumps(game)
    with pytest.raises(InputError, match=cause):
        game.reset(1, options)
    assert pickle.dumps(game) == before


def test_misuse_is_explained():
    for call in (lambda: env().step(0), lambda: env().observe("player_0"), lambda: env().agent_iter()):
        with pytest.raises(InputError, match="reset"):
            call()
    for arguments in (
        {"players": 10},
        {"players": 2.5},
        {"reward": "wins"},
        {"render_mode": "rgb"},
        {"max_steps": 0},
    ):
        with pytest.raises(InputError, match=next(iter(arguments)).split("_")[0]):
            env(**arguments)
