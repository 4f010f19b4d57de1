"""The pages in a real browser: Chromium from the PATH, or else Playwright's own."""

import dataclasses
import re
import shutil
import signal
import subprocess

import pytest
from helpers import COMMAND
from playwright.sync_api import expect, sync_playwright

from thirtyone.eval import record_match

expect.set_options(timeout=180_000)


class Server:
    def __init__(self, folder):
        self.folder, self.port = folder, 0

    def start(self):
        words = ["serve", "--no-browser", "--port", str(self.port), "--data", self.folder]
        self.process = subprocess.Popen([*COMMAND, *words], stdout=subprocess.PIPE, text=True)
        self.link, self.port = re.search(r"http://127.0.0.1:(\d+)/", self.process.stdout.readline()).group(0, 1)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=60)
        assert self.process.returncode == 0


@pytest.fixture
def server(tmp_path):
    (running := Server(tmp_path)).start()
    yield running
    running.stop()


@pytest.fixture
def page(server):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        opened, faults = browser.new_page(reduced_motion="reduce"), []
        opened.set_default_timeout(180_000)
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("request", lambda request: request.url.startswith(server.link) or faults.append(request.url))
        opened.goto(server.link)
        yield opened
        browser.close()
        assert not faults


def click(page, name, role="button"):
    page.get_by_role(role, name=name).last.click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_match_by_keyboard_through_a_restart_to_its_review(page, server):
    page.get_by_text("House rules").click()
    page.get_by_label(re.compile("^Lives")).fill("1")
    click(page, "Deal")
    actions = page.locator(".actions")
    expect(actions).to_contain_text("Hint")
    page.keyboard.press("h")
    expect(page.get_by_role("img", name=re.compile("probably holds"))).to_be_visible()
    actions.get_by_role("button", name="Draw").dblclick()
    expect(page.locator(".seat.own .card")).to_have_count(4)
    hand = page.locator(".seat.own .cards").inner_text()

    server.stop()
    expect(page.locator("#connection")).to_contain_text("not answering")
    server.start()
    expect(page.locator("#connection")).to_be_hidden()
    page.reload()
    expect(page.locator(".seat.own .card")).to_have_count(4)
    assert page.locator(".seat.own .cards").inner_text() == hand

    while not re.search("wins? the match", actions.inner_text()):
        for key in "1knd":
            page.keyboard.press(key)
    expect(page.locator(".verdict")).to_contain_text("lost one life")
    click(page, "Review the match", "link")
    expect(page.get_by_text("Luck of the cards", exact=True)).to_be_visible()
    page.go_back()
    expect(page.locator(".verdict")).to_be_visible()
    click(page, "History", "link")
    expect(page.get_by_role("img", name=re.compile("Cost per decision"))).to_be_visible()
    with page.expect_download():
        click(page, "Download", "link")
    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "Delete")
    expect(page.get_by_text("No matches yet")).to_be_visible()


def test_watching_and_asking_on_a_phone(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 740})
    name = "<img src=x onerror=alert(1)>"
    record = record_match(["expert"] * 9, {"lives": 1}, seed=0)
    dataclasses.replace(record, names=(name, *"abcdefgh")).save(tmp_path / "m.json")
    (tmp_path / "bad.json").write_text("{")
    expect(page.get_by_role("button", name="Play now")).to_be_visible()
    assert fits(page)
    click(page, "Watch", "link")
    page.locator("[type=file]").set_input_files(tmp_path / "bad.json")
    expect(page.get_by_role("alert")).to_contain_text("not a complete game record")
    page.locator("[type=file]").set_input_files(tmp_path / "m.json")
    expect(page.get_by_role("heading", name=name)).to_be_visible()
    assert fits(page) and page.locator(".seat .card.back").count() == page.locator("main img").count() == 0
    page.get_by_label("Show").select_option(label="1: a")
    expect(page.locator(".seat .card.back")).to_have_count(24)
    page.get_by_label("Position in the match").fill("5")
    click(page, "Step")
    expect(page.get_by_text(re.compile("7 of"))).to_be_visible()

    click(page, "Ask", "link")
    for label in ("ace of spades", "king of spades", "2 of hearts"):
        page.get_by_role("button", name=label, exact=True).click()
    click(page, "queen of spades")
    click(page, "Advise me")
    expect(page.locator(".bars li").first).to_contain_text("Take Q♠")
    assert fits(page)
