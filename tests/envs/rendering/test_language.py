import pytest
from helpers import discard, positions, stacked

from thirtyone.agents import TextAgent
from thirtyone.envs import (
    DRAW,
    KNOCK,
    PRESETS,
    TAKE,
    IllegalActionError,
    Match,
    Rules,
    action_name,
    describe,
    load_rules,
    parse_move,
)
from thirtyone.envs.rendering.rule_text import rules_in_words
from thirtyone.eval import evaluate


@pytest.mark.parametrize("rules", PRESETS)
def test_a_description_is_the_views_alone_and_its_moves_parse(rules):
    for match in positions(3, rules, 0, limit=40):
        text = describe(view := match.view())
        assert text == describe(Match.sample(view, 0).view()) and len(text) < 2500
        moves = text.rpartition("Legal moves: ")[2].split(",")
        assert [parse_move(move, view) for move in moves] == list(view.legal_actions), list(
            map(action_name, view.legal_actions)
        )


@pytest.mark.parametrize(
    ("text", "move"),
    [
        ("**KNOCK**", KNOCK),
        ("I'll pick up the 5C.", TAKE),
        ("Draw from the discard pile", TAKE),
        ("take one from the stock", DRAW),
        ("I won't knock; I'll draw.", DRAW),
        ("I could knock or take. Final move: draw", DRAW),
        ("draw or knock", None),
        ("", None),
        ("Throw the ten of hearts", "10H"),
        ("discard 6♣️ as it is low", "6C"),
        ("I keep AS and KS, and discard th.", "10H"),
        ("discard as", "AS"),
        ("discard 9D", None),
        ("discard KS or 6C", None),
    ],
)
def test_moves_in_words(text, move):
    match = stacked(["AS KS 10H", "2D 3D 4D"], "5C 6C")
    if isinstance(move, str) or text.startswith("discard"):
        match.play(DRAW)
    if move is None:
        with pytest.raises(IllegalActionError, match="legal moves"):
            parse_move(text, match.view())
    else:
        assert parse_move(text, match.view()) == (discard(move) if isinstance(move, str) else move)


AT_A_TURN = {
    "I cannot knock.": None,
    "Move: draw\nMy next move is probably to knock.": DRAW,
    "Move: draw, then knock": None,
    "Draw upcard": TAKE,
    "draw 10H": None,
    "I'll take a new card": None,
    "take 9S": None,
    "draw from the pile": None,
    "Knock? No.": None,
    "Knock. Bad idea.": None,
    "Knocking would be foolish": None,
    "I would knock if I had 25": None,
    "Move: knock\nOn second thought:\nMove: draw": None,
    "Move: draw or take": None,
    "A risky move: knock.\nI prefer the stock.": None,
    "<think>Move: knock": None,
    "<think>\nMove: knock\n</think>\ndraw": DRAW,
    "**Move:** `take`": TAKE,
    "Answer:\n\nKnock.": KNOCK,
    "Move: knock (27 should be enough)": KNOCK,
    '{"move": "draw"}': DRAW,
    "Let me draw a card.": DRAW,
    "That should do, so I knock.": KNOCK,
    "My move is to take the 10 of hearts": TAKE,
    "I’ll draw from the deck because my hand is weak": DRAW,
    "Taking helps the other player, and knocking is too early. " * 400 + "\nMove: draw": DRAW,
}
AT_A_DISCARD = {
    "Move: 6D\nDropping KD would cost more.": "6D",
    "<think>Should I discard KD? No.</think> <answer>6D</answer>": "6D",
    "Keep KD": None,
    "Keep KD and 6D, discard JS": "JS",
    "Keep JS, discard JS": None,
    "Move: discard KD. No wait, JS": None,
    "Move: 10H": None,  # it was just taken
    "KD is my best card": None,
    "anything but KD": None,
    "My best card, KD": None,
    "Don't discard KD": None,
    "J♠": "JS",
    "I think I'll throw the JS.": "JS",
    "Discard: JS": "JS",
    "discard JS to keep my diamonds": "JS",
}


@pytest.mark.parametrize(("text", "move"), [*AT_A_TURN.items(), *AT_A_DISCARD.items()], ids=lambda each: str(each)[:40])
def test_a_reply_plays_the_move_that_it_chose_or_none(text, move):
    match = stacked(["KD 6D JS", "2C 3C 4C"], "10H")
    if text in AT_A_DISCARD:
        match.play(TAKE)
    if move is None:
        with pytest.raises(IllegalActionError, match="legal moves"):
            parse_move(text, match.view())
    else:
        assert parse_move(text, match.view()) == (discard(move) if isinstance(move, str) else move)


def test_every_option_changes_the_rules_in_words():
    changes = {
        "lives": 4, "three_of_a_kind": 30, "knocker_penalty": 2, "knocker_tie": "safe", "knocker_on_31": 2,
        "knock_from": "second_lap", "dealt_31": "on_turn", "county": True, "stock": "turn_over", "max_stock_cycles": 2,
        "max_laps": 5, "discard_taken_card": True, "jokers": 1, "goal": "low", "widow": True, "target_points": 50,
        "may_stand": True, "suits": 3, "ranks": "9 K A",
    }  # fmt: skip
    texts = {
        " ".join(rules_in_words(load_rules(each)))
        for each in [{}, *({key: changes[key]} for key in Rules.model_fields)]
    }
    assert len(texts) == len(changes) + 1 and not any("_" in text or "None" in text for text in texts)


def test_the_prompt_states_the_rules_of_this_round_and_the_form_of_the_answer():
    low, points = (
        describe(Match(2, rules, seed=0).view()) for rules in ({"goal": "low", "three_of_a_kind": 30}, "points")
    )
    assert "highest hand loses" in low and "lowest" not in low and "one rank" not in low
    assert "has 100" in points and "life" not in points and "one rank score 30" in points
    assert all("Aces count 11" in text and "`Move: X`" in text for text in (low, points))


def test_retries_are_reported():
    def mumbles_at_each_turn(prompt):
        moves = prompt.split("Legal moves: ")[1].split(".")[0].split(", ")
        return "hm" if "draw" in moves and "Your reply" not in prompt else f"Move: {moves[-1]}"

    agent = TextAgent(mumbles_at_each_turn)
    (result,) = evaluate(agent, "expert", matches=20, rules={"knock_from": "second_lap"}).results
    assert 0.5 < result.retry_rate == agent.retried / agent.decisions < 1
    assert evaluate(agent, "expert", matches=20, rules={"knock_from": "second_lap"}, workers=2).results == [result]
    assert "retry_rate" not in evaluate("guide", "guide", matches=2).results[0].to_dict()
