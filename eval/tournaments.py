"""Every agent against every other, and together at mixed tables."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..agents.base import Agent, mode_of
from ..agents.default_game import players_for, rules_for
from ..agents.neural.critic import Critic
from ..agents.specs import AgentSpec, load_agent
from ..common.errors import InputError
from ..common.values import as_list, whole_number
from ..common.workers import Workers
from ..envs.game.rules import Rules, RulesSpec
from .evaluation import DEFAULT_MATCHES, Progress, check_batch_size, deals_for
from .matches import Lineup, play_lineups, spans
from .ratings import GROUPS, rate
from .results import Evaluation, PartialResults, Totals, wins_column
from .statistics import DealSums, Interval


@dataclass(frozen=True)
class Rating:
    """An agent's Bradley-Terry rating in one game.

    Attributes:
        agent: The agent's name.
        players: The size of the table.
        rules: The rules, as text.
        rating: On the Elo scale. The agents' ratings average 0.
        ci95: Its 95% interval.
    """

    agent: str
    players: int
    rules: str
    rating: float
    ci95: Interval


@dataclass(frozen=True)
class MixedTable:
    """The results at a table of several different agents.

    Attributes:
        agents: Their names, in their order round the table.
        players: The size of the table.
        rules: The rules, as text.
        matches: The matches played.
        win_rates: Each agent's share of the wins.
        ci95: The 95% interval of each.
    """

    agents: tuple[str, ...]
    players: int
    rules: str
    matches: int
    win_rates: tuple[float, ...]
    ci95: tuple[Interval, ...]


@dataclass
class Tournament(Evaluation):
    """What `tournament` found. `results` is the cross table: each agent alone against copies of each other one.

    Attributes:
        mixed: The results at mixed tables.
        ratings: The agents' ratings in each game, best first.
    """

    mixed: list[MixedTable] = field(default_factory=list)
    ratings: list[Rating] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        extra: dict[str, list[Any]] = {"mixed": self.mixed, "ratings": self.ratings}
        return super().to_dict() | {key: [dataclasses.asdict(row) for row in rows] for key, rows in extra.items()}


def _duels(agents: int, players: int) -> list[tuple[int, ...]]:
    # With two seats, one table serves both agents.
    pairs = [(a, b) for a, b in itertools.permutations(range(agents), 2) if players > 2 or a < b]
    return [(first, *[other] * (players - 1)) for first, other in pairs]


def _mixed_tables(agents: int, players: int, seed: int) -> list[tuple[int, ...]]:
    """Return two seeded seatings, each with every shift of the agents, so that all sit equally often."""
    if players == 2 or (agents == 2 and players == 3):
        return []
    random = np.random.default_rng(seed)
    tables = set()
    for _ in range(2):
        pattern = random.permutation(np.resize(random.permutation(agents), players))
        for shift in range(agents):
            table = tuple(((pattern + shift) % agents).tolist())
            # Every rotation of a seating is played anyway, so only the first in sorted order is listed.
            tables.add(min(table[turn:] + table[:turn] for turn in range(players)))
    return sorted(tables)


class _Table:
    """One seating and its running totals."""

    def __init__(self, entrants: tuple[int, ...], lineup: Lineup, is_duel: bool) -> None:
        self.entrants = entrants
        self.lineup = lineup
        self.is_duel = is_duel
        self.totals = [Totals(len(entrants)) for _ in entrants]
        self.group_wins = np.zeros((GROUPS, len(entrants)))

    @property
    def wins(self) -> list[DealSums]:
        return [totals.wins for totals in self.totals]

    def add(self, tallies: np.ndarray) -> None:
        groups = (self.wins[0].deals + np.arange(len(tallies))) % GROUPS
        column, unit = wins_column(tallies)
        np.add.at(self.group_wins, groups, tallies[..., column].sum(axis=1) / unit)
        for place, totals in enumerate(self.totals):
            totals.add(tallies[:, :, place:])


def _summarise(outcome: Tournament, names: list[str], players: int, rules: Rules, tables: list[_Table]) -> None:
    wins = np.zeros((GROUPS, len(names), len(names)))
    duels: dict[tuple[int, int], tuple[_Table, int]] = {}
    for table in tables:
        if not table.wins[-1].deals:
            continue
        entrants = table.entrants
        # A match's winner counts as beating each other seat. Under Luce's choice model that keeps the odds between any
        # two agents.
        for place, loser in itertools.product(range(players), entrants):
            if loser != entrants[place]:
                wins[:, entrants[place], loser] += table.group_wins[:, place]
        if table.is_duel:
            duels[entrants[0], entrants[1]] = table, 0
            if players == 2:
                duels[entrants[1], entrants[0]] = table, 1
        else:
            rates = tuple(sums.rate for sums in table.wins)
            intervals = tuple(sums.rate_interval() for sums in table.wins)
            seated = tuple(names[entrant] for entrant in entrants)
            outcome.mixed.append(MixedTable(seated, players, str(rules), table.wins[0].matches, rates, intervals))
    for (a, b), (table, place) in sorted(duels.items(), key=lambda duel: duel[0]):
        result = table.totals[place].result(names[a], names[b], str(rules), None)
        mode = mode_of(table.lineup.agents[place])
        opponent_mode = mode_of(table.lineup.agents[1 - place])
        outcome.results.append(
            dataclasses.replace(result, caveat=table.lineup.caveat, mode=mode, opponent_mode=opponent_mode)
        )
    wins_and_losses = wins.sum(axis=(0, 1)) + wins.sum(axis=(0, 2))
    if wins_and_losses.all():  # an interrupted run may have missed someone
        ratings = [Rating(name, players, str(rules), *rated) for name, rated in zip(names, rate(wins), strict=True)]
        outcome.ratings += sorted(ratings, key=lambda rating: -rating.rating)


def _seat(agents: list[Agent], players: int, rules: Rules, seed: int) -> list[_Table]:
    def table_of(entrants: tuple[int, ...], is_duel: bool) -> _Table:
        seated = tuple(agents[index] for index in entrants)
        return _Table(entrants, Lineup(seated, rules, seed), is_duel)

    duels = [table_of(entrants, is_duel=True) for entrants in _duels(len(agents), players)]
    mixed = [table_of(entrants, is_duel=False) for entrants in _mixed_tables(len(agents), players, seed)]
    return duels + mixed


def tournament(
    agents: Sequence[AgentSpec],
    *,
    players: int | Sequence[int] | None = None,
    rules: RulesSpec | Sequence[RulesSpec] | None = None,
    matches: int = DEFAULT_MATCHES,
    seed: int = 0,
    batch_size: int | None = None,
    workers: int = 1,
    address: str | None = None,
    progress: Progress | None = None,
    remove_luck: bool | Critic = False,
) -> Tournament:
    """Play agents against each other and at mixed tables, all on the same deals, and rate them.

    Args:
        agents: Two or more agents, with different names.
        players: One table size, or several. By default the agents' own, if they have just one, and else 2.
        rules: One rule set, or several. By default likewise the agents' own, and else `texas`.
        matches: The matches at each table.
        seed: Fixes the deals and the mixed tables.
        batch_size: The matches played at once. Like `workers` and `address`, it changes no result.
        workers: The number of processes.
        address: A Ray cluster to play on, or `local` to start one.
        progress: Called with the matches done and their total.
        remove_luck: Subtract the luck of each deal and draw, as the shipped critic or this one values it.

    Returns:
        The cross table, the mixed tables and the ratings. After Ctrl-C, they cover what had finished.

    Raises:
        InputError: An argument is not valid.
        AgentError: An agent raised, or moved illegally.
    """
    entrants = [load_agent(spec) for spec in as_list("agents", agents)]
    names = [agent.name for agent in entrants]
    if len(names) < 2 or len(set(names)) < len(names):
        raise InputError(f"a tournament needs at least two agents, each named once, not {', '.join(names)}")
    batch_size = check_batch_size(batch_size)
    seed = whole_number("seed", seed, 0)
    sizes = [players_for(entrants, size) for size in as_list("players", players)]
    rule_sets = [rules_for(entrants, each) for each in as_list("rules", rules)]
    games = {(size, each): _seat(entrants, size, each, seed) for each in rule_sets for size in sizes}
    tables = [(table, deals_for(matches, size)) for (size, _), seated in games.items() for table in seated]

    def jobs() -> Iterator[Any]:
        for table, deals in tables:
            lineup = table.lineup.without_luck(remove_luck) if remove_luck else table.lineup
            play = functools.partial(play_lineups, [lineup])
            yield from ((table, play, span) for span in spans(deals, lineup.deals_per_batch(batch_size)))

    done = 0
    total = sum(deals * len(table.entrants) for table, deals in tables)

    def so_far() -> Tournament:
        outcome = Tournament(seed=seed)
        for (size, options), seated in games.items():
            _summarise(outcome, names, size, options, seated)
        return outcome

    with PartialResults(so_far) as kept, Workers(workers, address) as pool:
        for table, (tallies,) in pool.run(jobs()):
            table.add(tallies)
            done += len(tallies) * len(table.entrants)
            if progress:
                progress(done, total)
    return kept.outcome
