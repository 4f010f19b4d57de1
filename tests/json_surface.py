"""The JSON that the server and the commands take and give, as field paths with their types.

`python tests/json_surface.py FILE` writes a release's snapshot.
"""

import contextlib
import io
import json
import sys
import tempfile
from pathlib import Path
from unittest import mock

from fastapi.testclient import TestClient
from helpers import wait_until

from thirtyone.cli import main
from thirtyone.eval import record_match
from thirtyone.play.web.app import create_app
from thirtyone.play.web.guard import Guard
from thirtyone.play.web.server import roster

REQUIRED = "required"
_TYPES = {bool: "bool", int: "number", float: "number", str: "text", list: "list", dict: "object"}
_TINY_RUN = "total_steps=256 tables=32 rollout_steps=8 eval_matches=2 threads=1"


def fields(path, value):
    """The type of every field in a JSON value, by path. A null says nothing of a type, and is left out."""
    found = {} if value is None else {path: _TYPES[type(value)]}
    for key, inner in value.items() if isinstance(value, dict) else ():
        found |= fields(f"{path}.{key}", inner)
    for inner in value if isinstance(value, list) else ():
        for key, kind in fields(f"{path}[]", inner).items():  # the entries of a list may differ in type
            found[key] = "|".join(sorted({*kind.split("|"), *found.get(key, kind).split("|")}))
    return found


def requests(app):
    """Every route, and for each of its parameters and body fields the default, or that it is required."""
    schema, found = app.openapi(), {}
    for path, methods in schema["paths"].items():
        for method, route in methods.items():
            taken = {each["name"]: (each["required"], each["schema"]) for each in route.get("parameters", [])}
            if "requestBody" in route:
                model = route["requestBody"]["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
                body = schema["components"]["schemas"][model]
                taken |= {key: (key in body.get("required", []), each) for key, each in body["properties"].items()}
            found[f"{method.upper()} {path}"] = {
                key: REQUIRED if required else each.get("default") for key, (required, each) in taken.items()
            }
    return found


def responses(client, record):
    """Play, review and watch a match, and note the fields of every answer."""
    found = {}

    def call(method, route, name="", **options):
        response = client.request(method, "/api" + route.format(name=name), **options)
        label = f"{method} /api{route}" if response.is_success else f"error {response.status_code}"
        found.update(fields(label, response.json()))
        return response.json()

    call("GET", "/status")
    call("GET", "/setup")
    call("GET", "/matches/{name}", "missing")
    call("POST", "/advice", json={"hand": [0, 1, 20], "top": 5, "taken": {1: [30]}, "turns": 1})
    lineup = {"agents": ["expert"], "rules": {"lives": 2}, "rides_the_bus": True}
    with mock.patch("secrets.randbits", return_value=1):
        name = call("POST", "/matches", json=lineup)["id"]
    state = call("GET", "/matches/{name}", name)
    call("GET", "/matches/{name}/hint", name, params={"at": state["at"]})
    while state["winner"] is None:
        state = call("POST", "/matches/{name}/moves", name, json={"at": state["at"], **state["moves"][0]})
    for _ in range(2):
        guess = {"at": state["at"], "guess": state["rides"][0]["choices"][0]}
        state = call("POST", "/matches/{name}/guesses", name, json=guess)
    call("GET", "/matches/{name}", name)
    wait_until(lambda: "moves" in client.get(f"/api/matches/{name}/review").json())
    for part in ("review", "frames", "record"):
        call("GET", "/matches/{name}/" + part, name)
    call("GET", "/history")
    call("POST", "/watch", json={"agents": ["guide", "expert"]})
    call("DELETE", "/matches/{name}", call("POST", "/records", content=record.read_bytes())["id"])
    return found


def commands(folder, record):
    found = {}
    for label, words in {
        "advise turn": "advise --hand AS 10S 5H --top 9S",
        "advise discard": "advise --hand AS 10S 5H 9S",
        "review": f"review {record} --workers 1",
        "exploit search": "exploit guide --method search --matches 30 --workers 1 --seconds 1000",
        "exploit train": f"exploit guide --matches 20 --out {folder / 'run'} --set {_TINY_RUN}",
    }.items():
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            assert main([*words.split(), "--json"]) == 0
        found |= fields(label, json.loads(printed.getvalue()))
    return found


def json_surface():
    with tempfile.TemporaryDirectory() as scratch:
        folder, record = Path(scratch), Path(scratch, "record.json")
        record_match(["random", "expert"], {"lives": 2}, seed=0).save(record)
        app = create_app(roster(), folder, Guard("127.0.0.1", None))
        with TestClient(app, "http://127.0.0.1:8031") as client:
            answers = responses(client, record)
        return {"requests": requests(app), "responses": answers, "commands": commands(folder, record)}


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(json_surface(), indent=0) + "\n")
