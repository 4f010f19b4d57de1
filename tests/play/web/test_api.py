import random
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from helpers import FIXTURES, card, wait_until

from thirtyone.envs import PRESETS
from thirtyone.eval import GameRecord
from thirtyone.play.web.app import create_app
from thirtyone.play.web.guard import Guard
from thirtyone.play.web.server import roster

LOCAL = Guard("127.0.0.1", None)


def connect(folder, guard=LOCAL, extra=()):
    return TestClient(create_app(roster(extra), folder, guard), "http://127.0.0.1:8031")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with connect(tmp_path_factory.mktemp("data")) as running:
        yield running


def begin(client, agents=("expert",), **more):
    return client.get(
        "/api/matches/" + client.post("/api/matches", json={"agents": agents, **more}).json()["id"]
    ).json()


def play(client, state, action=None):
    action = state["moves"][0]["action"] if action is None else action
    return client.post(f"/api/matches/{state['id']}/moves", json={"at": state["at"], "action": action})


def finish(client, state):
    while state["winner"] is None:
        state = play(client, state, state["moves"][-1]["action"]).json()
    return state


@pytest.mark.parametrize(("preset", "players"), list(zip(PRESETS, [9, 2, 3, 2, 4, 2, 3, 2], strict=True)))
def test_every_variant_plays_to_its_end_and_no_hidden_card_is_sent(client, preset, players):
    state, generator = (
        begin(client, ["level:3"] * (players - 1), rules={"preset": preset, "lives": 2}),
        random.Random(0),
    )
    file = client.app.state.app_state.history.file(state["id"])
    for part in ("record", "review", "frames"):
        assert (
            state["winner"] is not None
            or "still being played" in client.get(f"/api/matches/{state['id']}/{part}").json()["error"]
        )
    while state["winner"] is None:
        record = GameRecord.load(file)
        view = record.replay().view(0)
        assert f"{record.engine_seed:x}" not in str(state) and str(record.engine_seed) not in str(state)
        assert [[each for each in seat["cards"] if each is not None] for seat in state["table"]["seats"]] == [
            list(view.hand),
            *map(list, view.known_hands[1:]),
        ]
        for table in (frame for frame in state["frames"] if "reasons" not in frame):
            assert all(
                set(seat["cards"]) <= {None, *seat["known"]} and (seat["score"] is None or None not in seat["cards"])
                for seat in table["seats"][1:]
            )
        state = play(client, state, generator.choice(state["moves"])["action"]).json()
    assert (
        state["table"]["reasons"]
        and client.get(f"/api/matches/{state['id']}/record").json()["winner"] == state["winner"]
    )


def test_a_move_sent_twice_is_played_once(client):
    state = begin(client)
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda _: play(client, state).status_code, range(4))) == [200, 409, 409, 409]
    assert "illegal" in play(client, client.get(f"/api/matches/{state['id']}").json(), 60).json()["error"]


def test_a_restart_in_mid_match_loses_nothing(tmp_path):
    state = play(first := connect(tmp_path), begin(first)).json()
    assert connect(tmp_path).get(f"/api/matches/{state['id']}").json() == state


def test_history_of_format_1(tmp_path):
    import shutil

    (entry,) = (
        connect(shutil.copytree(FIXTURES / "history-v1", tmp_path / "data")).get("/api/history").json()["matches"]
    )
    assert (entry["kind"], entry["opponents"], entry["winner"]) == ("played", ["expert"], None)


@pytest.mark.slow
def test_hint_review_and_history(client):
    state = begin(client, ["guide"], rules={"lives": 1})
    hint = client.get(f"/api/matches/{state['id']}/hint?at={state['at']}").json()
    assert {move["action"] for move in hint["moves"]} == {move["action"] for move in state["moves"]}
    assert sum(hint["holdings"]["1"]) == pytest.approx(3)
    path = f"/api/matches/{finish(client, state)['id']}"
    review = wait_until(lambda: "moves" in (found := client.get(f"{path}/review").json()) and found)
    assert review["moves"][0]["table"]["seats"][0]["cards"] == state["table"]["seats"][0]["cards"]
    (row,) = (row for row in client.get("/api/history").json()["results"] if row["opponents"] == "guide")
    assert row["without_luck"] == pytest.approx(review["without_luck"], abs=1e-4)
    assert client.delete(path).is_success and client.get(path).status_code == 404


def test_ride_the_bus(client):
    state = finish(client, begin(client, ["expert"], rules={"lives": 1}, rides_the_bus=True))
    while (ride := state["rides"][0])["choices"]:
        state = client.post(
            f"/api/matches/{state['id']}/guesses", json={"at": state["at"], "guess": ride["choices"][0]}
        ).json()
    assert ride["name"] == ["expert", "You"][state["winner"]] and ride["last"] and ride["ladder"] is None


def test_watching_from_one_seat_shows_only_its_cards_and_opinions(client):
    path = "/api/matches/" + client.post("/api/watch", json={"agents": ["champion-2", "expert"]}).json()["id"]
    everything, own = (client.get(f"{path}/frames{query}").json()["frames"] for query in ("", "?seat=1"))
    for full, part in ((full, part) for full, part in zip(everything, own, strict=True) if "move" in full):
        assert None not in full["seats"][0]["cards"] and set(part["seats"][0]["cards"]) <= {
            None,
            *part["seats"][0]["known"],
        }
        assert not full["opinion"]["disagrees"] and bool(part["opinion"]) == (part["to_act"] == 1)


def test_asking(client):
    hand = [card(name) for name in ("AS", "KS", "2H")]
    assert client.post("/api/advice", json={"hand": hand, "top": card("QS")}).json()["moves"][0]["kind"] == "take"
    assert "duplicate card" in client.post("/api/advice", json={"hand": hand, "taken": {1: hand[:1]}}).json()["error"]


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("matches", {"agents": [str(FIXTURES / "run-v1")]}, "unknown agent"),
        ("watch", {"agents": ["os:getcwd", "guide"]}, "unknown agent"),
        ("matches", {"agents": ["guide"], "rules": "rules.yaml"}, "rules"),
        ("matches", {"agents": ["guide"] * 9}, "2 to 9"),
        ("matches", {"agents": ["guide"], "rules": {"lives": 0}}, "lives"),
        ("records", {"moves": []}, "not a game record"),
    ],
)
def test_bad_requests_name_the_cause(client, path, body, cause):
    answer = client.post(f"/api/{path}", json=body)
    assert answer.status_code == 400 and cause in answer.json()["error"]


def test_uploads(client):
    record = (FIXTURES / "record-v1.json").read_text()
    assert client.post("/api/records", content=record.encode("utf-16")).is_success
    assert client.post("/api/records", content=record + " " * 10**6).status_code == 413


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test:8031"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(client, headers):
    assert (
        client.get("/api/history", headers=headers).status_code == client.get("/", headers=headers).status_code == 403
    )


def test_another_host_needs_the_token(tmp_path):
    guarded = connect(tmp_path, Guard("127.0.0.2", "secret"))
    assert [
        guarded.get(path).status_code for path in ("/", "/api/setup", "/?token=wrong", "/?token=secret", "/api/setup")
    ] == [401, 401, 401, 200, 200]


def test_a_port_in_use(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("serve", "--port", taken.getsockname()[1], "--no-browser", "--data", "data")
    assert outcome.status == 2 and "in use" in outcome.err


def test_only_agents_that_can_play_the_rules_give_opinions(tmp_path):
    table = FIXTURES / "tabular-policy-v1.safetensors"
    with connect(tmp_path, extra=[str(table)]) as client:
        name = client.post("/api/watch", json={"agents": ["guide", "guide"], "rules": {"lives": 1}}).json()["id"]
        unable = client.get("/api/setup").json()["agents"][0]
        judges = client.get(f"/api/matches/{name}/frames").json()["judges"]
        assert "expert" in judges and unable not in judges
        assert "cannot play" in client.get(f"/api/matches/{name}/frames", params={"agent": unable}).json()["error"]
