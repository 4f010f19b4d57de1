"""Bradley-Terry ratings on the Elo scale, with jackknife intervals."""

import math

import numpy as np

from .statistics import Interval, t_quantile

GROUPS = 50  # the deals are split into this many groups, and the jackknife leaves out one at a time

_ELO = 400 / math.log(10)
_PRIOR_WINS = 0.5  # each way between every pair, so that an agent who never wins has a finite rating


def _fit(wins: np.ndarray) -> np.ndarray:
    import choix  # late, as it loads most of SciPy

    wins = wins.clip(0)  # with luck taken out, a hopeless agent's wins may be negative
    return _ELO * choix.ilsr_pairwise_dense((wins + _PRIOR_WINS) * (1 - np.eye(len(wins))), max_iter=10_000)


def rate(wins: np.ndarray) -> list[tuple[float, Interval]]:
    """Return each agent's rating and 95% interval from `wins[group, winner, loser]`. The ratings average 0."""
    wins = wins[wins.any(axis=(1, 2))]
    total = wins.sum(axis=0)
    groups = len(wins)
    ratings = _fit(total)
    partial = np.array([_fit(total - group) for group in wins] or [ratings])
    variance = (groups - 1) * partial.var(axis=0)
    # With few deals, or deals that all end alike, the jackknife sees no spread. So the effect of one more win or loss
    # is added.
    variance = variance + (2 * _ELO / (total.sum(axis=0) + total.sum(axis=1) + 1)) ** 2
    margins = t_quantile(groups) * np.sqrt(variance)
    return [
        (rating, (rating - margin, rating + margin))
        for rating, margin in zip(ratings.tolist(), margins.tolist(), strict=True)
    ]
