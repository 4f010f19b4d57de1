import pytest
from helpers import TINY

from thirtyone.envs import InputError
from thirtyone.train import plan_sweep
from thirtyone.train.sweeps.plan import rank


def test_a_plan_crosses_the_grid_with_draws_and_seeds():
    plan = plan_sweep(
        TINY,
        grid={"net_arch": [[8], [8, 8]]},
        ranges={"learning_rate": "log:1e-4..1e-2", "n_epochs": "1..4"},
        samples=3,
    )
    assert len(plan.trials) == 18 and len({config["learning_rate"] for config in plan.configs}) == 3
    assert all(1e-4 <= config["learning_rate"] <= 1e-2 and config["threads"] == 1 for config in plan.configs)
    for options, cause in (
        ({"grid": {"gama": [1]}}, "'gamma'"),
        ({"ranges": {"gamma": "1..0"}}, "LOW..HIGH"),
        ({"seeds": [1, 1]}, "different"),
    ):
        with pytest.raises(InputError, match=cause):
            plan_sweep(TINY, **options)


def test_the_ranking_counts_the_spread_between_seeds():
    plan = plan_sweep(TINY, grid={"gamma": [0.9, 1]})
    best, other = rank(plan, {index: (rate, 0.01) for index, rate in enumerate([0.5, 0.5, 0.5, 0.5, 0.6, 0.7])})
    assert (best.settings, other.ci95) == ({"gamma": 1}, pytest.approx((0.49, 0.51)))
    assert best.ci95 == pytest.approx((0.351, 0.849), abs=1e-3)
