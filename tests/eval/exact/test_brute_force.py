"""The public tree against a best response that plays real matches and forgets nothing."""

import itertools
import random
from collections import defaultdict

import pytest

from thirtyone.agents import MixtureAgent, load_agent
from thirtyone.envs import Match, load_rules
from thirtyone.eval import exploitability

EIGHT = {"suits": 2, "ranks": "9 Q K A", "max_stock_cycles": 1, "max_laps": 2}
NINE = {"suits": 3, "ranks": "9 K A", "max_stock_cycles": 1, "max_laps": 1}


class Erratic:
    """Mixes up to two moves, differently in each information state."""

    samples = True

    def __init__(self, seed=0, moves=2, minds_seat=False):
        self.seed, self.moves, self.minds_seat = seed, moves, minds_seat

    def probabilities(self, view):
        actions = [event.action for event in view.events]
        state = self.seed, view.seat * self.minds_seat, *sorted(view.hand), *view.discard_pile, *actions
        generator = random.Random(hash(state))
        weights = {action: generator.random() for action in generator.choices(view.legal_actions, k=self.moves)}
        return {action: weight / sum(weights.values()) for action, weight in weights.items()}

    def act(self, view):
        return random.choices(*zip(*self.probabilities(view).items(), strict=True))[0]


def deals(rules):
    for first in itertools.combinations(rules.deck, 3):
        for second in itertools.combinations(rest := [card for card in rules.deck if card not in first], 3):
            for stock in itertools.permutations(card for card in rest if card not in second):
                yield [*itertools.chain(*zip(first, second, strict=True)), *stock]


def after(match, action):
    (copy := match.copy()).play(action)
    return copy


def best_value(seat, worlds):
    """`worlds` are the matches that share the seat's past decisions, each with its opponent and its probability."""
    total, by_view = 0.0, defaultdict(list)
    while worlds:
        match, opponent, weight = worlds.pop()
        if match.results:
            lost = match.results[0].lives_lost
            total += weight * (lost[1 - seat] - lost[seat])
        elif (view := match.view()).seat == seat:
            by_view[view.hand, view.discard_pile, view.events].append((match, opponent, weight))
        else:
            shares = opponent.probabilities(view).items()
            worlds += [(after(match, action), opponent, weight * share) for action, share in shares if share]
    for alike in by_view.values():
        actions = alike[0][0].legal_actions
        total += max(best_value(seat, [(after(match, action), *rest) for match, *rest in alike]) for action in actions)
    return total


def brute_force(members, rules, dealers):
    """Return the best response's payoff when it plays first and second. `members` are agents with their weights."""
    decks, payoffs = list(deals(rules)), [0.0, 0.0]
    for dealer, place in itertools.product(dealers, range(2)):
        matches = [Match(2, rules, seed=0, dealer=dealer, decks=[deck]) for deck in decks]
        worlds = [(match, agent, weight / len(decks)) for match in matches for agent, weight in members]
        payoffs[place] += best_value((dealer + 1 + place) % 2, worlds) / len(dealers)
    return payoffs


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"preset": "texas", "lives": 1, **EIGHT}, marks=pytest.mark.slow),
        pytest.param({"preset": "scat", **EIGHT, "may_stand": True, "dealt_31": "on_turn"}, marks=pytest.mark.slow),
        {"preset": "county", **EIGHT, "max_laps": 1, "lives": 1, "knocker_tie": "double", "discard_taken_card": True},
        pytest.param(
            {"preset": "high_low", **EIGHT, "max_laps": 1, "discard_taken_card": False}, marks=pytest.mark.slow
        ),
        {"preset": "scat", **EIGHT, "ranks": "Q K A", "jokers": 2, "knock_from": "second_turn"},
    ],
    ids=lambda options: options["preset"],
)
def test_a_mixed_policy(options):
    rules = load_rules(options)
    expected = brute_force([(Erratic(), 1)], rules, [1])
    assert exploitability(Erratic(), rules).by_seat == pytest.approx(expected, abs=1e-6)


def test_a_policy_that_minds_its_seat():
    rules, agent = load_rules({"preset": "scat", **EIGHT, "max_laps": 1}), Erratic(moves=1, minds_seat=True)
    assert exploitability(agent, rules).by_seat == pytest.approx(brute_force([(agent, 1)], rules, [0, 1]), abs=1e-6)


@pytest.mark.slow
def test_two_draws_in_a_round():
    rules = load_rules({"preset": "scat", **NINE})
    assert exploitability("guide", rules).by_seat == pytest.approx(brute_force([(load_agent("guide"), 1)], rules, [1]))


@pytest.mark.slow
def test_a_mixture_is_given_away_by_its_earlier_moves():
    rules, members = load_rules({"preset": "scat", **EIGHT}), [Erratic(1, moves=1), Erratic(2, moves=1)]
    expected = brute_force(list(zip(members, (0.25, 0.75), strict=True)), rules, [1])
    assert exploitability(MixtureAgent(members, [1, 3]), rules).by_seat == pytest.approx(expected, abs=1e-6)
