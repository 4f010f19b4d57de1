import itertools
from fractions import Fraction

import pytest
import reference
from helpers import positions, stacked

from thirtyone.agents import SearchAgent, load_agent
from thirtyone.envs import DISCARD, DRAW, KNOCK, PRESETS, TAKE, InputError
from thirtyone.eval import evaluate

KNOCK_AT = {
    (False, False): [20, 20, 21, 21, 23, 25, 27],
    (False, True): [19, 22, 22, 22, 23, 25, 27],
    (True, False): [18, 22, 23, 24, 25, 26, 27],
    (True, True): [18, 22, 23, 23, 25, 26, 27],
}


def plain_move(name, view):
    """The two yardsticks as their descriptions read."""

    def score(cards):
        return reference.score(cards, view.rules.three_of_a_kind)

    def best(cards):
        return max(map(score, itertools.combinations(cards, 3)))

    hand, scat = view.hand, view.rules.knocker_penalty == 2
    if len(hand) == 4:
        cards = [action - DISCARD for action in view.legal_actions]
        return DISCARD + min(cards, key=lambda c: (-score([k for k in hand if k != c]), reference.value(c), c))
    now, with_top, may_knock = score(hand), best([*hand, view.discard_pile[-1]]), KNOCK in view.legal_actions
    if with_top == 31:
        return TAKE
    if name == "guide":
        lives = view.lives[view.seat]
        return (
            KNOCK
            if may_knock and now >= (25 if lives >= 3 else 26 if lives == 2 else 27)
            else TAKE
            if with_top > now
            else DRAW
        )
    turns = sum(event.seat == view.seat and event.action <= KNOCK for event in view.events)
    if (
        may_knock
        and now >= KNOCK_AT[scat, sum(view.in_game) > 2][min(turns, 6)]
        and with_top - now < (2 if scat else 3)
    ):
        return KNOCK
    held = set()
    for event in view.events:
        held = held | {event.card} if event.action == TAKE else held - {event.card}
    unseen = set(range(52)) - {*hand, *view.discard_pile, *held}
    mean = Fraction(sum(best([*hand, card]) for card in unseen)) / len(unseen)
    return TAKE if with_top > now and with_top >= mean + (Fraction(3, 2) if scat else 2) else DRAW


@pytest.mark.parametrize("name", ["guide", "expert"])
@pytest.mark.parametrize("rules", ["texas", "scat"])
def test_the_yardsticks_play_exactly_as_described(name, rules):
    agent, seen = load_agent(name), set()
    for seed, players in enumerate([2, 2, 2, 2, 3, 4, 9]):
        for match in positions(players, rules, seed, 0.04):
            action = agent.act(match.view())
            assert action == plain_move(name, match.view())
            seen.add(min(action, DISCARD))
    assert seen == {DRAW, TAKE, KNOCK, DISCARD}


@pytest.mark.parametrize("rules", [*PRESETS, {"goal": "low", "jokers": 2, "widow": True}])
def test_both_beat_random_and_seldom_stall_under_any_rules(rules):
    for name in ("guide", "expert"):
        (result,) = evaluate(name, "random", players=3, rules=rules, matches=600).results
        assert result.ci95[0] > 1 / 3 and result.stalled_rate < 0.01


def test_expert_beats_guide_by_the_known_margin():
    two, four = evaluate("expert", "guide", players=[2, 4]).results
    assert (two.win_rate, four.win_rate) == pytest.approx((0.60, 0.325), abs=0.01)


def test_random_is_uniform_and_seeded():
    view = stacked(["2C 3C 4C", "AS KS 2D"]).view()
    first, second = ([agent.act(view) for _ in range(900)] for agent in (load_agent("random"), load_agent("random")))
    assert first == second and all(250 < first.count(action) < 350 for action in range(3))


@pytest.mark.slow
def test_search_beats_expert_even_on_a_small_budget():
    assert evaluate("search:60", "expert", rules="scat", matches=500).results[0].ci95[0] > 0.5


def test_search_believes_a_knock():
    match = stacked(["AS KS 9S", "9C 8C 2D"], "3H", {"lives": 1})
    before = max(SearchAgent().values(stacked(["9C 8C 2D", "AS KS 9S"], "3H", {"lives": 1}).view()).values())
    match.play(KNOCK)
    assert max(SearchAgent().values(match.view()).values()) < 0.3 < 0.5 < before


@pytest.mark.parametrize("spec", ["random", "guide", "expert", "search", "champion"])
def test_an_agent_refuses_a_view_in_which_it_is_not_to_act(spec):
    with pytest.raises(InputError, match="not to act"):
        load_agent(spec).act(stacked(["2C 3C 4C", "AS KS 2D"]).view(1))
