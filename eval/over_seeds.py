"""Statistics over training seeds, after Agarwal and others, arXiv 2108.13264."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from .statistics import Interval, t_quantile

ENOUGH_SEEDS = 5  # for a verdict; with three a side, no result at all could be significant
_MOST_PERMUTATIONS = 20_000


def mean_with_interval(scores: Sequence[float], most: float = 1.0) -> tuple[float, Interval | None]:
    """Return the mean with Student's 95% interval, which is None for one seed. A score is from 0 to `most`."""
    mean = float(np.mean(scores))
    if len(scores) < 2:
        return mean, None
    half = t_quantile(len(scores)) * float(np.std(scores, ddof=1)) / math.sqrt(len(scores))
    return mean, (max(mean - half, 0.0), min(mean + half, most))


def iqm_with_interval(scores: Sequence[float], most: float = 1.0) -> tuple[float, Interval | None]:
    """Return the interquartile mean, which one collapsed run cannot drag down, with Tukey and McLaughlin's interval.

    A percentile bootstrap would be too narrow with the few seeds that are usual.
    """
    ordered, cut = np.sort(scores), len(scores) // 4
    middle = ordered[cut : len(ordered) - cut]
    if len(middle) < 2:
        return float(middle.mean()), None
    winsorised_squares = ordered.clip(middle[0], middle[-1]).var() * len(ordered)
    mean, half = (
        float(middle.mean()),
        t_quantile(len(middle)) * math.sqrt(winsorised_squares / len(middle) / (len(middle) - 1)),
    )
    return mean, (max(mean - half, 0.0), min(mean + half, most))


def chance_to_beat(first: Sequence[float], second: Sequence[float]) -> tuple[float, Interval | None]:
    """Return the probability that a run of the first kind scores above one of the second, with its interval.

    A tie counts half. The interval is Newcombe's score interval for the Mann-Whitney statistic. Unlike a bootstrap's,
    it does not shrink to a point when every run of one kind is ahead.
    """
    pairs, size = len(first) * len(second), (len(first) + len(second)) / 2
    chance = float((np.sign(np.subtract.outer(first, second)).mean() + 1) / 2)
    if min(len(first), len(second)) < 2:
        return chance, None
    true = np.linspace(0, 1, 2001)
    variance = true * (1 - true) * (1 + (size - 1) * ((1 - true) / (2 - true) + true / (1 + true))) / pairs
    plausible = true[abs(true - chance) - 0.5 / pairs <= 1.96 * np.sqrt(variance)]
    return chance, (float(plausible[0]), float(plausible[-1]))


def permutation_p_value(first: Sequence[float], second: Sequence[float]) -> float:
    """Return how often the means would differ this much if the runs were shared between the two groups at random.

    Every way to share them is tried or, if there are too many, a seeded sample of the ways.
    """
    scores, count = np.array([*first, *second]), len(first)
    if math.comb(len(scores), count) <= _MOST_PERMUTATIONS:
        groups = scores[np.array(list(itertools.combinations(range(len(scores)), count)))]
    else:
        shuffled = np.random.default_rng(0).permuted(np.tile(scores, (_MOST_PERMUTATIONS, 1)), axis=1)
        groups = np.vstack([first, shuffled[:, :count]])
    gaps = abs(groups.mean(axis=1) - scores.mean())
    return float(np.mean(gaps >= gaps[0] - 1e-12))


def verdict(first: Sequence[float], second: Sequence[float]) -> str:
    """Say whether the first group's mean is `better` or `worse`, by a permutation test at the 5% level."""
    if min(len(first), len(second)) < ENOUGH_SEEDS:
        return "too few seeds to tell"
    if permutation_p_value(first, second) > 0.05:
        return "no clear difference"
    return "better" if np.mean(first) > np.mean(second) else "worse"
