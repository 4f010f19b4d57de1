import itertools

import numpy as np
import pytest
from helpers import positions, stacked

from thirtyone.agents import SearchAgent, load_agent
from thirtyone.agents.search import (
    ActionValues,
    BeliefTracker,
    OpponentModel,
    choose_action,
    evaluate_actions,
    race_actions,
    sample_worlds,
)
from thirtyone.envs import DRAW, KNOCK, TAKE


def worlds_of(hand, top, count):
    view, random = stacked([hand, "2C 3D 4H"], top, {"lives": 1}).view(), np.random.default_rng(0)
    beliefs = BeliefTracker(OpponentModel(load_agent("expert"), 2, view.rules), random)
    beliefs.update(view)
    return sample_worlds(view, beliefs, count, random)


def test_the_values_are_the_rollouts_own_means_and_errors():
    values = evaluate_actions(worlds_of("AS KS 2H", "QS", 500), [DRAW, TAKE, KNOCK], load_agent("expert"))
    assert values.returns.shape == (3, 500) and (values.returns[1] == 1).all()  # taking makes 31
    assert values.means == pytest.approx(values.returns.mean(axis=1))
    assert values.standard_errors == pytest.approx(values.returns.std(axis=1, ddof=1) / 500**0.5)
    assert choose_action(values, DRAW) == TAKE


def test_the_agent_search_finds_the_toolkits_values():
    expert, searcher, random, errors = load_agent("expert"), SearchAgent(3000), np.random.default_rng(0), []
    for match in itertools.islice(positions(2, "scat", 0, 0.15), 0, 30, 3):
        beliefs = BeliefTracker(OpponentModel(expert, 2, match.rules, noise=0.05), random)
        beliefs.update(view := match.view())
        values = evaluate_actions(sample_worlds(view, beliefs, 3000, random), view.legal_actions, expert)
        errors += (values.means - list(searcher.values(view).values())).tolist()
    assert np.abs(errors).mean() < 0.015


def test_the_other_seats_may_have_another_policy():
    worlds, expert = worlds_of("AS 9S 2H", "5D", 500), load_agent("expert")
    against = [evaluate_actions(worlds, [DRAW], expert, opponents=load_agent(name)) for name in ("expert", "random")]
    assert against[0].means[0] + 0.1 < against[1].means[0]


def test_a_default_is_kept_unless_the_lead_is_clear():
    values = ActionValues((DRAW, TAKE), np.array([[0.5] * 4, [0.2, 0.9, 0.2, 0.9]]))
    assert choose_action(values, DRAW, standard_errors=0) == TAKE
    assert choose_action(values, DRAW, standard_errors=2) == choose_action(values, DRAW, 0, margin=0.06) == DRAW


def test_a_race_drops_a_hopeless_action_early():
    asked, random, true = [], np.random.default_rng(0), {DRAW: 0.5, TAKE: 0.52, KNOCK: 0.1}

    def evaluate(actions, count):
        asked.append(actions)
        return ActionValues(actions, np.array([random.normal(true[action], 0.1, count) for action in actions]))

    assert race_actions(evaluate, list(true), DRAW, 64, 4096) == TAKE
    assert len(asked) > 1 and all(KNOCK not in actions for actions in asked[1:])
