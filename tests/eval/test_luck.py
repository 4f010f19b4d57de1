import json

import numpy as np
import pytest

from thirtyone.agents import Critic, load_agent
from thirtyone.envs import Match, load_rules
from thirtyone.envs.encodings.all_hands import feature_count
from thirtyone.envs.game import tally
from thirtyone.eval import GameRecord, evaluate, record_match, tournament
from thirtyone.eval.luck import LuckEstimator, shipped_critic
from thirtyone.eval.matches import Lineup
from thirtyone.eval.statistics import WIN_UNIT, DealSums


def bad_critic(players):
    random = np.random.default_rng(0)
    shapes = (8, feature_count(players)), (players, 8)
    return Critic([(random.normal(size=shape).astype("f4"), np.ones(shape[0], "f4")) for shape in shapes], None, True)


def played(agents, rules, deals, critic):
    return Lineup(tuple(map(load_agent, agents)), load_rules(rules), 0, luck=LuckEstimator(critic)).play(0, deals)


@pytest.mark.parametrize(
    ("agents", "rules"),
    [
        (["random", "expert"], {"lives": 1, "jokers": 2}),
        (["expert", "guide", "random"], {"preset": "blind", "lives": 1, "goal": "dealer_picks"}),
        (["guide", "random"], {"target_points": 30}),
        (["guide"] * 7, {"preset": "scat", "lives": 1}),
    ],
)
def test_luck_has_a_mean_of_zero_however_bad_the_network(agents, rules):
    tallies = played(agents, rules, 2400 // len(agents) ** 2, bad_critic(len(agents)))
    luck = (tallies[..., tally.WINS] - tallies[..., -1] / WIN_UNIT).sum(1)
    assert luck.std() > 0.3 and (abs(luck.mean(0)) < 3 * luck.std(0) / np.sqrt(len(luck))).all()


def test_a_match_is_worth_several_and_the_intervals_cover():
    pool = played(["champion", "expert"], "texas", 700, shipped_critic(2))[:, :, 0, -1].sum(1)
    (whole := DealSums(2, unit=WIN_UNIT)).add(pool)
    low, high = whole.rate_interval()
    assert whole.effective_matches > 4 * whole.matches and low < 0.58 < high  # as 100,000 plain matches have it
    random, covered = np.random.default_rng(0), 0
    for _ in range(2000):
        (sums := DealSums(2, unit=WIN_UNIT)).add(random.choice(pool, 100))
        low, high = sums.rate_interval()
        covered += low <= whole.rate <= high
    assert 0.935 < covered / 2000 < 0.97


def test_it_works_with_versus_precision_and_tournaments():
    options = {"matches": 60, "versus": "guide", "remove_luck": True}
    found = evaluate("expert", "champion", **options)
    (result,), (plain,) = found.results, evaluate("expert", "champion", matches=60, versus="guide").results
    assert found == evaluate("expert", "champion", batch_size=14, **options) and "worth matches" in found._repr_html_()
    assert result.plain_win_rate == plain.win_rate and np.ptp(result.versus.ci95) < np.ptp(plain.versus.ci95)
    assert tournament(["expert", "champion"], matches=60, remove_luck=True).results[0].win_rate == result.win_rate
    (precise,) = evaluate(
        "expert", "champion", rules={"lives": 1}, precision=0.02, matches=1999, remove_luck=True
    ).results
    assert precise.matches == 1000


def test_a_folder_of_records(cli):
    records = [record_match(["expert", "guide"], seed=seed) for seed in range(12)]
    for number, record in enumerate([*records, GameRecord.from_match(Match(seed=0))]):
        record.save(f"games/{number}.json")
    outcome = cli("eval", "games", "--remove-luck", "--json")
    expert, _ = json.loads(outcome.out)["results"]
    luck = np.mean([LuckEstimator(shipped_critic(2)).of_record(record)[:, 0].sum() for record in records])
    assert (expert["agent"], expert["matches"]) == ("expert", 12) and "12.json" in outcome.err
    assert expert["plain_win_rate"] == np.mean([record.replay().winner == 0 for record in records])
    assert expert["win_rate"] == pytest.approx(expert["plain_win_rate"] - luck, abs=1e-4) and luck != 0


def test_a_stacked_deck_is_no_luck():
    from helpers import knock_out_round, stacked

    knock_out_round(match := stacked(["AS KS 9S", "2C 3D 4H"]))
    assert not LuckEstimator(shipped_critic(2)).of_record(GameRecord.from_match(match)).any()
