import numpy as np
import pytest

from thirtyone.agents import load_agent
from thirtyone.envs import load_rules
from thirtyone.envs.game import tally
from thirtyone.eval.matches import Lineup
from thirtyone.eval.ratings import GROUPS, rate
from thirtyone.eval.statistics import DealSums


def wins_by_deal(agent, opponent, players, deals):
    lineup = Lineup((load_agent(agent), *[load_agent(opponent)] * (players - 1)), load_rules(), 0)
    return lineup.play(0, deals)[:, :, 0, tally.WINS].sum(axis=1)


def coverage(population, players, deals, interval):
    generator, truth, covered = np.random.default_rng(0), population.mean() / players, 0
    for _ in range(3000):
        sums = DealSums(players)
        sums.add(generator.choice(population, deals))
        low, high = interval(sums)
        covered += low <= truth <= high
    return covered / 3000


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("deals", [100, 1000])
def test_win_rate_intervals_cover_95_percent(players, deals):
    assert (
        0.935 < coverage(wins_by_deal("expert", "guide", players, 4000), players, deals, DealSums.rate_interval) < 0.97
    )


def test_with_only_a_handful_of_losses_they_err_on_the_safe_side():
    assert 0.95 < coverage(wins_by_deal("expert", "random", 2, 4000), 2, 100, DealSums.rate_interval) < 0.99


def test_difference_intervals_cover_95_percent():
    differences = wins_by_deal("champion", "guide", 2, 4000) - wins_by_deal("expert", "guide", 2, 4000)
    assert 0.935 < coverage(differences, 2, 300, DealSums.difference_interval) < 0.965


@pytest.mark.parametrize("counts", [[2], [0, 0, 0], [1, 1, 1]])
def test_a_few_alike_deals_do_not_claim_certainty(counts):
    sums = DealSums(2)
    sums.add(np.array(counts))
    low, high = sums.rate_interval()
    assert 0 <= low <= sums.rate <= high <= 1 and high - low > 0.5


def test_ratings_recover_known_strengths_with_honest_intervals():
    truth, generator, covered = np.array([120.0, 0, -120]), np.random.default_rng(0), []
    chances = 1 / (1 + 10 ** ((truth[None] - truth[:, None]) / 400))
    for _ in range(60):
        wins = np.triu(generator.binomial(20, chances, (GROUPS, 3, 3)), 1)
        wins += np.triu(20 - wins, 1).transpose(0, 2, 1)
        covered += [low <= true <= high for true, (_, (low, high)) in zip(truth, rate(wins.astype(float)), strict=True)]
    assert 0.9 < np.mean(covered) < 0.995
