import json
import shlex
from pathlib import Path

import pytest

from thirtyone.eval import exploit_by_search


@pytest.mark.slow
def test_the_estimated_gain_agrees_with_matches_really_played():
    """One life makes matches short. Against `guide` the gain is large enough for a count of wins to show it."""
    found = exploit_by_search("guide", rules={"lives": 1}, matches=300, seconds=10_000)
    (result,), (won, won_ci), (_, true_ci) = found.results, found.checks["matches_won"], found.checks["with_true_hands"]
    assert result.ci95[0] > 0.55 and won > 0.53
    assert won_ci[0] < result.win_rate < won_ci[1] and true_ci[0] < result.win_rate < true_ci[1]
    assert sum(source.gain for source in found.sources) == pytest.approx(result.win_rate - 0.5)
    assert max(found.sources, key=lambda source: source.gain).kind == "knocks"


def test_the_command_prints_positions_that_advise_takes(cli):
    found = json.loads(
        cli(
            "exploit",
            "expert",
            "--method",
            "search",
            "--players",
            3,
            "--rules",
            "county",
            "--matches",
            2,
            "--workers",
            1,
            "--json",
        ).out
    )
    assert found["results"][0].keys() >= {"win_rate", "ci95", "matches"} and "lower bound" in found["note"]
    for position in found["costliest"][:2]:
        advice = json.loads(cli(*shlex.split(position["command"])[1:], "--json").out)
        assert {position["played"], position["better"]} <= {
            f"{each['move']} {each.get('card', '')}".strip() for each in advice["alternatives"]
        }
    assert "goes with --method search" in cli("exploit", "guide", "--seconds", 5, "--method", "train").err
    assert "seconds must be" in cli("exploit", "guide", "--method", "search", "--seconds", 0).err


def test_a_users_class_can_be_exploited():
    class KnocksAtOnce:
        def act(self, view):
            return view.legal_actions[-1]

    assert exploit_by_search(KnocksAtOnce(), rules={"lives": 1}, matches=25, seconds=10_000).results[0].ci95[0] > 0.5


def test_a_short_search_says_so_and_shows_no_fine_figures(cli):
    printed = cli("exploit", "guide", "--method", "search", "--matches", 2, "--workers", 1).out
    assert "too short: 2 matches" in printed and "an estimate" in printed and "Where the gain" not in printed


def test_the_search_draws_a_curve_over_a_runs_checkpoints(cli, tiny_run):
    words = "--method", "search", "--rules", "tiny", "--matches", 2, "--workers", 1, "--curve", "--plot", "c.png"
    found = json.loads(cli("exploit", tiny_run, *words, "--json").out)
    steps = [result["steps"] for result in found["results"]]
    assert steps == sorted(set(steps)) and len(steps) == len(list(tiny_run.glob("checkpoints/*"))) > 1
    assert found["too_short"] and Path("c.png").exists()
