"""Each rule on a stacked deck. In `stacked`, seat 0 holds the first hand and starts."""

import pytest
from helpers import card, discard, idle, knock_out_round, stack, stacked

from thirtyone.envs import CALL_LOW, DRAW, KEEP, KNOCK, SWAP, TAKE, Match

GOOD, FAIR, POOR, POOR_TOO = "AS KS 6S", "7C 6C 5C", "KH 5S 3C", "QD 4S 2H"
PERFECT, PERFECT_TOO = "AH QH JH", "AD KD JD"


def test_the_deal():
    match = Match(3, {"widow": True}, dealer=1, decks=[range(52)])
    assert match.hands == ((1, 4, 7), (2, 5, 8), (0, 3, 6))
    assert (match.to_act, match.view().discard_pile, match.view().stock_size) == (2, (12,), 39)
    match.play(SWAP)
    assert (match.view().hand, match.view().given_up) == ((9, 10, 11), (0, 3, 6))


@pytest.mark.parametrize(
    ("rules", "hands", "lost"),
    [
        ("scat", [GOOD, FAIR, POOR], (0, 0, 1)),
        ("scat", [POOR, FAIR, GOOD], (2, 0, 0)),
        ("scat", [GOOD, POOR, POOR_TOO], (0, 1, 1)),
        ("scat", [POOR, POOR_TOO, GOOD], (0, 1, 0)),
        ("texas", [GOOD, "10D 9D 8D", FAIR, POOR], (0, 0, 0, 1)),
        ("texas", [POOR, FAIR, GOOD], (1, 0, 0)),
        ("texas", [POOR, POOR_TOO, GOOD], (1, 1, 0)),
        ({"preset": "scat", "goal": "low"}, [GOOD, "2C 2D 2H", FAIR], (2, 0, 0)),
        ({"goal": "low"}, [POOR, PERFECT], (0, 1)),
    ],
)
def test_the_scoring_table(rules, hands, lost):
    assert knock_out_round(stacked(hands, rules=rules)).lives_lost == lost


def test_31_after_a_knock_costs_the_knocker_one_life_and_counts_only_after_the_discard():
    match = stacked([POOR, "AH QH 2C", FAIR], "JH", {"knocker_penalty": 2})
    match.play(KNOCK)
    assert KNOCK not in match.legal_actions
    match.play(TAKE)
    assert not match.results and discard("JH") not in match.legal_actions
    match.play(discard("2C"))
    assert (match.results[0].reason, match.results[0].lives_lost) == ("thirty_one", (1, 0, 1))


def test_two_dealt_31s_are_both_safe():
    assert stacked([POOR, PERFECT, PERFECT_TOO]).results[0].lives_lost == (1, 0, 0)


def test_a_dealt_31_can_wait_for_its_turn():
    match = stacked([POOR, PERFECT, PERFECT_TOO], rules={"dealt_31": "on_turn"})
    assert not match.results
    idle(match)
    assert match.results[0].lives_lost == (1, 0, 0)


def test_a_round_that_would_put_everyone_out_is_void():
    match = stacked([POOR, POOR_TOO], rules={"lives": 1})
    result = knock_out_round(match)
    assert (result.void, result.lives, match.view().dealer) == (True, (1, 1), 0)


def test_the_county():
    match = stacked([GOOD, POOR], rules={"lives": 1, "county": True})
    knock_out_round(match)
    assert (match.view().lives, match.view().in_game) == ((1, 0), (True, True))
    match = stacked([POOR, GOOD], rules={"preset": "county", "lives": 1})
    assert (knock_out_round(match).lives_lost, match.winner) == ((2, 0), 1)


@pytest.mark.parametrize(("rule", "first"), [("first_turn", 0), ("second_turn", 1), ("second_lap", 3)])
def test_the_first_turn_on_which_a_knock_is_legal(rule, first):
    match = stacked([GOOD, FAIR, POOR], rules={"knock_from": rule})
    for turn in range(5):
        assert (KNOCK in match.legal_actions) == (turn >= first)
        idle(match)


def test_a_turned_over_stock_gives_the_oldest_discard_first():
    match = stacked([GOOD, FAIR], "9H", "scat")
    for _ in range(45):
        idle(match)
    view = match.view()
    assert (view.stock_size, len(view.discard_pile), view.known_stock[0]) == (45, 1, card("9H"))
    match.play(DRAW)
    assert match.view(0).known_hands[1] == (card("9H"),)


@pytest.mark.parametrize(
    ("rules", "turns", "reason"),
    [({"max_laps": 3}, 6, "stalled"), ({"max_stock_cycles": 2}, 90, "stock_limit")],
)
def test_limits_show_hands_with_no_knocker(rules, turns, reason):
    match = stacked([POOR, GOOD], rules=rules | {"knocker_penalty": 2})
    for _ in range(turns):
        assert not match.results
        idle(match)
    assert (match.results[0].reason, match.results[0].lives_lost) == (reason, (1, 0))


def test_a_31_in_the_widow_ends_the_round_only_if_taken():
    for action, rounds in ((KEEP, 0), (SWAP, 1)):
        match = stacked([POOR, FAIR], PERFECT, "blind")
        match.play(action)
        assert len(match.results) == rounds


def test_the_dealer_calls_before_the_deal():
    match = stacked([PERFECT, POOR], rules="high_low")
    assert (match.to_act, match.view().hand) == (1, ())
    match.play(CALL_LOW)
    assert (match.to_act, match.results, match.view().low) == (0, [], True)


def test_a_tie_at_the_top_of_the_points_plays_on():
    decks = [stack([POOR, POOR_TOO]), stack(["8C 8D 8H", FAIR])]
    match = Match(2, {"target_points": 10, "three_of_a_kind": 30.5}, dealer=1, decks=decks)
    knock_out_round(match)
    assert not match.is_over
    assert (knock_out_round(match).points, match.winner) == ((28, 40.5), 1)


def test_deals_do_not_depend_on_play():
    short, long = Match(seed=5), Match(seed=5)
    for _ in range(50):
        idle(long)
    knock_out_round(short), knock_out_round(long)
    assert (short.hands, short.view().discard_pile) == (long.hands, long.view().discard_pile)


def test_shuffles_and_first_dealers_are_even():
    matches = [Match(4, {"goal": "low"}, seed=seed) for seed in range(5200)]
    tops = [match.view().discard_pile[0] for match in matches]
    assert sum((tops.count(card) - 100) ** 2 / 100 for card in range(52)) < 90  # chi-squared, 51 degrees
    assert all(1200 < sum(match.view().dealer == seat for match in matches) < 1400 for seat in range(4))


@pytest.mark.parametrize(("lives", "lost"), [(3, (2, 1, 0)), (1, (1, 1, 0))])
def test_a_tied_knocker_pays_double_by_a_house_rule(lives, lost):
    match = stacked(["KS 9S 2H", "KH 9H 2C", "AD KD 2S"], rules={"knocker_tie": "double", "lives": lives})
    assert knock_out_round(match).lives_lost == lost


@pytest.mark.parametrize(("owed", "lost"), [(1, (1, 0, 1)), (2, (2, 0, 1))])
def test_what_a_knocker_pays_for_a_31(owed, lost):
    match = stacked(["KS QS 9S", "AH KH 2C", "2D 3D 4S"], "QH", rules={"knocker_on_31": owed})
    for action in (KNOCK, TAKE, discard("2C")):
        match.play(action)
    assert match.results[0].lives_lost == lost
