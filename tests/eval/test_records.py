import dataclasses
import json

import pytest
from helpers import FIXTURES, knock_out_round, stacked

from thirtyone.envs import PRESETS, InputError, Match
from thirtyone.eval import GameRecord, evaluate_records, record_match


@pytest.mark.parametrize("rules", PRESETS)
def test_a_record_replays_exactly(rules, tmp_path):
    record = record_match(["expert", "random", "guide"], rules, seed=1)
    record.save(tmp_path / "match.json")
    assert GameRecord.load(tmp_path / "match.json") == record and record.replay().is_over


def test_an_unfinished_match_on_a_stacked_deck(tmp_path):
    match = stacked(["AS KS 6S", "joker 2C 3D"], rules="wild")
    knock_out_round(match)
    match.play(0)
    GameRecord.from_match(match, ["Zoë", "<b>"]).save(tmp_path / "match.json")
    assert '"0: knock"' in (tmp_path / "match.json").read_text()
    replayed = GameRecord.load(tmp_path / "match.json").replay()
    assert (replayed.view(), replayed.results) == (match.view(), match.results)
    with pytest.raises(InputError, match="sampled"):
        GameRecord.from_match(Match.sample(match.view()))


def test_format_1_still_replays():
    record = GameRecord.load(FIXTURES / "record-v1.json")
    stored = json.loads((FIXTURES / "record-v1.json").read_text())
    stored["rules"] |= {"knocker_on_31": 1, "may_stand": False, "suits": 4, "ranks": "all"}
    assert record.to_dict() == stored and record.replay().is_over


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('"format_version": 1', '"format_version": 2', "newer"), ("thirtyone game", "other", "not a game record"),
     (': draw"', ': dance"', "unknown move"), (': draw"', ': swap"', "cannot be played"),
     ('"seed"', '"sed"', "damaged"),
     ('"reason": "knock"', '"reason": "stalled"', "does not replay"), ('"rounds": [', '"rounds": ', "line ")],
)  # fmt: skip
def test_bad_records(old, new, cause, tmp_path):
    (tmp_path / "bad.json").write_text((FIXTURES / "record-v1.json").read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=cause):
        GameRecord.load(tmp_path / "bad.json")


def test_a_copy_of_a_record_counts_once(tmp_path):
    for name, seed in (("m.json", 0), ("m (1).json", 0), ("other.json", 1)):
        record_match(["guide", "expert"], seed=seed).save(tmp_path / name)
    with pytest.warns(UserWarning, match="same deals and moves as"):
        assert [result.matches for result in evaluate_records(tmp_path).results] == [2, 2]


@pytest.mark.parametrize("names", [("You", "expert (1)", "expert (2)"), ("You", "expert 1", "expert 2")])
def test_numbered_opponents_are_one_player(names):
    record = dataclasses.replace(record_match(["guide", "expert", "expert"], seed=0), names=names)
    found = {(result.agent, result.opponent) for result in evaluate_records([record]).results}
    assert found == {("You", "expert"), ("expert", "You")}


@pytest.mark.parametrize("content", [b"", b'{"results": []}', b"\x00\x01\x02"])
def test_another_file_among_records_is_skipped_with_a_warning(content, cli, tmp_path):
    (tmp_path / "report.json").write_bytes(content)
    assert cli("eval", ".").status == 2
    record_match(["guide", "expert"], seed=0).save(tmp_path / "match.json")
    status, printed, notes = cli("eval", ".")
    assert status == 0 and "expert" in printed and "skipped: report.json" in notes
