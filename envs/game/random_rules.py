"""Random legal combinations of the rules, to train on and to test with."""

from typing import Any

import numpy as np

from .rules import Rules, load_rules

# The values of each option. One that is listed twice is drawn twice as often.
# A seeded config draws from exactly these, so a new option must not be added here.
RANDOM_OPTIONS: dict[str, list[Any]] = {
    "lives": [1, 2, 3, 3, 4, 5, 8],
    "three_of_a_kind": [None, 30, 30.5],
    "knocker_penalty": [1, 2],
    "knocker_tie": ["loses", "safe", "double"],
    "knocker_on_31": [1, 2],
    "knock_from": ["first_turn", "second_turn", "second_lap"],
    "dealt_31": ["at_once", "on_turn"],
    "county": [False, True],
    "stock": ["shuffle", "turn_over"],
    "max_stock_cycles": [None, None, 1, 3],
    "max_laps": [100, 100, 100, 100, 1, 2, 3, 6],
    "discard_taken_card": [False, True],
    "jokers": [0, 1, 2],
    "goal": ["high", "high", "low", "low", "dealer_picks"],
    "widow": [False, True],
    "target_points": [None] * 15 + [30, 100, 200],
}


def random_rules(random: np.random.Generator) -> Rules:
    """Draw a legal rule set."""
    options = {key: values[random.integers(len(values))] for key, values in RANDOM_OPTIONS.items()}
    return load_rules(options | ({"county": False, "goal": "high"} if options["target_points"] else {}))
