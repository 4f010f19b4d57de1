"""A turn in Firefox. Playwright cannot drive Debian's build, so this uses Mozilla's own driver."""

import shutil
import socket
import time

import pytest
from browser import LAYOUT_FAULTS, SLIP_MILLISECONDS
from helpers import wait_until
from marionette_driver.marionette import Marionette

from thirtyone.envs import Match
from thirtyone.eval import GameRecord
from thirtyone.play.web.sessions import seat_names

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
QUIET = {"datareporting.policy.dataSubmissionEnabled": False, "network.captive-portal-service.enabled": False}


@pytest.mark.skipif(not FIREFOX, reason="needs Firefox")
def test_a_turn_at_a_full_table(server, tmp_path):
    GameRecord.from_match(Match(9, seed=1), seat_names(["guide"] * 8)).save(server.folder / "matches" / "m.json")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    firefox = Marionette(bin=FIREFOX, port=port, headless=True, prefs=QUIET, gecko_log=str(tmp_path / "log"))

    def find(selector):
        return firefox.find_elements("css selector", selector)

    try:
        firefox.start_session()
        firefox.set_window_rect(width=500, height=760)
        firefox.navigate(f"{server.link}#/match/m")
        wait_until(lambda: find(".stock button:not([aria-disabled])"))[0].click()
        wait_until(lambda: len(find(".own .card")) == 4)
        assert firefox.execute_script(f"return ({LAYOUT_FAULTS})()") == []
        time.sleep(SLIP_MILLISECONDS / 1000)
        find(".own .card")[0].click()
        wait_until(lambda: "You drew, threw" in find(".log")[0].text)
    finally:
        firefox.quit()
        firefox.cleanup()
