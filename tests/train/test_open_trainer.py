"""Any network, any reward, any logger, and claims over seeds."""

import csv
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from helpers import FIXTURES, ROOT, TINY, TINY_DQN, TINY_ONE_SEAT, positions
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from thirtyone.agents import Checkpoint, Critic, load_agent
from thirtyone.envs import InputError, Match
from thirtyone.eval import evaluate
from thirtyone.eval.over_seeds import chance_to_beat, iqm_with_interval, mean_with_interval
from thirtyone.train import load_config, resume, sb3_env, train
from thirtyone.train.algorithms.optimiser import _orthogonalised
from thirtyone.train.runs.curve_log import read_scalars

OWN = """
import numpy as np, torch
from torch.nn import BatchNorm1d, Dropout, Linear, Sequential
class Net(torch.nn.Module):
    def __init__(self, layout, actions):
        super().__init__()
        self.layout = layout
        self.body = Sequential(Linear(layout.size, 8), BatchNorm1d(8), Dropout(0.1), Linear(8, actions))
    def forward(self, observations):
        return self.body(observations) + self.layout.split(observations)["score"]
class Narrow(Net):
    def forward(self, observations):
        return self.body(observations)[:, :3]
class Plain: pass
def lives(outcomes): return -outcomes.lives_lost
def scalar(outcomes): return 1.0
def nan(outcomes): return outcomes.share * np.nan
def broken(outcomes): return outcomes.nothing
"""


@pytest.fixture
def own(cli):
    Path("own.py").write_text(OWN)


def weights(run):
    return np.concatenate([array.ravel() for _, array in sorted(Checkpoint.load(run).weights.items())])


@pytest.mark.parametrize("base", [TINY, TINY_DQN], ids=["ppo", "dqn"])
@pytest.mark.parametrize("network", ["gru", "attention", "own.py:Net"])
def test_any_network_trains_resumes_and_plays(own, cli, base, network):
    config = base | {
        "network": network,
        "opponents": ["self", "past"],
        "snapshot_every": 512,
        "save_seconds": 0,
        "total_steps": 1024,
    }
    del config["net_arch" if "." in network else "encoding"]

    def stop(status):
        if status.steps == 768:
            raise KeyboardInterrupt

    whole = train(config, "whole").folder
    with pytest.raises(KeyboardInterrupt):
        train(config, "broken", progress=stop)
    assert np.array_equal(weights(resume("broken").folder), weights(whole))
    flags = ["--network", network] * ("." in network)
    assert cli("eval", whole, "--against", "guide", "--matches", 4, *flags).status == 0
    assert cli("advise", "--hand", "AS KS 2H", "--agent", whole, *flags).status == 0
    again = train(
        config
        | {
            "start_from": "whole",
            "opponents": "whole",
            "snapshot_every": 10**6,
            "total_steps": 256,
            "learning_rate": 1e-9,
            "optimizer": "adam",
        },
        "again",
    )
    assert "." in network or np.allclose(weights(again.folder), weights(whole), atol=1e-6)
    if flags:
        refused = cli("eval", whole)
        assert refused.status == 2 and "--network" in refused.err
        assert load_agent(whole, network=network).act(Match(seed=0).view()) in (0, 1, 2)


@pytest.mark.parametrize("network", ["gru", "attention"])
def test_a_network_with_memory_reads_the_order_of_the_turns(network, tmp_path):
    config = TINY | {"network": network, "encoding": "sequence", "total_steps": 256}
    checkpoint = Checkpoint.load(train(config, tmp_path / "run").folder)
    *_, match = positions(2, "texas", 0, knock_chance=0, limit=9)
    observations = np.tile(checkpoint.encoding.encode(match.view()), (2, 1))
    turns = checkpoint.encoding.layout(2).split(observations)["recent_turns"]
    turns[1, [0, 2]] = turns[1, [2, 0]]
    first, second = checkpoint.to_torch()(torch.tensor(observations))
    assert (first - second).abs().max() > 1e-6
    assert checkpoint.to_torch()(torch.tensor(observations[:0])).shape == (0, 11)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("network=own.py:Narrow", r"shape \[3, 11\], not shape \[3, 3\]"),
        ("network=own.py:Plain", "subclass of torch.nn.Module"),
        ("network=own.py:Nett", "did you mean 'Net'"),
        ("network=lstm", "unknown network"),
        ("reward=own.py:scalar", "must return shape"),
        ("reward=own.py:nan", "NaN"),
        ("reward=own.py:broken", "AttributeError"),
        ("reward=own.py:none", "has no function none"),
    ],
)
def test_a_wrong_class_or_reward_is_refused_before_training(own, change, cause):
    with pytest.raises(InputError, match=cause):
        train("quickstart", "run", [change])
    assert not Path("run").exists()


@pytest.mark.parametrize("base", [TINY, TINY_DQN, TINY_ONE_SEAT], ids=["ppo", "dqn", "one seat"])
def test_a_users_reward_can_restate_ours(own, base):
    base = base | {"episode": "match"}
    assert np.array_equal(
        weights(train(base | {"reward": "own.py:lives"}, "own").folder),
        weights(train(base | {"reward": "lives"}, "ours").folder),
    )


@pytest.mark.parametrize("larger", [{"encoding": "odds"}, {"net_arch": [16, 16, 16]}], ids=["fields", "layers"])
def test_a_run_starts_from_a_smaller_network_with_the_same_play(larger, tiny_run, tmp_path):
    still = {"start_from": str(tiny_run), "optimizer": "adam", "learning_rate": 1e-12, "total_steps": 256}
    with pytest.raises(InputError, match=r"needs net_arch: \[16\]"):
        load_config(TINY | still | {"net_arch": [16, 8]})
    run = train(TINY | still | larger, tmp_path / "run")
    for match in positions(2, "texas", 0, limit=20):
        assert load_agent(run.folder).probabilities(match.view()) == pytest.approx(
            load_agent(tiny_run).probabilities(match.view()), abs=1e-5
        )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("base", [TINY, TINY_DQN], ids=["ppo", "dqn"])
def test_stable_baselines_callbacks_and_logger(base, tmp_path):
    from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
    from stable_baselines3.common.callbacks import CheckpointCallback, StopTrainingOnMaxEpisodes
    from stable_baselines3.common.logger import configure

    callbacks = [
        CheckpointCallback(16, tmp_path / "saves"),
        MaskableEvalCallback(sb3_env(2, encoding="compact"), eval_freq=32, n_eval_episodes=2, verbose=0),
    ]
    run = train(base, tmp_path / "run", callbacks=callbacks, logger=configure(str(tmp_path / "log"), ["json"]))
    assert sorted(Checkpoint.load(file).steps for file in (tmp_path / "saves").iterdir()) == [512, 1024, 1536, 2048]
    assert np.array_equal(weights(run.folder), weights(train(base, tmp_path / "plain").folder))
    logged = [json.loads(line) for line in (tmp_path / "log" / "progress.json").read_text().splitlines()]
    assert logged[-1]["win_rate/guide"] == run.win_rates["guide"] and -1 <= logged[-1]["eval/mean_reward"] <= 1
    assert train(base, tmp_path / "short", callbacks=StopTrainingOnMaxEpisodes(1)).steps < 2048


def test_progress_csv_and_tensorboard(tiny_run):
    rows, curves = (
        list(csv.DictReader((tiny_run / "progress.csv").read_text().splitlines())),
        read_scalars(tiny_run / "tensorboard"),
    )
    assert [int(row["step"]) for row in rows] == list(curves) and "win_rate/guide" in curves[0]
    for row, values in zip(rows, curves.values(), strict=True):
        assert {tag: float(text) for tag, text in row.items() if "/" in tag and text} == pytest.approx(values)
    events = EventAccumulator(str(tiny_run / "tensorboard")).Reload()
    assert b"net_arch: [16]" in events.Tensors("config")[0].tensor_proto.string_val[0]
    assert b"learning_rate" in events.PluginTagToContent("hparams")["_hparams_/session_start_info"]


def test_opponents_of_one_file_name_have_a_curve_each(tiny_run, tmp_path):
    paths = [tmp_path / name / "run" / "best.safetensors" for name in "ab"]
    for path in paths:
        Checkpoint.load(tiny_run).save(path)
    assert list(train(TINY | {"eval_against": paths, "total_steps": 256}, tmp_path / "c").win_rates) == [
        "run_best",
        "run_best-2",
    ]


def test_flags_are_honoured_and_the_printed_command_runs(own, cli):
    Path("c.yaml").write_text(yaml.safe_dump(TINY | {"total_steps": 256, "players": 3}))
    for name, flags in (
        ("cards", ["--encoding", "cards"]),
        ("hand_and_top", ["--encoding", f"{ROOT}/examples/own_encoding.py:HandAndTop"]),
        ("compact", ["--network", "own.py:Net"]),
    ):
        command = shlex.split(cli("train", "c.yaml", "--out", name, *flags).out.rpartition("Evaluate: thirtyone ")[2])
        assert Checkpoint.load(name).encoding.name == name and cli(*command, "--matches", 3).status == 0
    assert "--network" in command and "cannot change" in cli("train", "--resume", "cards", "--encoding", "compact").err
    assert "snapshot_every has no effect" in cli("train", "c.yaml", "--set", "snapshot_every=5").err
    assert "has no effect" in cli("eval", "guide", "--matches", 2, "--encoding", "cards").err


def test_the_critic_is_saved_and_knows_who_is_ahead():
    from helpers import stacked

    assert Critic.load(FIXTURES / "run-v2").places == 2
    critic = Critic.load(ROOT / "checkpoints" / "luck.safetensors")
    ahead, behind = critic.values(stacked(["AS KS 8S", "2C 3D 4H"], "5C"))
    assert ahead > 0.5 > -0.5 > behind


def test_muons_step_is_torchs():
    matrix = torch.nn.Parameter(torch.zeros(8, 20))
    matrix.grad = torch.randn(8, 20, generator=torch.Generator().manual_seed(0))
    (ours,) = _orthogonalised([matrix.grad.clone()])
    torch.optim.Muon([matrix], lr=1, weight_decay=0).step()
    assert torch.allclose(ours, -matrix, atol=0.03)


@pytest.mark.slow
def test_seeds_side_by_side_and_their_comparison(cli, tiny_run):
    Path("c.yaml").write_text(yaml.safe_dump(TINY))
    assert cli("train", "c.yaml", "--seeds", 0, 1, "--out", "a").status == 0
    assert np.array_equal(weights("a/seed-0"), weights(tiny_run)) and not np.array_equal(
        weights("a/seed-1"), weights(tiny_run)
    )
    assert cli("train", "--resume", "a", "--set", "total_steps=2304").out.count("2,304 steps") == 2
    assert "another gamma" in cli("train", "c.yaml", "--seeds", 1, 2, "--out", "a", "--set", "gamma=0.5").err
    found = json.loads(cli("compare", "a", tiny_run, "--matches", 100, "--json", "--plot", "c.svg", "--by", "time").out)
    group = found["groups"][0]
    assert group["win_rates"][0] == evaluate("a/seed-0", "guide", matches=100).results[0].win_rate
    assert group["mean"] == pytest.approx(np.mean(group["win_rates"])) and found["groups"][1]["mean_ci95"] is None
    assert (
        found["contests"][0]["verdict"] == "too few seeds to tell"
        and "seconds of training" in Path("c.svg").read_text()
    )
    assert cli("compare", "a", "nowhere").status == 2


def test_statistics_over_seeds():
    assert iqm_with_interval([0, 0.5, 0.5, 0.6, 0.6, 0.7, 0.5, 1])[0] == pytest.approx(0.55)
    assert chance_to_beat([1, 2, 3], [2, 0])[0] == pytest.approx(4.5 / 6)
    samples = np.random.default_rng(0).normal(0.5, 0.02, (2000, 3))
    assert 0.935 < np.mean([low <= 0.5 <= high for _, (low, high) in map(mean_with_interval, samples)]) < 0.965
