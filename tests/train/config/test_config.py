import re

import numpy as np
import pytest
import yaml
from helpers import EVERY_TINY, TINY

from thirtyone.agents import load_agent
from thirtyone.envs import InputError, load_rules
from thirtyone.eval import evaluate
from thirtyone.train import load_config, train
from thirtyone.train.config.loading import shipped_configs
from thirtyone.train.registry import ALGORITHMS

TYPED = "Algorithm: DQN\nlearning_rate: 1e-4\ntotal_steps: 2e6\ntables: 2_000\n"
TYPED += "double: No\nequal-stakes: YES\nrules: Scat\nopponents: Expert\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_config_as_people_type_and_save_it(tmp_path, encoding, line_end):
    (tmp_path / "c.yaml").write_bytes(TYPED.replace("\n", line_end).encode(encoding))
    config = load_config(tmp_path / "c.yaml")
    assert (config.algorithm, config.learning_rate, config.total_steps, config.tables) == (
        "dqn",
        1e-4,
        2_000_000,
        2000,
    )
    assert (config.double, config.equal_stakes, config.rules, config.opponents) == (
        False,
        True,
        (load_rules("scat"),),
        {"expert": 1},
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lerning_rate: 1", "line 2: lerning_rate.*'learning_rate'"),
        ("Seed: 2", "line 2: duplicate key 'Seed'.*line 1"),
        ("gamma: 1.5", "line 2: gamma.*1, not 1.5"),
        ("total_steps: 2.5", "line 2: total_steps"),
        ("total_steps: yes", "line 2: total_steps.*number"),
        ("learning_rate: .nan", "line 2: learning_rate"),
        ("buffer_size: 10", "line 2: buffer_size.*only to algorithm dqn"),
        ("algorithm: dqn\nclip_range: 0.1", "line 3: clip_range.*only to algorithm ppo"),
        ("algorithm: pop", "line 2: algorithm.*'ppo'"),
        ("players:\n  - 2\n  - 10", "line 4: players.*2 to 9"),
        ("rules:\n  preset: scat\n  livs: 2", "line 4: rules.livs.*'lives'"),
        ("rules:\n  - texas\n  - lives: 0", "line 4: rules.lives"),
        ("opponents:\n  self: 1\n  expret: 1", "line 4: opponents.expret.*'expert'"),
        ("opponents: slef", "line 2.*'self'"),
        ("opponents: {self: -1}", "line 2: opponents.self.*weight"),
        ("encoding: cards\nplayers: [2, 3]", "line 3: players.*compact"),
        ("reward: win\nequal_stakes: yes", "line 3: equal_stakes"),
        ("start_from: dqn", "line 2: start_from.*algorithm: dqn"),
        ("device: gpu", "line 2: device"),
        ("tables: [1", "not valid YAML"),
        ("rules:\n\tlives: 2", "line 3.*tabs"),
        ("tables: !!python/object/apply:os.getcwd []", "line 2.*tags"),
        ("---\nseed: 2", "second YAML document"),
        pytest.param("tables: " + "[" * 20_000, "levels deep", id="nested"),
        ("tables: &a [*a]", "alias"),
        pytest.param(
            "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30)),
            "too large",
            id="aliases",
        ),
        pytest.param("#" * 200_000, "too large", id="huge"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(f"seed: 1\n{text}\n")
    with pytest.raises(InputError, match=f"mine.yaml.*{cause}"):
        load_config(tmp_path / "mine.yaml")


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_load_and_their_resolved_form_does_too(name):
    config = load_config(name.upper())
    assert load_config(config.to_dict()) == config


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_set_reaches_every_key(algorithm):
    changed = load_config(
        EVERY_TINY[algorithm] | {"rules": ["scat", {"lives": 5}], "opponents": {"past": 2, "guide": 1}}
    )
    texts = [
        f"{key}={yaml.safe_dump([value], default_flow_style=True).strip()[1:-1]}"
        for key, value in changed.to_dict().items()
    ]
    assert load_config({}, texts) == changed


def test_set_reaches_rule_options_and_weights():
    config = load_config({"rules": "scat"}, ["rules.lives=4", "opponents.expert=3", "Learning-Rate=3e-4"])
    assert (config.rules, config.opponents, config.learning_rate) == (
        (load_rules("blitz"),),
        {"self": 1, "expert": 3},
        3e-4,
    )
    for text, cause in (
        ("sed=1", "^overrides: sed.*'seed'"),
        ("seed", "^overrides needs key=value"),
        ("seed.x=1", "no entry"),
        ("rules.livs=1", "^overrides.*'lives'"),
    ):
        with pytest.raises(InputError, match=cause):
            load_config("quickstart", [text])


def test_paths_are_found_beside_the_config(tmp_path):
    (tmp_path / "house.yaml").write_text("lives: 7")
    (tmp_path / "c.yaml").write_text("rules: house.yaml")
    assert load_config(tmp_path / "c.yaml", ["rules.county=yes"]).rules == (load_rules({"lives": 7, "county": True}),)


def test_tags_and_merges_load_as_in_any_yaml(tmp_path):
    (tmp_path / "c.yaml").write_text(
        "base: &base {tables: 64, seed: 1}\n<<: *base\nseed: !!int 2\nlearning_rate: !!float 3e-4\n"
        "rules:\n  - &house {preset: scat, lives: 5}\n  - {<<: *house, jokers: 1}\n"
    )
    config = load_config(tmp_path / "c.yaml")
    assert (config.tables, config.seed, config.learning_rate) == (64, 2, 3e-4)
    assert config.rules[1] == load_rules({"preset": "scat", "lives": 5, "jokers": 1})


@pytest.mark.parametrize(
    ("algorithm", "theirs", "ours"),
    [("ppo", "num_envs", "tables"), ("ppo", "n_envs", "tables"), ("ppo", "n_steps", "rollout_steps"),
     ("dqn", "n_steps", "n_step"), ("ppo", "cuda", "device"), ("ppo", "total_timesteps", "total_steps"),
     ("ppo", "clip_coef", "clip_range"), ("dqn", "clip_coef", None), ("ppo", "num_minibatches", None),
     ("ppo", "target_kl", None), ("dqn", "gradient_steps", None), ("ppo", "env_id", None), ("dqn", "tau", None)],
)  # fmt: skip
def test_another_trainers_key_gets_the_right_hint_or_none(algorithm, theirs, ours):
    with pytest.raises(InputError, match="unknown key") as caught:
        load_config({"algorithm": algorithm, theirs: 8})
    assert re.findall(r"did you mean '(\w+)'", str(caught.value)) == ([ours] if ours else [])


def test_numpy_values_work_wherever_pythons_do():
    given = {"players": np.array([2, 3]), "opponents": {"self": np.float32(0.5), np.str_("guide"): np.int64(2)}}
    plain = {"players": [2, 3], "opponents": {"self": 0.5, "guide": 2}}
    assert load_config(given, {"seed": np.int8(3)}) == load_config(plain, {"seed": 3})
    assert evaluate("guide", np.array(["random"]), players=np.arange(2, 4), matches=np.int64(6)) == evaluate(
        "guide", "random", players=[2, 3], matches=6
    )


def test_home_folders_and_budgets_as_people_write_them(tiny_run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tiny_run.parent))
    (tmp_path / "c.yaml").write_text("start_from: ~/tiny\nnet_arch: 16\nopponents: [~/tiny, search:1e4]\n")
    config = load_config(tmp_path / "c.yaml")
    assert [load_agent(spec).name for spec in config.opponents] == ["~/tiny", "search:10000"]


def test_a_message_names_the_flag_or_the_argument_that_was_used(cli, tiny_run):
    with pytest.raises(InputError, match=r"resume\(\), or choose another `out`"):
        train(TINY, tiny_run)
    assert "--resume, or choose another --out" in cli("train", "quickstart", "--out", tiny_run).err
    assert "--set: sed" in cli("train", "quickstart", "--set", "sed=1").err
