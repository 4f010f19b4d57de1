"""The defaults are one recipe, however a config is written, and they give way to the keys that are set."""

import pytest
import yaml
from helpers import TINY

from thirtyone.envs import InputError
from thirtyone.train import TrainConfig, load_config, train
from thirtyone.train.registry import ALGORITHMS


def test_quickstart_is_only_a_number_of_steps():
    assert load_config("quickstart") == load_config({"total_steps": 2.6e6})


@pytest.mark.parametrize("algorithm", [name for name in ALGORITHMS if name != "distil"])  # which needs teachers
def test_the_class_has_the_defaults_of_the_same_keys_in_yaml(algorithm):
    built = TrainConfig(algorithm=algorithm)
    loaded = load_config({"algorithm": algorithm})
    assert load_config(built) == loaded
    assert built.to_dict().items() <= loaded.to_dict().items()


@pytest.mark.parametrize(
    ("keys", "following"),
    [
        ({"reward": "win"}, {"equal_stakes": False, "share_exponent": 1}),
        ({"episode": "match"}, {"equal_stakes": False}),
        ({"max_episode_steps": 9}, {"learning_seats": "one"}),
        ({"critic_sees_cards": False}, {"learning_seats": "one"}),
        ({"network": "gru"}, {"encoding": "sequence"}),
        ({"algorithm": "dqn", "network": "gru"}, {"duelling": False}),
    ],
)
def test_a_default_gives_way_in_any_config(keys, following, tmp_path):
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(keys))
    for config in (load_config(tmp_path / "mine.yaml"), load_config("quickstart", keys)):
        assert config.to_dict().items() >= (keys | following).items()


def test_keys_that_were_both_set_must_agree():
    with pytest.raises(InputError, match="equal_stakes"):
        load_config({"equal_stakes": True}, {"reward": "win"})


@pytest.mark.parametrize(("variable", "threads"), [(None, 1), ("1", 1), ("2", 2), ("64", 4), ("many", 1)])
def test_a_run_takes_one_thread_unless_the_environment_asks_for_more(variable, threads, tmp_path, monkeypatch):
    monkeypatch.setattr("thirtyone.train.runs.hardware.available_cores", lambda: 4)
    monkeypatch.delenv("OMP_NUM_THREADS")
    if variable:
        monkeypatch.setenv("OMP_NUM_THREADS", variable)
    run = train(TINY | {"threads": None, "total_steps": 256}, tmp_path / "run")
    assert run.config.threads == threads
