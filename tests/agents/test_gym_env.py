import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import stack

import thirtyone.agents
from thirtyone.envs import KNOCK, IllegalActionError, InputError


def make(**options):
    return gymnasium.make("thirtyone/ThirtyOne-v1", **options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"players": 4, "rules": "blind", "encoding": "compact", "opponents": "random"},
        {"rules": "high_low", "encoding": "history"},
    ],
)
def test_the_checkers_pass(options):
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    check_env(make(on_illegal="lose", **options).unwrapped)
    check_for_sb3(make(on_illegal="lose", **options))


@pytest.mark.parametrize("players", [2, 3, 9])
@pytest.mark.parametrize("reward", ["win", "lives", "share"])
def test_the_return_is_the_seats_own_payoff(players, reward):
    game = make(players=players, rules={"preset": "wild", "lives": 2}, opponents="expert", reward=reward)
    expert, outcomes = thirtyone.agents.load_agent("expert"), set()
    for seed in range(40):
        game.reset(seed=seed)
        total, terminated = 0, False
        while not terminated:
            _, earned, terminated, _, info = game.step(expert.act(game.unwrapped.view()))
            total += earned
        won, view = info["is_success"], game.unwrapped.view()
        payoffs = {
            "win": 1 if won else -1 / (players - 1),
            "share": won - 1 / players,
            "lives": view.lives[view.seat] - 2,
        }
        assert total == pytest.approx(payoffs[reward]) and won == view.in_game[view.seat]
        outcomes.add(won)
    assert outcomes == {True, False}


def test_a_life_lost_on_another_turn_reaches_the_last_decision_once():
    game = make(reward="lives", seat=0)
    game.reset(seed=0, options={"dealer": 1, "decks": [stack(["2C 3D 4H", "AS KS 5S"])]})
    _, reward, *_ = game.step(KNOCK)
    assert reward == -1 and game.unwrapped.match.results[0].lives_lost == (1, 0)
    assert game.step(0)[1] == 0


def test_illegal_actions_raise_or_forfeit():
    game = make().unwrapped
    game.reset(seed=0)
    before = pickle.dumps(game)
    with pytest.raises(IllegalActionError):
        game.step(60)
    assert pickle.dumps(game) == before
    game = make(on_illegal="lose")
    game.reset(seed=0)
    assert game.step(60)[1:4] == (-1, True, False)
    with pytest.raises(InputError, match="reset"):
        game.step(0)


def test_a_step_limit_truncates_and_opponents_may_differ():
    game = make(players=3, opponents=["guide", "random"], max_steps=2)
    game.reset(seed=0)
    ends = [game.step(np.flatnonzero(game.action_masks())[0])[2:4] for _ in range(2)]
    assert ends == [(False, False), (False, True)]
    with pytest.raises(InputError, match="one opponent or 3"):
        make(players=4, opponents=["guide", "random"])
