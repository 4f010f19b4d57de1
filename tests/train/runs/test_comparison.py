import shutil

import pytest
from helpers import TINY, TINY_DQN, TINY_LOOKAHEAD

from thirtyone.envs import InputError
from thirtyone.train import compare, train

SHORT = {"total_steps": 256}


def test_unlike_runs_are_not_pooled_as_seeds(tmp_path):
    train(TINY | SHORT, tmp_path / "a")
    train(TINY | SHORT | {"seed": 1, "eval_every": 100, "gae_lambda": 0.9}, tmp_path / "b")
    with pytest.raises(InputError, match=r"gae_lambda is 0.7 in a and 0.9 in b"):
        compare([tmp_path], matches=10)


def test_copies_of_a_run_are_not_seeds(tiny_run, tmp_path):
    for name in "ab":
        shutil.copytree(tiny_run, tmp_path / name)
    with pytest.raises(InputError, match="both have the seed 0"):
        compare([tmp_path], matches=10)


def test_a_seed_that_never_started_is_named(tiny_run, tmp_path):
    shutil.copytree(tiny_run, tmp_path / "seed-0")
    (tmp_path / "seed-1").mkdir()
    shutil.copy(tiny_run / "config.yaml", tmp_path / "seed-1")
    with pytest.warns(UserWarning, match="left out seed-1"):
        assert len(compare([tmp_path], matches=10).groups[0].runs) == 1


@pytest.mark.parametrize("config", [TINY_LOOKAHEAD | {"critic_head_start": 300}, TINY_DQN])
def test_a_run_that_ends_before_its_policy_learns_is_warned_of(config, tmp_path):
    with pytest.warns(UserWarning, match="will learn little or nothing"):
        train(config | SHORT, tmp_path / "run")


@pytest.mark.parametrize(("change", "cause"), [({"seed": 1, "gamma": 0.5}, "differ in gamma"), ({}, "same seed")])
def test_resuming_a_folder_of_unrelated_runs_is_refused_and_changes_nothing(change, cause, cli, tmp_path):
    runs = [
        train(TINY | {"total_steps": 256} | keys, tmp_path / "runs" / name)
        for name, keys in (("mine", {}), ("old", change))
    ]
    before = [(run.folder / "config.yaml").read_text() for run in runs]
    status, _, message = cli("train", "--resume", "runs", "--set", "total_steps=512")
    assert status == 2 and all(part in message for part in (cause, "runs/mine", "runs/old"))
    assert [(run.folder / "config.yaml").read_text() for run in runs] == before
