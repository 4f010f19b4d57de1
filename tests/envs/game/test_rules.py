import pytest
from helpers import rule_sets
from hypothesis import given

from thirtyone.envs import PRESETS, InputError, load_rules


def test_presets():
    texas, scat = load_rules().model_dump(), load_rules("SCAT").model_dump()
    assert list(texas.values()) == [
        3,
        None,
        1,
        "loses",
        1,
        "first_turn",
        "at_once",
        False,
        "shuffle",
        None,
        100,
        False,
        0,
        "high",
        False,
        None,
        False,
        4,
        "all",
    ]
    changes = {"three_of_a_kind": 30, "knocker_penalty": 2, "knocker_tie": "safe", "knock_from": "second_lap"}
    assert scat == texas | changes | {"stock": "turn_over"}
    assert {name: load_rules(name).model_dump() for name in list(PRESETS)[2:]} == {
        "blitz": scat | {"lives": 4},
        "county": scat | {"county": True},
        "blind": scat | {"widow": True},
        "points": scat | {"target_points": 100},
        "wild": texas | {"jokers": 2},
        "high_low": texas | {"goal": "dealer_picks"},
    }


@given(rule_sets())
def test_a_spec_rebuilds_its_rules(rules):
    assert load_rules(rules.to_spec()) == rules


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("skat", "'skat'.*'scat'"),
        ({"preset": "blits"}, "'blits'.*'blitz'"),
        ({"livs": 3}, "livs.*'lives'"),
        ({"knocker_tie": "save"}, "knocker_tie.*'save'.*'safe'"),
        ({"lives": 21}, "lives.*20"),
        ({"lives": True}, "lives.*number"),
        ({"lives": 2.5}, "lives"),
        ({"max_laps": 0}, "max_laps"),
        ({"three_of_a_kind": 29}, "30 or 30.5"),
        ({"preset": "points", "county": True}, "county.*target_points"),
        ({"preset": "high_low", "target_points": 50}, "goal.*target_points"),
        ("absent.yaml", "cannot read absent.yaml"),
        (3, "must be a preset"),
    ],
)
def test_bad_rules_name_the_cause(spec, cause):
    with pytest.raises(InputError, match=cause):
        load_rules(spec)


def test_a_rules_file(tmp_path):
    file = tmp_path / "house.yaml"
    file.write_text("Preset: Scat\nLIVES: 5\ncounty: Yes\nmax-laps: ~\n", encoding="utf-16")
    assert load_rules(file) == load_rules({"preset": "county", "lives": 5, "max_laps": None})
    file.write_text("lives: 5\njoker: 1\n")
    with pytest.raises(InputError, match=r"house.yaml, line 2: joker.*'jokers'"):
        load_rules(str(file))
