"""A program written against a release keeps working."""

import json

import pytest
from helpers import FIXTURES
from json_surface import json_surface
from surface import REQUIRED, surface

RELEASES = sorted(FIXTURES.glob("surface-*.json"))


def accepts_every_old_call(old, new):
    by_name = {name: (kind, default) for name, kind, default in new}
    positional = [name for name, kind, _ in old if kind == "POSITIONAL_OR_KEYWORD"]
    added = set(by_name) - {name for name, _, _ in old}
    return (
        [name for name, kind, _ in new if kind == "POSITIONAL_OR_KEYWORD"][: len(positional)] == positional
        and all(name in by_name and default in (REQUIRED, by_name[name][1]) for name, _, default in old)
        and all(by_name[name][1] != REQUIRED or by_name[name][0].startswith("VAR_") for name in added)
    )


def lost(old, new):
    def is_kept(section, key, before):
        if key not in new[section]:
            return False
        if section == "python" and isinstance(before, list):
            return accepts_every_old_call(before, new[section][key] or [])
        # A name may become a function, and a flag or an argument may become optional.
        return before == new[section][key] or (before is None and (section == "python" or new[section][key] == "?"))

    return [key for section, entries in old.items() for key, each in entries.items() if not is_kept(section, key, each)]


@pytest.mark.parametrize("snapshot", RELEASES, ids=lambda path: path.stem)
def test_nothing_that_was_released_has_gone(snapshot):
    assert lost(json.loads(snapshot.read_text()), surface()) == []


def test_a_break_is_noticed():
    old, new = (json.loads(RELEASES[0].read_text()) for _ in range(2))
    del new["flags"]["eval --curve"], new["python"]["envs.View.hand"], new["python"]["eval.evaluate"][3]
    new["python"]["train.train"].append(["extra", "KEYWORD_ONLY", REQUIRED])
    new["python"]["envs.Tables.__init__"].reverse()
    new["settings"]["ppo n_epochs"] = 3
    assert set(lost(old, new)) == {
        "eval --curve", "envs.View.hand", "eval.evaluate", "train.train", "envs.Tables.__init__", "ppo n_epochs",
    }  # fmt: skip


def lost_json(old, new):
    """The routes that no longer take an old request, and the fields that an answer no longer has."""

    def takes_old_requests(before, now):
        return (
            now is not None
            and all(key in now and default in (REQUIRED, now[key]) for key, default in before.items())
            and all(before.get(key) == REQUIRED for key, default in now.items() if default == REQUIRED)
        )

    routes = [key for key, each in old["requests"].items() if not takes_old_requests(each, new["requests"].get(key))]
    fields = [
        (key, kinds, new[part].get(key, "")) for part in ("responses", "commands") for key, kinds in old[part].items()
    ]
    return routes + [key for key, before, now in fields if not set(before.split("|")) <= set(now.split("|"))]


def test_no_route_or_json_field_that_was_released_has_gone():
    now = json_surface()
    for snapshot in sorted(FIXTURES.glob("json-surface-*.json")):
        assert lost_json(json.loads(snapshot.read_text()), now) == [], snapshot.name


def test_a_break_in_the_json_is_noticed():
    old, new = (json.loads((FIXTURES / "json-surface-0.2.0.json").read_text()) for _ in range(2))
    del new["requests"]["GET /api/history"], new["commands"]["review.luck"]
    new["requests"]["POST /api/advice"]["top"] = REQUIRED
    new["responses"]["POST /api/watch.id"] = "number"
    assert set(lost_json(old, new)) == {"GET /api/history", "review.luck", "POST /api/advice", "POST /api/watch.id"}
