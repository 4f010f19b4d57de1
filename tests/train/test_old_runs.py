"""Runs and a sweep that a release stopped half way. Beside each run is the state in which that release finished it."""

import json
import re
import shutil
import subprocess
import tarfile

import numpy as np
import pytest
import safetensors.numpy
from helpers import COMMAND, FIXTURES

from thirtyone.agents import Checkpoint
from thirtyone.train import resume

PARTS = ("layers.", "learner/policy/", "learner/optimiser/", "league/record", "league/snapshot1")


def state(file):
    """Without what format 3 stores in another form: the tables, and the payments that follow from them."""
    tensors = {
        name: array
        for name, array in safetensors.numpy.load_file(file).items()
        if not re.search(r"env/(records|tables/|paid|standings)", name)
    }
    return tensors | {name: np.maximum(array, 0) for name, array in tensors.items() if name.endswith("env/seats")}


@pytest.mark.parametrize("run", ["v1/ppo", "v1/dqn", "v1/playout", "v2/lookahead", "v2/gru", "v2/workers", "v3/ppo"])
def test_a_run_opens_whole_and_ends_as_it_would_have(run, tmp_path):
    folder, opened = shutil.copytree(FIXTURES / f"half-way-{run}", tmp_path / "run"), {}
    stored = state(folder / "resume.safetensors")
    for part in (*PARTS, *["learner/replay/"] * (run == "v1/dqn")):
        assert any(name.startswith(part) and array.any() for name, array in stored.items()), part

    def keep_the_first_save(status):
        if status.steps > 256 and not opened:
            opened.update(state(folder / "resume.safetensors"))

    assert resume(folder, {"save_seconds": 0}, progress=keep_the_first_save).steps == 512
    for name, array in stored.items():
        assert np.array_equal(opened[name], array, equal_nan=True), name
    ended = state(folder / "resume.safetensors")
    for name, array in state(FIXTURES / f"half-way-{run}-finished.safetensors").items():
        # Where the learner has every seat, release 2's curves followed seat 0. Now they follow each seat in turn.
        if run in ("v2/lookahead", "v2/workers") and name.endswith(("env/seats", "env/totals", "league/record")):
            continue
        # Processors round differently; one lost moment or transition would move a weight by a step of 0.001.
        assert ended[name] == pytest.approx(array, rel=2e-3, abs=1e-4, nan_ok=True), name


def test_a_sweep_keeps_its_finished_trial_and_goes_on_with_the_other(tmp_path):
    with tarfile.open(FIXTURES / "half-way-v1" / "sweep.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    sweep = tmp_path / "sweep"
    (before,) = json.loads((sweep / "ranking.json").read_text())
    finished = sorted(sweep.glob("trials/candidate-0-*/checkpoint_*"))
    # Tune goes back to the last checkpoint in its own record, which may be older than the newest.
    stopped = shutil.copytree(min(sweep.glob("trials/candidate-1-*/checkpoint_*")), tmp_path / "stopped")
    assert 0 < Checkpoint.load(max(sweep.glob("trials/candidate-1-*/checkpoint_*"))).steps < 40_000

    outcome = subprocess.run([*COMMAND, "sweep", "--resume", sweep], capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr
    ranking = json.loads((sweep / "ranking.json").read_text())
    assert len(ranking) == 2 and before in ranking
    assert sorted(sweep.glob("trials/candidate-0-*/checkpoint_*")) == finished
    last = max(sweep.glob("trials/candidate-1-*/checkpoint_*"))
    assert json.loads((last / "run.json").read_text())["versions"]["thirtyone"] == "0.1.0"  # not begun afresh
    (before,), (after,) = ((run / "tensorboard").iterdir() for run in (stopped, last))
    assert after.read_bytes().startswith(before.read_bytes()) and Checkpoint.load(last).steps >= 40_000
