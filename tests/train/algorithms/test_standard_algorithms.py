"""The standard algorithms in examples/, which use the public API alone."""

import re

import numpy as np
import pytest
from helpers import ROOT, TINY_EXAMPLES, TINY_NFSP

from thirtyone.eval import ExactGame
from thirtyone.train import ReservoirBuffer, load_config, resume, train

NAMES = ["nfsp", "psro", "escher", "rnad"]


@pytest.mark.parametrize("name", NAMES)
def test_it_imports_only_public_packages_and_has_a_config(name):
    source = (ROOT / "examples" / f"{name}.py").read_text()
    assert set(re.findall(r"from (thirtyone\S*)", source)) <= {"thirtyone.envs", "thirtyone.train"}
    assert load_config(ROOT / "examples" / f"{name}.yaml").algorithm_name.lower() == name


@pytest.mark.parametrize("config", TINY_EXAMPLES.values(), ids=TINY_EXAMPLES)
def test_it_resumes_exactly(config, tmp_path):
    def stop(status):
        if status.steps == 1024:
            raise KeyboardInterrupt

    config = config | {"rules": "tiny", "save_seconds": 0}
    whole = train(config, tmp_path / "whole").folder
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "broken", progress=stop)
    resumed = resume(tmp_path / "broken").folder
    assert (resumed / "latest.safetensors").read_bytes() == (whole / "latest.safetensors").read_bytes()


@pytest.mark.parametrize("config", [TINY_NFSP, *TINY_EXAMPLES.values()], ids=NAMES)
def test_it_trains_while_its_buffers_are_still_empty(config, tmp_path):
    few = {"tables": 2, "rollout_steps": 1, "total_steps": 40, "eval_every": 10**6}
    assert train(config | few, tmp_path / "run").steps == 40


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES[1:])
def test_it_becomes_hard_to_exploit(name, tmp_path):
    """An untrained network is 0.69 exploitable."""
    keys = {"rules": "tiny", "total_steps": 4e5, "eval_exploitability": False, "eval_every": 1e9}
    keys |= {"psro": {"iterations": 4}, "rnad": {"regularisation_steps": 8e4}}.get(name, {})
    run = train(ROOT / "examples" / f"{name}.yaml", tmp_path / "run", keys)
    assert ExactGame("tiny").exploitability(run.folder) < 0.15


def test_a_reservoir_keeps_early_and_late_rows_alike():
    random = np.random.default_rng(0)
    buffer = ReservoirBuffer(1000, numbers=np.zeros(0, int))
    for numbers in np.arange(20_000).reshape(100, -1):
        buffer.add(random, numbers=numbers)
    (kept,) = buffer.sample(20_000, random)
    assert np.bincount(kept // 5000) / len(kept) == pytest.approx([0.25] * 4, abs=0.04)
