"""The data folder loses nothing, whatever happens to its files or to the server."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from browser import Server
from fastapi.testclient import TestClient
from helpers import wait_until

from thirtyone.eval import record_match
from thirtyone.play.web import history as history_module
from thirtyone.play.web import reviewing
from thirtyone.play.web.app import create_app
from thirtyone.play.web.guard import Guard
from thirtyone.play.web.server import _name_in_link, roster


@pytest.fixture
def client(tmp_path):
    app = create_app(roster(), tmp_path, Guard("127.0.0.1", None))
    yield TestClient(app, "http://127.0.0.1:8031")
    app.state.app_state.close()


def begin(client, **rules):
    return "/api/matches/" + client.post("/api/matches", json={"agents": ["guide"], "rules": rules}).json()["id"]


def finished(client):
    state = client.get(path := begin(client, lives=1)).json()
    while state["winner"] is None:
        state = client.post(f"{path}/moves", json={"at": state["at"], "action": state["moves"][-1]["action"]}).json()
    return path


def listed(client):
    return client.get("/api/history").json()


def reviewed(client, path):
    return wait_until(lambda: "moves" in (found := client.get(f"{path}/review").json()) and found)


def test_an_own_match_that_is_uploaded_is_ones_own_again_and_counts_once(client, tmp_path):
    text, (before,) = client.get(f"{(path := finished(client))}/record").text, listed(client)["matches"]
    assert client.post("/api/records", content=text).json()["id"] == before["id"]
    client.delete(path)
    client.post("/api/records", content=text)
    (after,) = listed(client)["matches"]
    assert (after["kind"], after["started"]) == ("played", before["started"])
    (tmp_path / "matches" / "match (1).json").write_text(text)
    assert [row["matches"] for row in listed(client)["results"]] == [1]
    assert client.get("/api/matches/match (1)/frames").is_success and client.delete("/api/matches/match (1)").is_success


def test_unlike_rules_are_not_pooled():
    entry = {"kind": "played", "winner": 0, "is_copy": False, "opponents": ["guide"], "names": "ab", "luck": -0.3}
    rows = history_module.results_by_opponent([entry | {"title": "Texas"}, entry | {"title": "Scat"}])
    assert [(row["matches"], row["note"]) for row in rows] == [(1, "needs 10 matches")] * 2


def test_a_review_follows_its_record_and_survives_damage_and_a_dead_process(client, tmp_path):
    file, path = tmp_path / "matches" / "m.json", "/api/matches/m"
    record_match(["guide", "expert"], {"lives": 1}, seed=1).save(file)
    others = set(psutil.Process().children(recursive=True))
    first = reviewed(client, path)
    started = set(psutil.Process().children(recursive=True)) - others
    (worker,) = (process for process in started if "LokyProcess" in " ".join(process.cmdline()))
    worker.kill()
    (stored,) = (tmp_path / "reviews").iterdir()
    stored.write_text('{"moves": 1')
    assert reviewed(client, path) == first
    record_match(["expert", "guide"], {"lives": 1}, seed=2).save(file)
    assert reviewed(client, path)["player"] != first["player"]
    client.delete(path)
    assert not list((tmp_path / "reviews").iterdir())


@pytest.mark.parametrize("damage", [None, "", "[]", '{"format_version": 1, "started": "x"}'])
def test_damaged_notes_mark_one_row_and_hide_the_seed(client, tmp_path, damage):
    path, other = begin(client), begin(client)
    notes = tmp_path / "notes" / f"{path.rpartition('/')[2]}.json"
    notes.unlink() if damage is None else notes.write_text(damage)
    warned = [entry["id"] for entry in listed(client)["matches"] if entry["warning"]]
    assert warned == [notes.stem] * (damage is not None)
    assert "still being played" in client.get(f"{path}/record").json()["error"]
    assert client.get(path).is_success and client.get(other).is_success


def test_a_read_only_folder_can_still_be_read(client, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    path = finished(client)
    for module in (history_module, reviewing):
        monkeypatch.setattr(module, "write_atomically", refuse)
    assert reviewed(client, path) and "luck" in listed(client)["matches"][0]
    assert "cannot be changed" in client.post("/api/matches", json={"agents": ["guide"]}).json()["error"]


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("matches", {"agents": ["guide"], "rules": {"lives": None}}),
        ("matches", {"agents": ["guide"], "rules": {"lives": 2.5}}),
        ("matches", {"agents": ["guide"], "rules": {"county": True, "target_points": 100}}),
        ("advice", {"hand": [0, 1, 2], "lives": [1.5, 2]}),
        ("records", {"format": "thirtyone-game", "format_version": 1}),
    ],
)
def test_errors_are_in_a_players_words(client, route, body):
    error = client.post(f"/api/{route}", content=json.dumps(body), headers={"content-type": "application/json"}).json()[
        "error"
    ]
    assert not any(jargon in error for jargon in ("Input should", "KeyError", "null", "None", "_")), error


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_second_server_is_refused_and_a_signal_is_quiet_with_work_pending(tmp_path, cli, number):
    server = Server(tmp_path).start()
    with ThreadPoolExecutor(3) as pool:
        for _ in range(3):
            pool.submit(httpx.post, f"{server.link}api/advice", json={"hand": [0, 1, 2], "players": 9}, trust_env=False)
        second = cli("serve", "--no-browser", "--port", "0", "--data", tmp_path)
        server.stop(number)
    assert second.status == 2 and "another server is using" in second.err


def test_the_link_names_an_address_that_is_served(monkeypatch):
    monkeypatch.setattr(socket, "has_dualstack_ipv6", lambda: False)
    assert [_name_in_link(host) for host in ("::", "::1", "127.0.0.1")] == ["[::1]", "[::1]", "127.0.0.1"]
