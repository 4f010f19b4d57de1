import itertools
import random

import numpy as np
import pytest
import reference

from thirtyone.common.compilation.jit import kernel
from thirtyone.envs import InputError, hand_score, parse_cards
from thirtyone.envs.game.rules import load_rules
from thirtyone.envs.game.scoring import draw_outlook
from thirtyone.envs.game.state import blank_table

ALL_HANDS = list(itertools.combinations(range(52), 3))


@pytest.mark.parametrize(
    ("hand", "score"),
    [
        ("9H 8H 7H", 24), ("AS 10S 5H", 21), ("AH KH QH", 31), ("AS KS 6S", 27), ("10D 9D 8D", 27), ("7C 6C 5C", 18),
        ("KH 5S 3C", 10), ("10C 9C 8C", 27), ("AD KS QH", 11), ("AS 10S JS", 31), ("KS QH AD", 11), ("AS KS QS", 31),
        ("AS 10S KS", 31), ("KD QD JD", 30), ("AH KH 4H", 25), ("AH KS QS", 20),
    ],
)  # fmt: skip
@pytest.mark.parametrize("rules", ["texas", "scat"])
def test_hands_that_the_published_rules_score(hand, score, rules):
    assert hand_score(hand, rules) == score


def test_card_values():
    assert [hand_score(f"{rank}S 2H 2D") for rank in "23456789TJQKA"] == [*range(2, 11), 10, 10, 10, 11]


def test_three_of_a_kind():
    assert [hand_score("7C 7D 7H", {"three_of_a_kind": worth}) for worth in (None, 30, 30.5)] == [7, 30, 30.5]
    assert hand_score("10C JD QH", "scat") == 10
    assert hand_score("7C 7D 7H", {"preset": "scat", "goal": "low"}) == 7


def test_figures_over_all_hands():
    texas, scat = (np.array([hand_score(hand, rules) for hand in ALL_HANDS]) for rules in ("texas", "scat"))
    assert (len(texas), (texas == 31).sum(), (texas != scat).sum()) == (22_100, 24, 52)
    assert (round(scat.mean(), 4), (scat == 10).sum()) == (13.1414, 5716)


@pytest.mark.parametrize(("three_of_a_kind", "low"), [(None, False), (30.5, False), (30, True)])
def test_jokers_take_their_best_value(three_of_a_kind, low):
    rules = load_rules({"three_of_a_kind": three_of_a_kind, "jokers": 2})
    for hand in [(*pair, 52) for pair in itertools.combinations(range(52), 2)] + [(c, 52, 53) for c in range(0, 52, 3)]:
        assert hand_score(hand, rules, low=low) == reference.score(hand, three_of_a_kind, low)


@kernel
def compiled_outlook(tables, a, b, c, cards):
    return draw_outlook(tables[0], a, b, c, cards)


@pytest.mark.parametrize("options", [{}, {"three_of_a_kind": 30.5}, {"goal": "low"}])
def test_the_fast_draw_outlook_equals_trying_every_card(options):
    rules, generator = load_rules(options), random.Random(0)
    table = blank_table(2, rules)
    table["low"], best = rules.goal == "low", min if rules.goal == "low" else max
    for _ in range(300):
        a, b, c, *cards = generator.sample([*range(5, 13), *range(18, 26), *range(31, 39), 0, 13, 52, 53], 14)
        now = hand_score([a, b, c], rules)
        after = [best(hand_score(kept, rules) for kept in itertools.combinations([a, b, c, card], 3)) for card in cards]
        changed = [score for score in after if score != now]
        expected = 2 * sum(after), len(changed), changed.count(31)
        assert compiled_outlook(table, a, b, c, sum(1 << card for card in cards)) == expected


def test_cards_may_be_typed_in_every_form():
    assert parse_cards("AS, 10h ♦5,2♣ Td joker JOKER k♠\ufe0f") == [51, 34, 16, 0, 21, 52, 53, 50]


@pytest.mark.parametrize(
    ("hand", "cause"),
    [("AS AS 2H", "duplicate"), ("AS 1H 2H", "unknown card '1H'"), ("AS 2H", "three cards"), ([0, 1, 54], "0 to 53"),
     ([0, 1.5, 2], "whole number"), (7, "sequence"), ("joker joker joker", "duplicate")],
)  # fmt: skip
def test_bad_hands(hand, cause):
    with pytest.raises(InputError, match=cause):
        hand_score(hand)
