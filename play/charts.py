"""When an agent knocks and when it takes the discard."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..agents.base import Agent, check_game
from ..agents.default_game import rules_for, sole_table_size
from ..agents.specs import AgentSpec, load_agent
from ..common.agent_names import STRONGEST
from ..common.errors import InputError
from ..common.values import as_list, whole_number
from ..envs.game.rules import Rules, RulesSpec
from ..envs.game.state import check_players
from ..eval.reporting.figures import figure_bytes, figure_output
from ..eval.reporting.grids import Grid
from ..eval.reporting.page import grids_html
from .strategy import TURNS, Strategy, observe_strategy, shares


@dataclass(frozen=True)
class Chart:
    """What an agent does at the start of a turn, as `chart` counted it.

    Attributes:
        agent: The agent's name.
        rules: The rules that it played.
        strategies: The counts, by table size.
    """

    agent: str
    rules: Rules
    strategies: dict[int, Strategy] = field(repr=False)

    def knock_rates(self, players: int) -> np.ndarray:
        """Return how often it knocked at a table of so many `players`, by score and own turns so far.

        A rate is NaN where it was seldom asked.
        """
        return shares(self.strategies[players].knocks.sum(axis=2))

    def take_rates(self, players: int) -> np.ndarray:
        """Return how often it took the discard at a table of so many `players`, by score and the points gained.

        A rate is NaN where it was seldom asked.
        """
        return shares(self.strategies[players].takes)

    def figure(self) -> Any:
        """Draw the chart as a Matplotlib figure."""
        from .chart_drawing import strategy_chart

        return strategy_chart(self.agent, self.rules, self.strategies)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the chart to `path`, a `.png`, `.svg` or `.pdf` file."""
        output, kind = figure_output(path)
        output.write(figure_bytes(self.figure(), kind, dpi=100))

    def _repr_html_(self) -> str:
        def grid(players: int) -> Grid:
            known = [(score, rates) for score, rates in enumerate(self.knock_rates(players)) if np.nansum(rates) > 0]
            rows = [
                [str(score), *("" if np.isnan(rate) else f"{rate:.0%}" for rate in rates)] for score, rates in known
            ]
            return Grid(
                f"{self.agent} knocks, by own turns so far: {players} players", ["score", *map(str, range(TURNS))], rows
            )

        return grids_html(list(map(grid, self.strategies)))


def _usual_sizes(agent: Agent, rules: Rules) -> list[int]:
    """Return those of 2, 4 and 9 players that the agent and the deck allow or, if none, the sizes that they do.

    An agent that was trained for just one size gets that.
    """
    own_size = sole_table_size([agent])
    if own_size:
        return [own_size]

    def can_play(size: int) -> bool:
        try:
            agent.check_table(size)
            rules.check_players(size)
        except InputError:
            return False
        return True

    playable = list(filter(can_play, range(2, 10)))
    return [size for size in (2, 4, 9) if size in playable] or playable or [2]


def chart(
    agent: AgentSpec = STRONGEST,
    *,
    players: int | Sequence[int] | None = None,
    rules: RulesSpec | None = None,
    matches: int | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Chart:
    """Count when an agent knocks and when it takes the discard, as it plays copies of itself.

    Args:
        agent: Anything that `load_agent` takes.
        players: One table size, or several. By default the agent's own, if it has just one, and else 2, 4 and 9.
        rules: The rules of the game. By default likewise the agent's own, and else `texas`.
        matches: The matches at each size. By default 10,000, or fewer for a slow agent.
        seed: Fixes the deals.
        progress: Called with the matches done and their total.

    Returns:
        The chart.

    Raises:
        InputError: An argument is not valid.
    """
    player = load_agent(agent)
    options = rules_for([player], rules)
    sizes = (
        _usual_sizes(player, options)
        if players is None
        else list(dict.fromkeys(map(check_players, as_list("players", players))))
    )
    count = min(10_000, 6 * player.batch_size) if matches is None else whole_number("matches", matches, 1, 10**9)
    for size in sizes:
        check_game(player, size, options)

    def show(before: int, done: int) -> None:
        if progress:
            progress(before + done, count * len(sizes))

    found = (
        observe_strategy(player, size, options, count, seed, functools.partial(show, index * count))
        for index, size in enumerate(sizes)
    )
    return Chart(player.name, options, dict(zip(sizes, found, strict=True)))
