import os
import random
import signal
from unittest import mock

os.environ.update(
    RAY_USAGE_STATS_ENABLED="0", WANDB_ERROR_REPORTING="false", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1"
)

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A background job ignores Ctrl-C, and one under nohup SIGHUP. The commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def forgotten_encodings():
    """Workers are sent every registered encoding, so one test's must not reach the next."""
    from thirtyone.envs.encodings import ENCODINGS

    with mock.patch.dict(ENCODINGS):
        yield


@pytest.fixture(autouse=True)
def seeded_deals():
    """Matches that are given no seed, such as the browser's, are dealt alike in every run of a test."""
    with mock.patch("secrets.randbits", random.Random(0).getrandbits):
        yield


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    from helpers import Outcome

    from thirtyone.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """A finished PPO run with several checkpoints. Tests must not change it."""
    from helpers import TINY

    from thirtyone.train import train

    return train(TINY, tmp_path_factory.mktemp("runs") / "tiny").folder
