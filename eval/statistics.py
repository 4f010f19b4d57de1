"""Intervals for matches that come in groups, one group for each deal.

Matches of one deal are not independent, so the unit of sampling is the deal. All sums are ints, which
makes them the same however the deals were split into batches.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

Interval = tuple[float, float]

WIN_UNIT = 1 << 16  # what a win counts where luck has been taken out, so that fractions of one are ints


def t_quantile(samples: int) -> float:
    """Return the multiple of a standard error that gives a 95% interval from so many samples."""
    return float(stdtrit(max(samples - 1, 1), 0.975))


def wilson(rate: float, trials: float, quantile: float) -> Interval:
    """Return Wilson's interval for a rate, which holds near 0 and 1 too."""
    spread = quantile**2 / trials
    centre = (rate + spread / 2) / (1 + spread)
    half = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return max(min(centre - half, rate), 0.0), min(max(centre + half, rate), 1.0)


@dataclass
class DealSums:
    """Running sums of a count per deal, such as wins in its `per_deal` matches."""

    per_deal: int
    deals: int = 0
    total: int = 0
    squares: int = 0
    unit: int = 1  # the count of one win

    def add(self, counts: np.ndarray) -> None:
        """Count more deals."""
        self.deals += len(counts)
        self.total += int(counts.sum())
        self.squares += int((counts * counts).sum())

    @property
    def matches(self) -> int:
        """The number of matches counted."""
        return self.deals * self.per_deal

    @property
    def rate(self) -> float:
        """The mean count in a match, in wins."""
        return self.total / self.unit / self.matches

    @property
    def variance(self) -> float:
        """The variance of `rate`. One match's worth is added, so that a few alike deals do not imply certainty."""
        scatter = (self.squares - self.total**2 / self.deals) / self.unit**2
        scatter += 1 if self.unit == 1 else 0.25  # with its luck taken out, a match strays less
        return scatter / max(self.deals - 1, 1) / (self.deals * self.per_deal**2)

    @property
    def effective_matches(self) -> float:
        """How many matches on unrelated deals would be as precise."""
        binomial = self.rate * (1 - self.rate)
        return binomial / self.variance if binomial > 0 else self.deals

    @property
    def _margin(self) -> float:
        return t_quantile(self.deals) * math.sqrt(self.variance)

    def rate_interval(self) -> Interval:
        """Return Wilson's interval at the effective sample size or, where luck has been taken out, Student's."""
        if self.unit > 1:
            return self.rate - self._margin, self.rate + self._margin  # like the rate itself, it may pass 0 or 1
        return wilson(self.rate, self.effective_matches, t_quantile(self.deals))

    def difference_interval(self) -> Interval:
        """Return Student's interval, as suits counts that are differences between two agents' wins."""
        return self.rate - self._margin, self.rate + self._margin


@dataclass
class Moments:
    """Running sums of estimates of a win rate, one from each match."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0

    def add(self, value: float) -> None:
        """Count one more match's estimate."""
        self.count += 1
        self.total += value
        self.squares += value**2

    @property
    def variance_of_mean(self) -> float:
        """The variance of the mean.

        One large deviation's scatter is added, so that quiet matches do not imply certainty.
        """
        return (self.squares - self.total**2 / self.count + 0.1**2) / (self.count - 1) / self.count

    def as_rate(self) -> tuple[float, Interval]:
        """Return the mean and Student's interval. Neither is clipped to the range of a rate, which would bias it."""
        mean = self.total / self.count
        half = t_quantile(self.count) * math.sqrt(self.variance_of_mean)
        return mean, (mean - half, mean + half)
