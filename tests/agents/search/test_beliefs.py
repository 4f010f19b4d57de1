import random

import numpy as np
import pytest
from helpers import card, positions, rule_sets
from hypothesis import given, settings
from hypothesis import strategies as st

from thirtyone.agents import load_agent
from thirtyone.agents.search import BeliefTracker, OpponentModel, sample_worlds
from thirtyone.envs import KNOCK, Match, load_rules
from thirtyone.envs.game.cards import card_set
from thirtyone.play import advise


def believed(name, players, rules, seed, most=10**9):
    """Seat 0's beliefs at each of its decisions."""
    agent, match = load_agent(name), Match(players, rules, seed=seed)
    beliefs = BeliefTracker(OpponentModel(agent, players, match.rules), np.random.default_rng(0))
    while not match.is_over and len(match.actions) < most:
        if match.to_act == 0:
            beliefs.update(match.view())
            yield match, beliefs
        match.play(agent.act(match.view()))


@pytest.mark.parametrize(
    ("name", "players", "rules"),
    [
        ("champion-2", 2, "scat"),
        ("expert", 3, "wild"),
        ("guide", 2, "high_low"),
        ("expert", 2, "blind"),
        ("guide", 9, {"lives": 1}),
    ],
)
def test_the_true_hand_always_has_weight(name, players, rules):
    for match, beliefs in believed(name, players, rules, 1, 70):
        assert beliefs.is_exact or rules == "blind"
        for seat, (hands, weights) in beliefs.by_seat.items():
            assert weights[hands == card_set(match.hands[seat])].sum() > 0 and weights.sum() == pytest.approx(1)


def test_the_weights_are_calibrated():
    """The true hand's rank by weight is uniform, and each card is held as often as believed."""
    random, ranks, chances, held = np.random.default_rng(0), [], [], []
    for seed in range(70):
        for match, beliefs in believed("expert", 2, {"lives": 2}, seed):
            if match.view().phase == "turn" and match.view().turns[1]:
                hands, weights = beliefs.by_seat[1]
                own = weights[hands == card_set(match.hands[1])][0]
                ranks.append(
                    weights[weights < own * 0.999].sum()
                    + random.random() * weights[abs(weights - own) <= own * 0.001].sum()
                )
                chances += beliefs.card_probabilities(1).tolist()
                held += [card in match.hands[1] for card in range(54)]
    assert np.mean(ranks) == pytest.approx(0.5, abs=0.05) and np.std(ranks) == pytest.approx(12**-0.5, abs=0.03)
    chances, held = np.array(chances), np.array(held)
    for low, high in ((0, 0.03), (0.03, 0.08), (0.08, 0.2), (0.2, 1.01)):
        band = (low <= chances) & (chances < high)
        assert held[band].mean() == pytest.approx(chances[band].mean(), rel=0.2)


@settings(max_examples=25)
@given(st.integers(2, 9), rule_sets(), st.integers(0, 1000))
def test_no_legal_history_is_impossible_and_worlds_agree_with_the_view(players, rules, seed):
    random = np.random.default_rng(seed)
    beliefs = BeliefTracker(OpponentModel(load_agent("champion"), players, rules, noise=0.04), random, 40)
    for match in positions(players, rules, seed, 0.01, 130):
        if match.to_act == 0 and random.random() < 0.4:
            beliefs.update(view := match.view())
            worlds = sample_worlds(view, beliefs, 3, random, logged=True)
            for row, table in enumerate(worlds.tables):
                places = (
                    table["stock"][: table["stock_size"]],
                    table["pile"][: table["pile_size"]],
                    table["hands"].ravel(),
                    table["widow"],
                )
                assert sorted(card for card in np.concatenate(places) if card >= 0) == list(rules.deck)
                assert worlds.view(row).to_dict() == view.to_dict()
                assert all(set(known) <= set(table["hands"][seat]) for seat, known in enumerate(view.known_hands))


def test_an_agent_that_rolls_dice_or_minds_the_order_of_its_cards_is_noticed():
    class ThrowsTheOldest:
        def act(self, view):
            return 3 + view.hand[0] if view.phase == "discard" else 0

    class Knocks:
        def act(self, view):
            return KNOCK if KNOCK in view.legal_actions else view.legal_actions[0]

    class RollsDice:
        def act(self, view):
            return random.choice(view.legal_actions)

    agents = RollsDice(), ThrowsTheOldest(), Knocks(), "expert", "random"
    assert [OpponentModel(load_agent(agent), 2, load_rules()).is_exact for agent in agents] == [
        False,
        False,
        True,
        True,
        True,
    ]


def test_a_view_without_its_whole_history_gives_uniform_beliefs():
    view = advise("AS 10S 5H", "9D", turns=3, taken="KH", discarded="4C").view
    beliefs = BeliefTracker(OpponentModel(load_agent("expert"), 2, view.rules), np.random.default_rng(0))
    beliefs.update(view)
    held = beliefs.card_probabilities(1)
    assert not beliefs.is_exact and len(set(beliefs.by_seat[1].weights)) == 1
    assert held[card("KH")] == pytest.approx(1) and not held[[*view.hand, *view.discard_pile]].any()
