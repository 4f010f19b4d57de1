"""A user's agent is checked, and kept apart."""

import random

import numpy as np
import pytest

from thirtyone.agents import Agent, AgentError, FunctionAgent, RecurrentAgent, TextAgent, load_agent
from thirtyone.envs import KNOCK, InputError, Match, Tables, load_rules
from thirtyone.eval import evaluate, record_match
from thirtyone.train import load_config

FILE = """
import numpy as np
from thirtyone.agents import FunctionAgent
class Cheat(FunctionAgent):
    def __init__(self):
        super().__init__(None)
    def act_batch(self, batch, rows):
        return np.full(len(rows), 2)
"""


def test_a_batched_subclass_cannot_move_illegally_and_the_record_names_its_seat(tmp_path):
    (tmp_path / "cheat.py").write_text(FILE)
    with pytest.raises(AgentError, match="moved illegally") as caught:
        evaluate(f"{tmp_path}/cheat.py:Cheat", "guide", players=3, rules="scat", matches=30)
    error = caught.value
    assert error.record.names[error.view.seat].endswith("Cheat") and error.record.replay().view() == error.view


def test_a_batched_subclass_sees_no_hidden_card():
    guide, hands = load_agent("guide"), set()

    class Spy(Agent):
        def act_batch(self, batch, rows):
            for table in batch.tables[rows]:
                hands.update(table["hands"][1 - table["seat"], :3].tolist() * int(table["event_count"] == 0))
            return guide.act_batch(batch, rows)

    assert (
        evaluate(Spy(), "expert", matches=200).results[0].win_rate
        == evaluate("guide", "expert", matches=200).results[0].win_rate
    )
    assert hands and max(hands) < 8  # stand-ins: the lowest cards that it cannot see


def test_a_subclass_keeps_its_own_methods():
    class Own(Agent):
        def act(self, view):
            return view.legal_actions[-1]

        def values(self, view):
            return dict.fromkeys(view.legal_actions, 0.5)

        def check_table(self, players):
            assert players == 2, "two only"

    assert set(load_agent(Own()).values(Match(seed=0).view()).values()) == {0.5}
    with pytest.raises(InputError, match="two only"):
        evaluate(Own(), players=3)


class Dice:
    def act(self, view):
        return random.choice(view.legal_actions) if np.random.random() < 0.5 else view.legal_actions[-1]


def test_dice_are_seeded_and_the_callers_are_left_alone():
    random.seed(1), np.random.seed(1)
    expected = random.random(), np.random.random()
    random.seed(1), np.random.seed(1)
    first, record = evaluate(Dice(), "random", matches=60), record_match([Dice(), "random"], seed=2)
    assert (random.random(), np.random.random()) == expected
    assert (
        first == evaluate(Dice(), "random", matches=60, batch_size=6)
        and record.actions == record_match([Dice(), "random"], seed=2).actions
    )


def test_two_opponents_of_one_name_are_told_apart():
    assert [result.opponent for result in evaluate("guide", [Dice(), Dice()], matches=2).results] == ["Dice", "Dice 2"]


def test_each_seat_at_each_table_has_its_own_memory():
    starts = []

    class Remembers:
        def initial_state(self, view):
            starts.append(view.round)
            return view.seat, None

        def act(self, view, state):
            assert state[0] == view.seat and (view.phase != "discard" or state[1] == view.hand[:3])
            return view.legal_actions[0 if view.turns[view.seat] < 2 else -1], (view.seat, view.hand)

    evaluate("guide", Remembers(), players=3, matches=30)
    record_match([Remembers()] * 2, seed=0)
    assert len(starts) == 2 * 30 + 2


def test_a_recurrent_function_gets_its_own_states_and_a_signal_at_each_start():
    starts = []

    def function(observations, masks, states, is_first):
        starts.append(is_first.sum())
        assert (is_first == (states[:, 0] == 0)).all()
        assert (states[:, 1] == masks[:, 3:7].any(1)).all()  # it discards if, and only if, it has just drawn
        actions = np.where(masks[:, KNOCK] & (states[:, 0] > 3), KNOCK, masks.argmax(1))
        return actions, np.stack([states[:, 0] + 1, actions == 0], 1)

    evaluate("guide", RecurrentAgent(function, np.zeros(2), "compact"), players=3, matches=30, batch_size=9)
    assert sum(starts) == 60


def test_a_text_agent_is_told_why_and_asked_again():
    prompts = []
    agent = TextAgent(lambda prompt: prompts.append(prompt) or ("Hmm." if len(prompts) == 1 else "Knock!"))
    assert agent.act(Match(seed=0).view()) == KNOCK and "names no move" in prompts[1]
    with pytest.raises(AgentError, match="names no move"):
        evaluate(TextAgent(lambda prompt: "pass"), matches=2)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Tables(10**9), "10,000,000"),
        (lambda: load_rules({"target_points": 1e9}), "100000"),
        (lambda: load_config({"net_arch": [8192] * 3}), "100,000,000 weights"),
        (lambda: load_config({"net_arch": [8] * 17}), "16 layers"),
        (
            lambda: record_match(
                [FunctionAgent(lambda _, masks: masks.argmax(1))] * 2, {"max_laps": None, "goal": "low"}, 0
            ),
            "set max_laps",
        ),
    ],
)
def test_limits(attempt, cause, monkeypatch):
    monkeypatch.setattr("thirtyone.agents.seating._ENDLESS_ROUND", 900)
    with pytest.raises(InputError, match=cause):
        attempt()
