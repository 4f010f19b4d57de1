import inspect

import gymnasium
import numpy as np
import pytest
import torch
from helpers import EVERY_TINY, TINY, TINY_NFSP, TINY_ONE_SEAT
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common import callbacks as stock
from stable_baselines3.common.logger import HParam
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from thirtyone.agents import Checkpoint
from thirtyone.envs import InputError
from thirtyone.train import sb3_env, train
from thirtyone.train.runs.curve_log import read_scalars

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CONFIGS = EVERY_TINY | {"one seat": TINY_ONE_SEAT, "nfsp": TINY_NFSP}
EVERY_ALGORITHM = pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)
SHORT = {"total_steps": 1024, "eval_every": 10**6, "rules": {"lives": 1, "max_laps": 3}}


def arena(**options):
    return sb3_env(2, **{"encoding": "compact", "rules": SHORT["rules"], "seed": 0} | options)


def stock_callbacks(folder, calls):
    often = {"eval_freq": 16, "n_eval_episodes": 2, "verbose": 0}
    return [
        stock.CheckpointCallback(16, str(folder), save_replay_buffer=True, save_vecnormalize=True),
        stock.EvalCallback(arena(on_illegal="lose"), stock.StopTrainingOnRewardThreshold(9), **often),
        MaskableEvalCallback(
            arena(), None, stock.StopTrainingOnNoModelImprovement(9), best_model_save_path=str(folder), **often
        ),
        stock.CallbackList([stock.LogEveryNTimesteps(256), stock.ProgressBarCallback()]),
        stock.EveryNTimesteps(512, stock.ConvertCallback(lambda *_: calls.append(1) or True)),
        stock.EventCallback(),
        stock.StopTrainingOnMaxEpisodes(10**6),
    ]


def test_the_list_of_stock_callbacks_is_whole(tmp_path):
    names = {
        name for name, kind in vars(stock).items() if inspect.isclass(kind) and issubclass(kind, stock.BaseCallback)
    }
    assert all(f"stock.{name}(" in inspect.getsource(stock_callbacks) for name in names - {"BaseCallback"})


@EVERY_ALGORITHM
def test_every_stock_callback_works(config, tmp_path):
    callbacks = stock_callbacks(tmp_path, calls := [])
    curves = read_scalars(train(config | SHORT, tmp_path / "run", callbacks=callbacks).folder / "tensorboard")
    assert [values["time/total_timesteps"] for step, values in curves.items() if step] == [256, 512, 768, 1024]
    assert "eval/mean_reward" in curves[512] and len(calls) == 2
    assert Checkpoint.load(tmp_path / "rl_model_512_steps.zip").steps == 512
    assert (tmp_path / "best_model.safetensors").exists()
    assert train(config | SHORT, tmp_path / "short", callbacks=stock.StopTrainingOnMaxEpisodes(1)).steps < 1024


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: stock.EvalCallback(arena()), "MaskableEvalCallback"),
        (lambda: stock.EvalCallback(gymnasium.make("thirtyone/ThirtyOne-v1", encoding="compact")), "illegal moves"),
        (lambda: stock.EveryNTimesteps(9, MaskableEvalCallback(arena(), use_masking=False)), "illegal moves"),
        (lambda: MaskableEvalCallback(arena(encoding="cards")), "'compact'"),
        (lambda: stock.StopTrainingOnRewardThreshold(1), "inside an evaluation"),
        (lambda: stock.CallbackList([stock.StopTrainingOnNoModelImprovement(1)]), "inside an evaluation"),
    ],
)
def test_one_that_would_fail_is_refused_before_training(make, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        train(TINY, tmp_path / "run", callbacks=make())
    assert not (tmp_path / "run").exists()


class EpisodeLogger(stock.BaseCallback):
    def __init__(self):
        super().__init__()
        self.infos = []

    def _on_step(self):
        assert ["episode" in info for info in self.locals["infos"]] == self.locals["dones"].tolist()
        self.infos += [info for info in self.locals["infos"] if info]
        for name, value in {
            "tensor": torch.ones((), requires_grad=True),
            "array": np.array(2.0),
            "row": np.full(1, 3),
        }.items():
            self.logger.record(f"own/{name}", value)
        self.logger.record("own/many", np.zeros(3))
        return True


@EVERY_ALGORITHM
def test_infos_tell_of_episodes_and_single_numbers_are_logged(config, tmp_path):
    folder = train(config | SHORT, tmp_path / "run", callbacks=(logger := EpisodeLogger())).folder
    assert len(logger.infos) > 50 and len(logger.model.ep_info_buffer) > 50
    for info in logger.infos:  # with one life, a round decides the match unless it is void
        if "is_success" in info and info["episode"]["r"]:
            assert info["is_success"] == (info["episode"]["r"] > 0)
        assert 1 <= info["episode"]["l"] <= 14
    assert {info.get("is_success") for info in logger.infos} >= {True, False}
    last = read_scalars(folder / "tensorboard")[1024]
    assert {tag: value for tag, value in last.items() if "own" in tag} == {
        "own/tensor": 1,
        "own/array": 2,
        "own/row": 3,
    }


def test_text_and_hyperparameters_reach_tensorboard(tmp_path):
    class Notes(stock.BaseCallback):
        def _on_training_start(self):
            self.folder = self.logger.get_dir()
            self.logger.record("hparams", HParam({"idea": "bold"}, {"win_rate/guide": 0}), exclude="csv")

        def _on_step(self):
            self.logger.record("notes/mood", "hopeful")
            return True

    curves = train(TINY | SHORT, tmp_path / "run", callbacks=(notes := Notes())).folder / "tensorboard"
    events = EventAccumulator(str(curves / "records")).Reload()
    assert notes.folder == str(curves)
    assert events.Tensors("notes/mood/text_summary")[-1].tensor_proto.string_val == [b"hopeful"]
    assert b"bold" in events.PluginTagToContent("hparams")["_hparams_/session_start_info"]
