"""`sample:`, `greedy:` and mixtures."""

import dataclasses
import json
from collections import Counter

import pytest
from helpers import FIXTURES, TINY

from thirtyone.agents import Checkpoint, MixtureAgent, load_agent
from thirtyone.envs import InputError, Match
from thirtyone.eval import evaluate, record_match, solve
from thirtyone.train import resume, train


def test_a_sampling_network_draws_from_its_probabilities(tiny_run):
    view, agent = Match(2, seed=0).view(), load_agent(f"sample:{tiny_run}")
    counts = Counter(agent.act(view) for _ in range(4000))
    assert {action: count / 4000 for action, count in counts.items()} == pytest.approx(
        agent.probabilities(view), abs=0.03
    )
    assert len({load_agent(f"greedy:{tiny_run}").act(view) for _ in range(20)}) == 1
    assert record_match([agent, agent], seed=1).actions == record_match([agent, agent], seed=1).actions


def test_a_checkpoint_keeps_its_default_and_a_prefix_overrides_it(tiny_run, tmp_path):
    dataclasses.replace(Checkpoint.load(tiny_run), samples=True).save(file := tmp_path / "mixed.safetensors")
    specs = [file, f"sample:{tiny_run}", f"greedy:{file}", tiny_run]
    results = [evaluate(spec, "random", matches=400).results[0] for spec in specs]
    assert [result.mode for result in results] == ["sample", "sample", "greedy", "greedy"]
    assert results[0].win_rate == results[1].win_rate != results[2].win_rate == results[3].win_rate
    assert load_agent(FIXTURES / "checkpoint-v3.safetensors").samples


def test_reports_say_how_each_network_was_played(cli):
    words = "sample:champion", "--against", "champion", "--matches", 10
    text = cli("eval", *words).out
    assert "sample:champion drew its moves" in text and "champion played its most likely moves" in text
    for result in json.loads(cli("tournament", "sample:champion", "champion", "--matches", 10, "--json").out)[
        "results"
    ]:
        assert (
            (result["mode"] == "sample")
            == (result["agent"] == "sample:champion")
            == (result["opponent_mode"] == "greedy")
        )


@pytest.mark.parametrize(
    "spec, cause", [("sample:guide", "neither"), ("sample:dqn", "action values"), ("greedy:nobody", "unknown")]
)
def test_a_prefix_needs_a_policy(spec, cause):
    with pytest.raises(InputError, match=cause):
        load_agent(spec)


def test_a_class_in_a_module_named_greedy_still_loads(tmp_path, monkeypatch):
    (tmp_path / "greedy.py").write_text("class Bot:\n    def act(self, view):\n        return view.legal_actions[0]\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert type(load_agent("greedy:Bot").bot).__name__ == "Bot"


def test_a_run_keeps_its_own_copies_of_prefixed_opponents_and_of_solutions(tiny_run, tmp_path):
    Checkpoint.load(tiny_run).save(tmp_path / "rival.safetensors")
    solve("tiny", seconds=0).agent.save(tmp_path / "solution")
    config = TINY | {"rules": "tiny", "opponents": {"sample:rival.safetensors": 1}, "eval_against": ["solution"]}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    with pytest.warns(match="not trained for"):
        train(tmp_path / "config.yaml", tmp_path / "run")
        (tmp_path / "rival.safetensors").unlink()
        (tmp_path / "solution").unlink()
        assert resume(tmp_path / "run", {"total_steps": 2304}).steps == 2304


class Witness:
    """Plays as `guide`, and notes that it was asked."""

    def __init__(self, asked):
        self.asked, self.guide = asked, load_agent("guide")

    def act(self, view):
        self.asked.append(self)
        return self.guide.act(view)


def test_a_mixture_keeps_one_member_for_a_whole_match():
    asked, chosen = [], Counter()
    members = [Witness(asked) for _ in range(3)]
    mixture = MixtureAgent([members[0], MixtureAgent(members[1:], [1, 0])], [1, 3])
    for seed in range(200):
        record_match([mixture, "guide"], seed=seed)
        (member,) = set(asked)
        chosen[members.index(member)] += 1
        asked.clear()
    assert chosen[2] == 0 and chosen[1] / 200 == pytest.approx(0.75, abs=0.08)


def test_a_mixture_wins_the_weighted_mean_of_its_members_rates():
    rates = [evaluate(agent, "guide").results[0].win_rate for agent in ("random", "expert")]
    (mixed,) = evaluate(MixtureAgent(["random", "expert"], [0.3, 0.7]), "guide").results
    assert mixed.win_rate == pytest.approx(0.3 * rates[0] + 0.7 * rates[1], abs=0.015)


@pytest.mark.parametrize("weights", [[1], [0, 0], [2, -1], [1, float("nan")], "ab"])
def test_weights_that_do_not_fit_are_refused(weights):
    with pytest.raises(InputError, match="weights must be 2 numbers"):
        MixtureAgent(["guide", "expert"], weights)
