"""Statistics over training seeds, after Agarwal and others, arXiv 2108.13264."""

import math
from collections.abc import Sequence

import numpy as np

from .statistics import Interval, t_quantile

ENOUGH_SEEDS = 5  # with fewer, a bootstrap's intervals are far too narrow
_RESAMPLINGS = 4000


def mean_with_interval(scores: Sequence[float]) -> tuple[float, Interval | None]:
    """Return the mean with Student's 95% interval, which is None for one seed."""
    mean = float(np.mean(scores))
    if len(scores) < 2:
        return mean, None
    half = t_quantile(len(scores)) * float(np.std(scores, ddof=1)) / math.sqrt(len(scores))
    return mean, (max(mean - half, 0.0), min(mean + half, 1.0))


def _interquartile_mean(scores: np.ndarray) -> np.ndarray:
    cut = scores.shape[-1] // 4
    return np.sort(scores)[..., cut : scores.shape[-1] - cut].mean(-1)


def _resampled(scores: Sequence[float], seed: int) -> np.ndarray:
    return np.random.default_rng(seed).choice(scores, (_RESAMPLINGS, len(scores)))


def _middle(values: np.ndarray) -> Interval:
    low, high = np.percentile(values, [2.5, 97.5]).tolist()
    return low, high


def iqm_with_interval(scores: Sequence[float]) -> tuple[float, Interval | None]:
    """Return the interquartile mean, which one collapsed run cannot drag down, with a bootstrap interval."""
    interval = _middle(_interquartile_mean(_resampled(scores, 0))) if len(scores) > 1 else None
    return float(_interquartile_mean(np.array(scores))), interval


def chance_to_beat(first: Sequence[float], second: Sequence[float]) -> tuple[float, Interval | None]:
    """Return the probability that a run of the first kind scores above one of the second, with its interval.

    A tie counts half.
    """

    def share(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        return np.mean([(np.sign(ours[..., [run]] - theirs).mean(-1) + 1) / 2 for run in range(ours.shape[-1])], axis=0)

    interval = _middle(share(_resampled(first, 0), _resampled(second, 1))) if min(len(first), len(second)) > 1 else None
    return float(share(np.array(first), np.array(second))), interval
