"""`ExactGame` against the engine, against played rounds, and against the identities that CFR rests on."""

import inspect
import json
import textwrap

import numpy as np
import pytest
from helpers import ROOT, positions

from thirtyone.agents import MixtureAgent, load_agent
from thirtyone.bench.exact import cfr_plus_iteration
from thirtyone.envs import InputError, Match, load_encoding
from thirtyone.eval import ExactGame, evaluate, exploitability

pytestmark = pytest.mark.filterwarnings("ignore:.*was not trained for")
TWO_DRAWS = {"preset": "scat", "suits": 2, "ranks": "8 9 Q K A", "max_stock_cycles": 1, "max_laps": 2}
WIDOW = {"preset": "small", "ranks": "7 8 9 K", "max_laps": 1, "widow": True, "may_stand": True}
HIGH_LOW = {"preset": "tiny", "goal": "dealer_picks", "max_laps": 1}


@pytest.fixture(scope="module")
def game():
    return ExactGame("tiny")


def any_policy(game, seed=0):
    return game.policy_of(np.random.default_rng(seed).random(game.legal.shape))


def first_round(rules, seed):
    for match in positions(2, rules, seed, knock_chance=0.1):
        if match.results:
            return
        yield match


@pytest.mark.parametrize("rules", ["tiny", WIDOW, HIGH_LOW], ids=["tiny", "widow", "high or low"])
def test_states_are_the_information_states_of_real_play(rules):
    game = ExactGame(rules)
    states = {}
    for seed in range(60):
        for match in first_round(rules, seed):
            view = match.view()
            state = game.state_of(view)
            assert states.setdefault(view.information_state, state) == state
            assert game.view_of(state).information_state == view.information_state
            assert game.player[state] == (view.seat == view.dealer) == game.view_of(state).seat
            assert tuple(game.action_ids[state, game.legal[state]]) == view.legal_actions
    assert len(set(states.values())) == len(states) > 100


def test_a_key_in_the_full_game_hides_the_other_hands_and_nothing_else():
    keys = [match.view().information_state for match in positions(3, "scat", 0, limit=60)]
    assert len(set(keys)) == len(keys)
    *_, match = positions(3, "scat", 0, limit=9)
    assert Match.sample(match.view(), seed=1).view().information_state == match.view().information_state


@pytest.mark.parametrize("name", ["odds", "cards"])
def test_observations_are_those_of_the_views(game, name):
    encoding = load_encoding(name)
    states = np.random.default_rng(0).integers(game.states, size=200)
    for state, observation, mask, actions in zip(states, *game.observations(name, states), strict=True):
        view = game.view_of(state)
        legal = game.legal[state]
        assert np.array_equal(observation, encoding.encode(view))
        assert sorted(actions[legal]) == np.flatnonzero(mask).tolist() and (actions[~legal] == -1).all()
        assert [encoding.action_ids(view)[action] for action in actions[legal]] == game.action_ids[
            state, legal
        ].tolist()


@pytest.mark.parametrize("spec", ["sample:champion-2", "champion", "expert"])
def test_an_agents_policy_is_its_play_even_where_it_never_comes(game, spec):
    agent = load_agent(spec)
    policy = game.policy_of(agent)
    for seed in range(20):
        for match in first_round("tiny", seed):
            state = game.state_of(match.view())
            played = agent.probabilities(match.view()) if agent.samples else {agent.act(match.view()): 1}
            expected = [played.get(action, 0) for action in game.action_ids[state]]
            assert policy[state] == pytest.approx(expected, abs=1e-5)
    assert game.exploitability(game.agent(policy)) == pytest.approx(exploitability(spec, "tiny").exploitability)


@pytest.mark.parametrize("rules", [TWO_DRAWS, WIDOW], ids=["two draws", "widow"])
def test_a_change_of_policy_gains_its_reach_times_the_counterfactual_advantages(rules):
    game = ExactGame(rules)
    old = any_policy(game, 0)
    new = any_policy(game, 1)
    advantages = (game.counterfactual_values(old) * (new - old)).sum(1)
    gains = game.reach(new) * advantages
    assert gains[game.player == 0].sum() == pytest.approx(game.value(new, old) - game.value(old, old), abs=1e-7)
    assert gains[game.player == 1].sum() == pytest.approx(game.value(old, old) - game.value(old, new), abs=1e-7)
    assert game.reach(new).max() == 1 and abs(gains).sum() > 0.01


def test_action_values_are_the_mean_payoffs_of_played_rounds(game):
    guide = load_agent("guide")
    values = game.action_values("guide")
    generator = np.random.default_rng(0)
    view = next(match.view() for match in first_round("tiny", 3))
    state = game.state_of(view)
    assert np.isnan(values[~game.legal]).all()
    for action, exact in zip(view.legal_actions, values[state, game.legal[state]], strict=True):
        payoffs = []
        for seed in generator.integers(2**32, size=1500).tolist():
            match = Match.sample(view, seed)
            match.play(action)
            while not match.results:
                match.play(guide.act(match.view()))
            lost = match.results[0].lives_lost
            payoffs.append(lost[1 - view.seat] - lost[view.seat])
        assert np.mean(payoffs) == pytest.approx(exact, abs=0.08)


def test_action_values_are_undefined_where_the_other_player_never_leads(game):
    never_knocks = 1.0 * (game.action_ids != 2)
    values = game.action_values(never_knocks)
    sample = np.random.default_rng(0).integers(game.states, size=300).tolist()
    after_a_knock = [state for state in sample if game.view_of(state).knocker is not None]
    assert after_a_knock and np.isnan(values[after_a_knock]).all()
    assert np.nanmax(abs(values)) <= 1 + 1e-9


def test_a_users_table_is_asked_only_about_states_that_can_arise():
    game = ExactGame({"preset": "scat", "suits": 2, "ranks": "9 Q K A", "max_stock_cycles": 1, "max_laps": 1})
    can_arise = ~np.isnan(game.action_values("random")).all(1)
    assert (~can_arise & (game.reach("random") > 0)).any()

    class Table:
        def act(self, view):
            asked.add(game.state_of(view))
            return min(view.legal_actions)

    asked = set()
    game.policy_of(Table())
    assert asked == set(np.flatnonzero(can_arise).tolist())


def test_a_best_response_wins_the_exploitability(game):
    policy = any_policy(game)
    response = game.best_response(policy)
    payoffs = game.value(response, policy), -game.value(policy, response)
    assert np.mean(payoffs) == pytest.approx(game.exploitability(policy))
    assert game.exploitability(np.zeros(game.legal.shape)) == pytest.approx(0.688952, abs=1e-6)
    assert game.exploitability(1e200 * policy.astype(float) + ~game.legal) == pytest.approx(game.exploitability(policy))


def test_a_mixtures_value_is_the_mean_of_its_members(game):
    mixture = MixtureAgent(["guide", "sample:champion"], [1, 3])
    expected = 0.25 * game.value("guide", "expert") + 0.75 * game.value("sample:champion", "expert")
    assert game.value(mixture, "expert") == pytest.approx(expected, abs=1e-6)
    assert game.value(game.policy_of(mixture), "expert") == pytest.approx(expected, abs=1e-6)


def test_the_how_tos_cfr_plus_is_the_one_that_is_timed_and_it_converges(game):
    loop = textwrap.dedent(inspect.getsource(cfr_plus_iteration).rpartition('"""\n')[2])
    assert textwrap.indent(loop, "    ") in (ROOT / "docs" / "how-to" / "tabular.md").read_text()
    regrets = np.zeros(game.legal.shape)
    average = np.zeros(game.legal.shape)
    for iteration in range(1, 51):
        cfr_plus_iteration(game, regrets, average, iteration)
    assert game.exploitability(average) < 0.002
    assert game.value(average, average) == pytest.approx(-0.03355, abs=0.001)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda game: ExactGame("texas"), "52 cards"),
        (lambda game: ExactGame("tiny", players=3), "3 players"),
        (lambda game: game.reach(np.ones((5, 4))), "shape"),
        (lambda game: game.exploitability(-np.ones(game.legal.shape)), "not negative"),
        (lambda game: game.best_response(np.full(game.legal.shape, np.nan)), "finite"),
        (lambda game: game.view_of(game.states), "state"),
        (lambda game: game.observations("odds", [game.states]), "states must be"),
        (lambda game: game.state_of(Match(seed=0).view()), "texas"),
        (lambda game: game.state_of(Match(2, "tiny", seed=0, dealer=0).view(0)), "not to act"),
        (lambda game: game.update_regrets(0, np.zeros((1, 4)), np.zeros((1, 4)), 1, (1, 1)), "float32"),
    ],
)
def test_bad_input_is_named(game, call, cause):
    with pytest.raises(InputError, match=cause):
        call(game)


def test_eval_exact_gives_what_many_matches_would(cli):
    words = "eval", "expert", "--against", "guide", "random", "--rules", "small", "--exact"
    result, _ = json.loads(cli(*words, "--json", "--csv", "exact.csv").out)["results"]
    (played,) = evaluate("expert", "guide", rules="small", matches=200_000).results
    assert result["win_rate"] == pytest.approx(played.win_rate, abs=0.004)
    assert result["payoff"] == pytest.approx(np.mean(result["by_seat"]))
    assert abs(result["payoff"]) <= abs(2 * result["win_rate"] - 1) + 1e-9
    assert "exactly: 2 players, tiny" in cli("eval", "guide", "--rules", "tiny", "--exact").out
    assert "--matches does not go with --exact" in cli(*words, "--matches", 10).err
    assert "52 cards" in cli("eval", "guide", "--exact").err
