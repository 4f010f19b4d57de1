"""The engine and the plain statement of the rules, step by step."""

import random

from helpers import rule_sets, wander
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import Reference

from thirtyone.envs import PRESETS, Match, load_rules

ROUNDS = 25


def loaded_deck(generator, rules):
    """Often with the high cards, or those of two suits, on top, which makes ties and 31s common."""
    favoured = generator.choice([[], [c for c in range(54) if c % 13 >= 8 or c > 51], [*range(8, 13), *range(21, 26)]])
    deck = generator.sample(rules.deck, rules.deck_size)
    return sorted(deck, key=lambda card: card not in favoured)


def compare(players, rules, seed, knock_chance):
    generator = random.Random(seed)
    decks, dealer = [loaded_deck(generator, rules) for _ in range(2 * ROUNDS)], generator.randrange(players)
    match = Match(players, rules, seed=seed, dealer=dealer, decks=decks)

    def reshuffle(cards):
        table = match.tables[0]
        if len(match.results) > len(plain.results):
            return cards  # the round ends with this turn
        stock = table["stock"][: table["stock_size"]].tolist()[::-1]
        assert sorted(stock) == sorted(cards)
        return stock

    plain = Reference(players, rules, dealer, decks.__getitem__, reshuffle)
    for _ in range(400):
        view = match.view()
        assert [(r.reason, list(r.scores), list(r.lives_lost)) for r in match.results] == plain.results
        assert (list(view.lives), list(view.in_game), list(view.points)) == (
            plain.tokens,
            plain.in_game,
            plain.points,
        )
        assert (match.winner, list(view.legal_actions)) == (plain.winner, plain.legal())
        if match.is_over or plain.round >= ROUNDS:
            break
        assert (view.seat, view.dealer, view.round, view.phase) == (
            plain.seat,
            plain.dealer,
            plain.round,
            plain.phase,
        )
        assert (list(map(list, match.hands)), list(view.discard_pile)) == (plain.hands, plain.pile)
        assert (view.stock_size, view.knocker, list(view.events)) == (
            len(plain.stock),
            plain.knocker,
            plain.events,
        )
        action = wander(view.legal_actions, generator, knock_chance)
        match.play(action)
        plain.play(action)
    return plain.paths


@settings(max_examples=250)
@given(st.integers(2, 9), rule_sets(), st.integers(0, 2**32), st.sampled_from([0, 0.05, 0.5]))
def test_random_rule_sets(players, rules, seed, knock_chance):
    compare(players, rules, seed, knock_chance)


def test_every_preset_and_every_rare_path():
    extras = {"lives": 1, "dealt_31": "on_turn"}, {"max_stock_cycles": 1}, {"max_laps": 1, "target_points": 5}
    paths = set()
    for rules in map(load_rules, (*PRESETS, *extras)):
        for seed, (players, knock_chance) in enumerate([(2, 0.9)] * 12 + [(4, 0.5), (9, 0.5), (9, 0)]):
            paths |= compare(players, rules, seed, knock_chance)
    assert paths >= {
        "knocker alone", "knocker tied, safe", "knocker tied, loses", "several out", "void", "several 31s",
        "31 after a knock", "31 shown on turn", "shuffle at 9 seats", "turn_over at 9 seats", "stalled", "stock_limit",
        "tie on points", "won on points",
    }  # fmt: skip
