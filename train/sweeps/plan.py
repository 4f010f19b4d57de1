"""Which configs a sweep tries, and how their results are ranked. Nothing here needs Ray."""

import itertools
import math
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...agents.specs import load_agent
from ...common.errors import InputError, brief, option_name, warn
from ...common.values import plain, typed_count, whole_number
from ...common.yaml_file import normal_key, parse_yaml
from ...eval.statistics import Interval, t_quantile
from ..config.loading import ConfigSpec, Overrides, load_config, parse_overrides, warn_of_idle_keys

_RANGE = re.compile(r"(log:)?(.+?)\.\.(.+)")
_MOST_TRIALS = 10_000


@dataclass(frozen=True)
class SweepPlan:
    """Each candidate is trained once with each seed, then plays `matches` against `against`."""

    settings: list[dict[str, Any]]  # what sets each candidate apart
    configs: list[dict[str, Any]]
    seeds: list[int]
    against: str
    matches: int
    threads: int

    @property
    def trials(self) -> list[tuple[int, int]]:
        """The candidate's index and the seed of each trial."""
        return list(itertools.product(range(len(self.configs)), self.seeds))


@dataclass(frozen=True)
class Ranked:
    """A candidate's mean win rate over the seeds that finished."""

    candidate: int
    settings: dict[str, Any]
    win_rate: float
    ci95: Interval
    win_rates: list[float]


def _draw(key: str, text: Any, random: np.random.Generator) -> float:
    found = _RANGE.fullmatch(str(text))
    low, high = (parse_yaml(found[index], key).data if found else None for index in (2, 3))
    if not (found and isinstance(low, int | float) and isinstance(high, int | float) and low < high):
        raise InputError(f"{key}: a range is LOW..HIGH or log:LOW..HIGH, with LOW below HIGH, not {brief(text)}")
    if found[1] and low <= 0:
        raise InputError(f"{key}: a logarithmic range must lie above 0")
    value = math.exp(random.uniform(math.log(low), math.log(high))) if found[1] else random.uniform(low, high)
    return (
        round(value)
        if None not in (typed_count(found[2]), typed_count(found[3])) and high > 1
        else float(f"{value:.3g}")
    )


def plan_sweep(
    config: ConfigSpec,
    *,
    overrides: Overrides = (),
    grid: Mapping[str, Sequence[Any]] | None = None,
    ranges: Mapping[str, str] | None = None,
    samples: int = 4,
    seeds: Sequence[int] = (0, 1, 2),
    against: str = "expert",
    matches: int = 20_000,
    threads: int = 1,
) -> SweepPlan:
    """Plan a sweep: every point of a grid, with each of some random draws. All are checked before any is trained.

    Args:
        config: The base config, as for `load_config`.
        overrides: Changes for every candidate.
        grid: The values to try for each key.
        ranges: For each key to draw, `LOW..HIGH` or `log:LOW..HIGH`.
        samples: The number of draws from `ranges`.
        seeds: Each candidate is trained once with each.
        against: The opponent by which candidates are ranked.
        matches: The matches that each trial plays against it.
        threads: The cores of each trial.

    Returns:
        The plan, for `sweep`.

    Raises:
        InputError: A candidate's config is not valid, or there are too many trials.
    """
    grid, ranges, seeds, against = plain(grid or {}), dict(ranges or {}), plain(seeds), plain(against)
    if fixed := {"seed", "threads"} & {normal_key(key) for key in (*grid, *ranges)}:
        raise InputError(f"{fixed.pop()} cannot be searched over; it has an option of its own")
    if empty := [key for key, values in grid.items() if not isinstance(values, list | tuple) or not values]:
        raise InputError(f"{empty[0]}: a grid needs a list of values")
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError(f"seeds must be one or more different numbers, not {list(seeds)}")
    samples = whole_number("samples", samples, 1) if ranges else 1
    if (count := samples * len(seeds) * math.prod(map(len, grid.values()))) > _MOST_TRIALS:
        raise InputError(f"this sweep has {count:,} trials; the limit is {_MOST_TRIALS:,}")
    seeds = [whole_number("a seed", seed, 0) for seed in seeds]
    random = np.random.default_rng(seeds)
    draws = [{key: _draw(key, text, random) for key, text in ranges.items()} for _ in range(samples)]
    settings = [
        dict(zip(grid, point, strict=True)) | draw for point in itertools.product(*grid.values()) for draw in draws
    ]
    for key in {"seed", "threads"} & {normal_key(key) for key, _ in parse_overrides(overrides)}:
        warn(f"a sweep sets {key} itself; use " + option_name(f"`{key.rstrip('s')}s`", f"--{key.rstrip('s')}s"))
    common = dict(parse_overrides(overrides)) | {"threads": (threads := whole_number("threads", threads, 1))}
    configs, opponent = [load_config(config, common | changes) for changes in settings], load_agent(against)
    for each in configs:
        warn_of_idle_keys(each)
    # Show each setting as the schema read it, such as `yes` or `2e6`.
    for changes, each in zip(settings, configs, strict=True):
        read = {key: getattr(each, normal_key(key), value) for key, value in changes.items()}
        changes |= {key: value for key, value in read.items() if isinstance(value, int | None)}
    for players in {players for each in configs for players in each.players}:
        opponent.check_table(players)
    return SweepPlan(
        settings,
        [each.to_dict() for each in configs],
        seeds,
        against,
        whole_number("matches", matches, 1),
        threads,
    )


def rank(plan: SweepPlan, finals: Mapping[int, tuple[float, float]]) -> list[Ranked]:
    """Rank the candidates, best first, from each finished trial's win rate and the half-width of its interval."""
    ranking = []
    for candidate, settings in enumerate(plan.settings):
        done = [finals[index] for index, trial in enumerate(plan.trials) if trial[0] == candidate and index in finals]
        if not done:
            continue
        rates = [rate for rate, _ in done]
        seed_margin = t_quantile(len(rates)) * statistics.stdev(rates) / math.sqrt(len(rates)) if len(rates) > 1 else 0
        # All seeds play the same deals, so the luck of those deals does not average out.
        mean, margin = (
            statistics.fmean(rates),
            math.hypot(seed_margin, statistics.fmean(half for _, half in done)),
        )
        ranking.append(Ranked(candidate, settings, mean, (max(mean - margin, 0), min(mean + margin, 1)), rates))
    return sorted(ranking, key=lambda entry: -entry.win_rate)
