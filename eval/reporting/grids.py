"""Results as grids, which are tables of text. The terminal and the HTML page show the same ones."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ...agents.base import SAMPLE
from ..results import Evaluation, Result
from ..search.deviations import Exploitability
from ..statistics import Interval
from ..tournaments import Tournament


@dataclass(frozen=True)
class Grid:
    """A table of text with a title, and notes under it."""

    title: str
    header: list[str]
    rows: list[list[str]]
    name_columns: int = 1  # the leading columns that hold names rather than numbers
    notes: Sequence[str] = ()


def _mark(result: Result) -> str:
    return "*" if result.caveat else ""


def mode_note(name: str, mode: str) -> str:
    """Say how a network or a table was played."""
    if mode == SAMPLE:
        return f"{name} drew its moves from its probabilities."
    return f"{name} played its most likely moves."


def _notes(results: Sequence[Result]) -> list[str]:
    """Return the caveats, and then how each network was played, each note once."""
    caveats = []
    modes = []
    for result in results:
        if result.caveat:
            caveats += [f"* {part}." for part in result.caveat.split("; ")]
        if result.mode:
            modes.append(mode_note(result.agent, result.mode))
        if result.opponent_mode:
            modes.append(mode_note(result.opponent, result.opponent_mode))
    return list(dict.fromkeys(caveats + modes))


def percent(rate: float | None) -> str:
    """Write a rate as a percentage, or None as a dash."""
    return "-" if rate is None else f"{rate:.1%}"


def span(interval: Interval) -> str:
    """Write an interval of rates in percentage points."""
    return f"{100 * interval[0]:.1f} to {100 * interval[1]:.1f}"


def by_game(rows: Iterable[Any]) -> dict[str, list[Any]]:
    """Group results or ratings under the name of their table size and rules."""
    games: dict[str, list[Any]] = {}
    for row in rows:
        games.setdefault(f"{row.players} players, {row.rules}", []).append(row)
    return games


_Columns = dict[str, Callable[[Result], str]]
_WINS: _Columns = {
    "matches": lambda result: f"{result.matches:,}",
    "win rate": lambda result: percent(result.win_rate) + _mark(result),
    "95% interval": lambda result: span(result.ci95),
    "place": lambda result: f"{result.mean_place:.2f}",
}
_LUCK: _Columns = {
    "with luck": lambda result: percent(result.plain_win_rate),
    "worth matches": lambda result: f"{result.effective_matches:,}",
}
_HABITS: _Columns = {
    "lives lost": lambda result: f"{result.lives_lost_per_round:.3f}",
    "turns": lambda result: f"{result.turns_per_round:.1f}",
    "knocks": lambda result: percent(result.knock_rate),
    "at score": lambda result: "-" if result.knock_score is None else f"{result.knock_score:.1f}",
    "that lose": lambda result: percent(result.knock_loss_rate),
    "31s": lambda result: percent(result.thirty_one_rate),
    "stalls": lambda result: percent(result.stalled_rate),
}


def _against(title: str, results: list[Result], columns: _Columns) -> Grid:
    if results[0].steps is not None:
        columns = {"steps": lambda result: f"{result.steps:,}"} | columns
    rows = [[result.opponent, *(cell(result) for cell in columns.values())] for result in results]
    return Grid(title, ["against", *columns], rows, notes=_notes(results) if "win rate" in columns else ())


def _evaluation(game: str, results: list[Result]) -> list[Grid]:
    first = results[0]
    title = f"{first.agent}: {game} (a fair share is {1 / first.players:.1%})"
    wins = dict(_WINS)
    if first.plain_win_rate is not None:
        wins |= _LUCK
    if first.retry_rate is not None:
        wins["moves retried"] = lambda result: percent(result.retry_rate)
    grids = [_against(title, results, wins), _against("In each round", results, _HABITS)]
    if first.versus:
        rows = []
        for result in results:
            other = result.versus
            if other:
                lead = f"{100 * other.difference:+.1f}"
                rows.append([result.opponent, percent(other.win_rate), lead, span(other.ci95)])
        header = ["against", "its win rate", "lead over it", "95% interval"]
        grids.append(Grid(f"Compared with {first.versus.agent} on the same deals, in points", header, rows))
    return grids


def _cross_grid(game: str, results: list[Result]) -> Grid:
    names = list(dict.fromkeys(name for result in results for name in (result.agent, result.opponent)))
    cells = {}
    for result in results:
        low, high = result.ci95
        cells[result.agent, result.opponent] = f"{100 * result.win_rate:.1f} ±{50 * (high - low):.1f}{_mark(result)}"
    rows = [[name, *(cells.get((name, other), "-") for other in names)] for name in names]
    return Grid(
        f"Cross table: {game}. Win rate of the row against the column, in %",
        ["", *names],
        rows,
        notes=_notes(results),
    )


def _search(game: str, result: Result, outcome: Exploitability) -> list[Grid]:
    title = f"A search: {game} (a fair share is {1 / result.players:.1%})"
    if outcome.is_too_short:
        row = [result.opponent, str(result.matches), f"{result.win_rate:.0%}{_mark(result)}"]
        return [Grid(title, ["against", "matches", "rough guess at the win rate"], [row], notes=_notes([result]))]
    checks = [[name.replace("_", " "), percent(rate), span(ci95)] for name, (rate, ci95) in outcome.checks.items()]
    sources = [
        [each.kind, each.stage, f"{100 * each.gain:+.1f}", span(each.ci95), f"{each.per_match:.1f}"]
        for each in outcome.sources
    ]
    header = ["moves", "when", "points", "95% interval", "in a match"]
    return [
        _against(f"{title}, estimated", [result], _WINS),
        Grid("Noisier checks", ["", "win rate", "95% interval"], checks),
        Grid("Where the gain comes from (early: a player's first two turns)", header, sources, 2),
    ]


def _exploitability(game: str, results: list[Result], outcome: Exploitability) -> list[Grid]:
    if results[0].steps is not None:
        columns: _Columns = {"exploiter": lambda result: result.agent}
        return [_against(f"Lower bounds in training: {game}", results, columns | _WINS)]
    *by_plain_play, searched = results
    grids = [_against(f"{result.agent}: {game}", [result], _WINS) for result in by_plain_play]
    return grids + _search(game, searched, outcome)


def _tournament(game: str, results: list[Result], outcome: Tournament) -> list[Grid]:
    grids = [_cross_grid(game, results)]
    tables = by_game(outcome.mixed).get(game)
    if tables:
        rows = [[", ".join(table.agents), "  ".join(map(percent, table.win_rates))] for table in tables]
        grids.append(Grid(f"Mixed tables: {game}", ["round the table", "win rates"], rows))
    ratings = by_game(outcome.ratings).get(game)
    if ratings:
        rows = [[each.agent, f"{each.rating:+.0f}", "{:+.0f} to {:+.0f}".format(*each.ci95)] for each in ratings]
        grids.append(Grid(f"Ratings: {game}", ["agent", "Elo", "95% interval"], rows))
    return grids


def summarise(outcome: Evaluation) -> list[Grid]:
    """Return the grids that report an evaluation, a tournament or a search."""
    grids = []
    for game, results in by_game(outcome.results).items():
        if isinstance(outcome, Exploitability):
            grids += _exploitability(game, results, outcome)
        elif isinstance(outcome, Tournament):
            grids += _tournament(game, results, outcome)
        else:
            for _, of_one_agent in itertools.groupby(results, lambda result: result.agent):
                grids += _evaluation(game, list(of_one_agent))
    return grids
