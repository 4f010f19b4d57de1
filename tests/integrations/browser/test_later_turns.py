"""What the pages say stays true from one turn to the next."""

import re

import pytest
from browser import PHONE, begin, call, click, go, place, press, show
from playwright.sync_api import expect

from thirtyone.eval import record_match


def is_quiet_turn(state):
    return state["moves"] and not state["showdowns"] and state["table"]["knocker"] is None


def advice_on(page):
    place(page, "Advise me")
    expect(page.locator(".note")).to_contain_text("The coach says")
    return page.locator(".panel", has_text="Advice").inner_text()


def test_ask_over_two_turns(page):
    click(page, "Ask", "link")
    tick = page.get_by_label("Your fourth card came from the pile")
    place(page, "ace of spades", "10 of spades", "3 of hearts", "9 of spades", "Opponent 1 threw", "9 of spades")
    assert "The top discard is 9♠" in advice_on(page)
    expect(page.locator(".bars")).to_contain_text("Take 9♠")

    place(page, "Your hand", "9 of spades")
    expect(tick).to_be_checked()
    assert "have taken 9♠ from the pile" in advice_on(page)
    expect(page.locator(".bars")).not_to_contain_text("Discard 9♠")

    place(page, "My turn", "Advise me")
    expect(page.locator(".own.spot button.card")).to_have_count(4)
    expect(page.locator(".note")).to_contain_text("You hold four cards")
    place(page, "Take back 3 of hearts")
    expect(page.locator(".note")).not_to_contain_text("You hold four cards")

    place(page, "My discard", "2 of clubs")
    expect(tick).not_to_be_checked()
    assert "have drawn 2♣" in advice_on(page)
    expect(page.locator(".note")).to_contain_text("discard 2♣")


def test_ask_under_other_rules_on_a_phone(page):
    page.set_viewport_size(PHONE)
    click(page, "Ask", "link")
    deck = page.locator(".board .deck")
    place(page, "Opponent 1 threw")
    top = deck.bounding_box()["y"]
    place(page, *(f"{rank} of hearts" for rank in range(2, 8)))
    assert deck.bounding_box()["y"] == top
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    place(page, "Clear")
    page.get_by_label(re.compile("^Rules")).select_option(label="High-low")
    place(page, "High or low")
    assert "call high or low" in advice_on(page)
    page.get_by_label(re.compile("^Rules")).select_option(label="Tiny")
    place(page, "ace of clubs", "9 of clubs", "8 of diamonds", "king of diamonds")
    advice_on(page)
    expect(page.locator(".advice .deck .rank")).to_have_count(10)


def test_a_warning_and_a_refusal_go_once_they_are_past(page):
    state = begin(page, until=is_quiet_turn, rules={"knock_from": "second_lap"})
    show(page, state)
    note = page.locator(".note")
    moves = [move | {"cost": 0.05} for move in reversed(state["moves"])]
    page.route("**/hint?*", lambda route: route.fulfill(json={"moves": moves}), times=1)
    page.get_by_label("Warn me").check()
    press(page, "d")
    expect(note).to_contain_text("Your earlier move, draw")
    page.get_by_label("Warn me").uncheck()
    press(page, "k")
    expect(note).to_contain_text("You hold four cards")
    press(page, "4")
    expect(page.locator(".own .card")).to_have_count(3)
    expect(note).not_to_contain_text(re.compile("earlier move|four cards"))
    expect(page.locator(".log .warning")).to_have_count(1)


def test_a_low_showdown_keeps_its_own_rules_and_title(page):
    def follows_a_low_round(state):
        return state["moves"] and state["showdowns"] and "low" in state["showdowns"][0]["title"][:20]

    page.set_viewport_size(PHONE)
    show(page, begin(page, until=follows_a_low_round, choose=lambda moves: moves[-1], rules="high_low"))
    page.get_by_text("The rules at this table").click()
    expect(page.locator(".title")).to_contain_text(re.compile(r"^Round \d+: low hands win"))
    expect(page.get_by_text("The highest hand loses a life")).to_be_visible()


def test_a_house_rule_that_was_set_back_is_none(page):
    page.get_by_text("House rules", exact=True).click()
    for choice in ("1", "None"):
        page.get_by_label(re.compile("^Jokers")).select_option(label=choice)
    page.get_by_label(re.compile("^Rules")).select_option(label="Wild")
    click(page, "Deal")
    expect(page.locator(".title")).to_contain_text("joker")


def test_a_long_match_keeps_its_first_moves(page):
    state = begin(
        page, ["guide"] * 8, lambda state: state["moves"] and state["table"]["lines"] > 250, rules={"lives": 20}
    )
    show(page, state)
    expect(page.locator(".log li").last).to_have_text(state["log"][0]["text"])
    assert state["log"][0]["number"] == 0


def test_a_stored_judge_that_cannot_be_had_does_not_blank_the_replay(page, server):
    record_match(["guide", "expert"], {"lives": 1}, seed=5).save(server.folder / "matches" / "judged.json")
    page.evaluate("sessionStorage.setItem('watch judged', JSON.stringify({agent: 'gone'}))")
    go(page, "#/watch/judged")
    expect(page.get_by_label("Opinion of")).to_have_value("Whoever moves")


def test_a_slow_request_shows_and_makes_one_match(page):
    held = []
    page.route("**/api/matches", lambda route: held.append(route))
    click(page, "Play now")
    expect(page.locator("#waiting")).to_contain_text("Waiting")
    click(page, "Play now")
    page.wait_for_timeout(200)
    (route,) = held
    route.continue_()
    page.wait_for_selector(".stage")
    expect(page.locator("#waiting")).to_be_empty()


@pytest.mark.parametrize("rules", [{"lives": 2, "county": True}, "points"], ids=["lives", "points"])
def test_nine_players_on_a_phone_can_read_the_verdict_and_the_names(page, rules):
    def is_at_a_showdown(state):
        return state["moves"] and state["showdowns"] and (rules == "points" or "31" in state["showdowns"][0]["caption"])

    page.set_viewport_size(PHONE)
    show(page, begin(page, ["expert"] * 8, is_at_a_showdown, rules=rules))
    assert page.locator(".verdict").evaluate("node => node.scrollHeight <= node.clientHeight + 1")
    assert page.evaluate("[...document.querySelectorAll('.name')].every(node => node.scrollWidth <= node.clientWidth)")


def test_history_and_files_are_explained(page, server, tmp_path):
    (tmp_path / "picture.json").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    click(page, "Watch", "link")
    page.locator("[type=file]").set_input_files(tmp_path / "picture.json")
    expect(page.get_by_role("alert")).to_contain_text("Choose a .json file")

    stale = server.folder / "matches" / "stale.json"
    record_match(["dqn", "random"], {"lives": 1}, seed=8).save(stale)
    result = {"opponents": "guide", "players": 2, "title": "Texas", "won": 2, "matches": 10, "without_luck": 0.2}
    history = call(page, "history") | {"results": [result | {"ci95": [-0.03, 0.43]}], "unreviewed": 0}
    page.route("**/api/history", lambda route: route.fulfill(json=history))
    click(page, "History", "link")
    expect(page.get_by_text("probably under 43%")).to_be_visible()
    stale.unlink()
    page.locator("li", has_text="dqn, random").get_by_role("link", name="Download").click()
    expect(page.get_by_role("alert")).to_contain_text("no such match")
