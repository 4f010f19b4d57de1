import shutil

import numpy as np
import pytest
from helpers import TINY, TINY_DISTIL

from thirtyone.agents import Checkpoint, MixtureAgent, load_agent
from thirtyone.envs import KNOCK, InputError, load_rules
from thirtyone.eval import ExactGame
from thirtyone.train import load_config, resume, train

LONGER = {"total_steps": 60_000, "tables": 256, "net_arch": [64], "batch_size": 256, "eval_every": 10**9}

KNOCKS_ONCE_ANYONE_HAS_MOVED = """
from thirtyone.envs import KNOCK

class Bot:
    def act(self, view):
        return KNOCK if view.events and KNOCK in view.legal_actions else view.legal_actions[0]
"""


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    return train(TINY | {"rules": "tiny", "sample_moves": True}, tmp_path_factory.mktemp("teacher") / "run").folder


def test_the_network_learns_the_mean_of_its_teachers(tmp_path):
    game = ExactGame("tiny")
    teachers = ["guide", "expert", "random"]
    run = train(TINY_DISTIL | LONGER | {"rules": "tiny", "teachers": teachers}, tmp_path / "run")
    student = load_agent(run.folder)
    assert student.samples

    policies = [game.policy_of(each) for each in teachers]
    mean = np.mean(policies, axis=0)
    learnt = game.policy_of(student)

    def distance(policy):
        return np.average(np.abs(learnt - policy).sum(1) / 2, weights=game.reach(mean))

    assert distance(mean) < 0.1 < min(map(distance, policies))


def test_it_plays_its_teachers_game_unless_told_otherwise(teacher):
    config = {"algorithm": "distil", "teachers": [str(teacher), "champion-2"]}
    assert load_config(config).rules == (load_rules("tiny"),)
    assert load_config(config | {"rules": "scat"}).rules == (load_rules("scat"),)


def test_a_folder_of_seeds_stands_for_each_of_its_runs(teacher, tmp_path):
    runs = [shutil.copytree(teacher, tmp_path / f"seed-{seed}") for seed in (0, 1)]
    config = {"algorithm": "distil", "teachers": [f"sample:{tmp_path}"]}
    assert load_config(config).teachers == tuple(f"sample:{run}" for run in runs)
    assert len(load_config(config | {"last_checkpoints": 2}).teachers) == 4

    (tmp_path / "seed-2").mkdir()
    with pytest.raises(InputError, match="seed-2 holds no"):
        load_config(config)


def test_a_run_stands_for_its_last_checkpoints(teacher):
    config = {"algorithm": "distil", "teachers": [f"greedy:{teacher}", "guide"], "last_checkpoints": 2}
    files = sorted((teacher / "checkpoints").iterdir())
    loaded = load_config(config)
    assert loaded.teachers == (f"greedy:{files[-2]}", f"greedy:{files[-1]}", "guide")
    assert load_config(loaded.to_dict()) == loaded
    with pytest.raises(InputError, match=f"has only {len(files)}"):
        load_config(config | {"last_checkpoints": 50})


def test_it_resumes_exactly_after_its_teacher_is_gone(teacher, tmp_path):
    copy = shutil.copytree(teacher, tmp_path / "teacher")
    config = TINY_DISTIL | {"teachers": str(copy), "save_seconds": 0}
    whole = train(config, tmp_path / "whole").folder

    def stop(status):
        if status.steps > 600:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "broken", progress=stop)
    shutil.rmtree(copy)
    resumed = resume(tmp_path / "broken").folder
    assert np.array_equal(Checkpoint.load(resumed).layers[0][0], Checkpoint.load(whole).layers[0][0])


def test_a_teacher_of_ones_own_is_shown_the_rounds_events(tmp_path):
    (tmp_path / "bot.py").write_text(KNOCKS_ONCE_ANYONE_HAS_MOVED)
    bot = f"{tmp_path / 'bot.py'}:Bot"
    keys = {"rules": "tiny", "teachers": bot, "total_steps": 10_000, "batch_size": 32}
    run = train(TINY_DISTIL | LONGER | keys, tmp_path / "run")
    game = ExactGame("tiny")
    taught = game.policy_of(bot)
    knocks = (game.action_ids == KNOCK) & (taught == 1)
    assert game.policy_of(str(run.folder))[knocks].mean() > 0.8


def test_teachers_that_cannot_teach_are_refused(tmp_path):
    MixtureAgent(["guide", "expert"]).save(tmp_path / "mixture.safetensors")
    for teachers, cause in (
        ([], "name the agents"),
        ("exprt", "did you mean 'expert'"),
        (str(tmp_path / "mixture.safetensors"), "name the members"),
    ):
        with pytest.raises(InputError, match=f"teachers.*{cause}"):
            load_config({"algorithm": "distil", "teachers": teachers})
