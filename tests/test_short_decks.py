"""A short deck and `may_stand`, in each part that takes rules."""

import json

import gymnasium
import pytest
from helpers import TINY, TINY_DQN, TINY_LOOKAHEAD, TINY_PLAYOUT, card, positions

from thirtyone.envs import PRESETS, SMALL_PRESETS, InputError, Match, load_rules
from thirtyone.envs.game.actions import KNOCK, action_name
from thirtyone.eval import GameRecord, evaluate, exploit_by_search, record_match
from thirtyone.play import advise, review
from thirtyone.train import train

STANDING = {"preset": "medium", "may_stand": True, "lives": 2}
pytestmark = pytest.mark.filterwarnings("ignore:.*was not trained for")


def test_the_presets_load_by_name_but_are_listed_apart():
    assert [load_rules(name).deck_size for name in SMALL_PRESETS] == [10, 9, 12]
    assert not set(SMALL_PRESETS) & set(PRESETS)


@pytest.mark.parametrize("ranks", ["9 K A", "a, k, 9", [9, "K", "A"], ["A", "9", "k"]])
def test_ranks_as_people_type_them(ranks):
    assert load_rules({"preset": "small", "ranks": ranks}) == load_rules("small")


@pytest.mark.parametrize("ranks", ["9 K Z", "", [], "A A K", [1, 2], "K A"])
def test_ranks_that_make_no_deck_are_refused(ranks):
    with pytest.raises(InputError, match=r"ranks|stock"):
        load_rules({"preset": "small", "ranks": ranks})


def test_a_table_that_the_deck_cannot_seat_is_refused():
    for start in (Match, lambda players, rules: evaluate("guide", players=players, rules=rules)):
        with pytest.raises(InputError, match="stock"):
            start(3, "small")


def test_only_the_decks_cards_are_dealt_and_they_keep_their_ids():
    deck = {card(rank + suit) for rank in "9KA" for suit in "CDH"}
    seen = {each for seed in range(20) for match in positions(2, "small", seed) for each in match.view().hand}
    assert seen == deck


def test_standing_keeps_the_hand_and_the_knocker():
    match = Match(2, STANDING, seed=0)
    knocker, hands = match.to_act, match.hands
    match.play(KNOCK)
    assert action_name(KNOCK, match.view()) == "stand"
    match.play(KNOCK)
    assert match.results[0].knocker == knocker and match.results[0].hands == hands


@pytest.mark.parametrize("agent", ["guide", "expert", "search:20", "champion-2", "dqn", "level:2"])
def test_every_agent_plays_and_its_record_reads_back(agent, tmp_path):
    assert evaluate(agent, "random", rules=STANDING, matches=300).results[0].win_rate > 0.5
    (record := record_match([agent, "random"], rules=STANDING, seed=3)).save(tmp_path / "match.json")
    assert GameRecord.load(tmp_path / "match.json").replay().actions == record.replay().actions


@pytest.mark.parametrize("config", [TINY, TINY_DQN, TINY_PLAYOUT, TINY_LOOKAHEAD], ids=range(4))
def test_every_algorithm_trains(config, tmp_path):
    assert train(config | {"rules": [STANDING, "small"]}, tmp_path / "run").steps == 2048


def test_the_vector_environment():
    tables = gymnasium.make_vec("thirtyone/ThirtyOne-v1", 64, opponents="expert", rules="small")
    _, info = tables.reset(seed=0)
    for _ in range(3):
        *_, info = tables.step(info["action_mask"].argmax(axis=1))
    assert info["action_mask"].any(axis=1).all()


def test_luck_and_the_search_agree_with_counted_wins():
    (result,) = evaluate("expert", "guide", rules=STANDING, matches=600, remove_luck=True).results
    truth = evaluate("expert", "guide", rules=STANDING, matches=100_000).results[0].win_rate
    assert result.ci95[0] - 0.01 < truth < result.ci95[1] + 0.01
    assert exploit_by_search("guide", rules="small", matches=40).results[0].win_rate > 0.5


def test_advice_and_reviews_know_the_deck():
    with pytest.raises(InputError, match="2S"):
        advise("2S KC AC", top="9C", rules="small")
    assert review(record_match(["guide", "random"], rules=STANDING, seed=1)).grids()


def test_the_commands(cli, tmp_path):
    (tmp_path / "rules.yaml").write_text(json.dumps(STANDING))
    words = "--hand", "AC KC 7C", "--top", "7D", "--rules", "rules.yaml", "--knocked", 1
    assert "stand" in cli("advise", *words).out.lower()
    assert cli("chart", "--rules", "small", "--out", "chart.png").status == 0
