import random

import numpy as np
import pytest
from helpers import idle, stacked, wander

from thirtyone.agents import load_agent
from thirtyone.envs import (
    DISCARD,
    KNOCK,
    Encoding,
    Field,
    InputError,
    Layout,
    Match,
    Tables,
    env,
    load_encoding,
    load_rules,
    register_encoding,
)
from thirtyone.train import train


@pytest.mark.parametrize("rules", ["texas", "blind", "wild", "high_low"])
def test_renaming_suits_leaves_compact_unchanged(rules):
    compact, generator, compared, size = (
        load_encoding("compact"),
        random.Random(0),
        0,
        load_rules(rules).deck_size,
    )
    for _ in range(60):
        suits, deck = generator.sample(range(4), 4), generator.sample(range(size), size)
        renamed = [13 * suits[card // 13] + card % 13 for card in range(52)] + [52, 53]
        games = [Match(3, rules, seed=0, dealer=0, decks=[cards]) for cards in (deck, [renamed[c] for c in deck])]
        for _ in range(30):
            if games[0].results:
                break
            view = games[0].view()
            public = (view.hand, view.discard_pile)
            marks = {
                tuple(frozenset(c % 13 for c in cards if c // 13 == suit) for cards in public) for suit in range(4)
            }
            if len(marks) == 4:  # no two suits are tied
                compared += 1
                assert np.array_equal(compact.encode(view), compact.encode(games[1].view()))
            action = wander(view.legal_actions, generator, 0.05)
            games[0].play(action)
            games[1].play(DISCARD + renamed[action - DISCARD] if view.phase == "discard" else action)
    assert compared > 500


def test_compact_names_slots_and_has_one_size():
    compact, match = load_encoding("compact"), stacked(["5H AS 10S", "2C 3C 4C"], "6S 9D")
    fields = compact.layout(2).split(compact.encode(match.view()))
    assert (fields["score"] * 31, fields["top_score"] * 31) == pytest.approx((21, 27))
    match.play(0)
    assert compact.action_ids(match.view()) == [0, 1, 2, 3 + 51, 3 + 47, 3 + 20, 3 + 29, 57, 58, 59, 60]
    assert len({compact.layout(players).size for players in range(2, 10)}) == 1


def test_history_keeps_the_latest_events_in_order():
    history, match = load_encoding("history"), stacked(["5H AS 10S", "2C 3C 4C"])
    layout = history.layout(2)
    for turns in (1, 40):
        for _ in range(turns):
            idle(match)
        view = match.view()
        events = layout.fields[-1].parts.split(layout.split(history.encode(view))["events"])
        latest = view.events[-64:]
        assert events["present"][:, 0].tolist() == [1] * len(latest) + [0] * (64 - len(latest))
        for row, event in enumerate(latest):
            assert (events["seat"][row].argmax(), events["kind"][row].argmax()) == (
                event.seat != view.seat,
                min(event.action, 3),
            )
            assert event.card in (None, 13 * events["suit"][row].argmax() + events["rank"][row].argmax())


class Tiny(Encoding):
    name = "tiny"
    actions = 7

    def layout(self, players):
        return Layout(Field("cards", 1), Field("events", 1))

    def encode(self, view):
        return [len(view.hand), len(view.events)]

    def action_ids(self, view):
        return [0, 1, 2, *(DISCARD + card for card in view.hand), -1][:7]


@pytest.mark.slow
def test_an_encoding_of_ones_own_works_everywhere(tmp_path):
    from helpers import TINY

    register_encoding(Tiny)
    game, tables = env(encoding="tiny"), Tables(3, encoding="tiny", seed=0)
    game.reset(seed=0)
    game.step(0)
    tables.step([0, 0, KNOCK])
    assert game.last()[0]["action_mask"].tolist() == [0, 0, 0, 1, 1, 1, 1]
    assert tables.observe()[0].tolist() == [[4, 1], [4, 1], [3, 1]]
    run = train(TINY | {"encoding": "tiny", "total_steps": 256}, tmp_path / "run")
    assert load_agent(run.folder).act(game.match.view()) in game.match.legal_actions


def test_bad_encodings():
    with pytest.raises(InputError, match=r"'compat'.*'compact'"):
        env(encoding="compat")
    with pytest.raises(InputError, match="built-in"):
        register_encoding(type("Impostor", (Tiny,), {"name": "cards"}))
    with pytest.raises(InputError, match=r"shape \(1,\)"):
        Tables(1, encoding=type("Short", (Tiny,), {"name": "short", "encode": lambda *_: [1]})).observe()


def test_a_users_encoding_cannot_replace_a_built_in_one():
    class Impostor(type(load_encoding("compact"))):
        name = "odds"

    with pytest.raises(InputError, match="odds"):
        register_encoding(Impostor)
    assert load_agent("champion-2").encoding is load_encoding("odds")
