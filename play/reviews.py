"""What each move of a match cost one seat, and how much of the result was luck."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..common.errors import InputError, brief
from ..common.values import whole_number
from ..common.workers import Workers
from ..envs.game.actions import action_name
from ..envs.game.cards import card_names
from ..envs.game.view import View
from ..eval.luck import LuckEstimator, shipped_critic
from ..eval.records import GameRecord
from ..eval.reporting.grids import Grid, percent
from ..eval.reporting.page import grids_html
from ..eval.results import PartialResults
from .adviser import Adviser, MoveEstimate

_WORST = 5


@dataclass(frozen=True)
class ReviewedMove:
    """`number` counts all the record's moves, from 0. The ratings are from what the seat could know, best first."""

    number: int
    view: View = field(repr=False)
    played: MoveEstimate
    ratings: list[MoveEstimate] = field(repr=False)

    @property
    def cost(self) -> float:
        return self.played.cost

    @property
    def best(self) -> MoveEstimate:
        return self.ratings[0] if self.cost else self.played

    def to_dict(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "round": self.view.round + 1,
            "hand": card_names(self.view.hand),
            "played": action_name(self.played.action),
            "best": action_name(self.best.action),
            "cost": self.cost,
            "win_chance": self.best.win_chance,
            "alternatives": [
                {"move": action_name(each.action), "win_chance": each.win_chance, "ci95": each.ci95, "cost": each.cost}
                for each in self.ratings
            ],
        }


@dataclass
class Review:
    """Costs and luck are in chance to win the match. `won` is None while the match is unfinished."""

    record: GameRecord = field(repr=False)
    seat: int
    moves: list[ReviewedMove] = field(repr=False)
    won: bool | None
    luck: float
    interrupted: bool = False
    stopped_by: int | None = None

    @property
    def total_cost(self) -> float:
        return sum(move.cost for move in self.moves)

    @property
    def cost_per_decision(self) -> float:
        return self.total_cost / max(len(self.moves), 1)

    @property
    def worst(self) -> list[ReviewedMove]:
        return sorted((move for move in self.moves if move.cost), key=lambda move: -move.cost)[:_WORST]

    @property
    def without_luck(self) -> float | None:
        """The result, 1 or 0, less the luck."""
        return None if self.won is None else self.won - self.luck

    def to_dict(self) -> dict[str, Any]:
        totals = ("seat", "won", "luck", "without_luck", "total_cost", "cost_per_decision", "interrupted")
        moves = {"moves": [move.to_dict() for move in self.moves], "worst": [move.to_dict() for move in self.worst]}
        return moves | {"player": self.record.names[self.seat]} | {name: getattr(self, name) for name in totals}

    def grids(self) -> list[Grid]:
        def grid(title: str, moves: list[ReviewedMove]) -> Grid:
            entries = [move.to_dict() for move in moves]
            rows = [
                [
                    str(each["round"]),
                    each["hand"],
                    each["played"],
                    each["best"] * bool(each["cost"]),
                    percent(each["win_chance"]),
                    f"{100 * each['cost']:.1f}" * bool(each["cost"]),
                ]
                for each in entries
            ]
            return Grid(title, ["round", "hand", "played", "better", "chance to win", "cost"], rows, 4)

        totals = [
            ["result", {None: "unfinished", True: "won", False: "lost"}[self.won]],
            ["luck of the cards", f"{100 * self.luck:+.1f}"],
            ["cost of all moves", f"{100 * self.total_cost:.1f}"],
            ["cost per decision", f"{100 * self.cost_per_decision:.2f}"],
            *([["chance to win without the luck", percent(self.without_luck)]] if self.won is not None else []),
        ]
        title = f"{self.record.names[self.seat]} in seat {self.seat}, {self.record.rules}"
        worst = [grid("The worst moves", self.worst)] if self.worst else []
        return [grid(title, self.moves), *worst, Grid("In all, in points of chance to win", ["", ""], totals)]

    def _repr_html_(self) -> str:
        return grids_html(self.grids())


def _review_round(players: int, positions: list[tuple[int, View, int]]) -> list[ReviewedMove]:
    adviser, moves = Adviser(players, positions[0][1].rules), []
    beliefs = adviser.beliefs()
    for number, view, action in positions:
        beliefs.update(view)
        ratings = adviser.rate([(view, beliefs)], view.legal_actions)
        moves.append(ReviewedMove(number, view, next(each for each in ratings if each.action == action), ratings))
    return moves


def review(
    record: GameRecord | str | os.PathLike[str],
    seat: int = 0,
    *,
    workers: int = 1,
    progress: Callable[[int, int], None] | None = None,
) -> Review:
    """Rate every decision of one seat. A move costs nothing unless another is clearly better."""
    if not isinstance(record, GameRecord | str | os.PathLike):
        raise InputError(f"record must be a GameRecord or the path of one, not {brief(record)}")
    game = record if isinstance(record, GameRecord) else GameRecord.load(record)
    seat, rounds = whole_number("seat", seat, 0, len(game.names) - 1), dict[int, list[tuple[int, View, int]]]()
    for number, (match, action) in enumerate(game.positions()):
        if action is not None and match.to_act == seat:
            rounds.setdefault(len(match.results), []).append((number, match.view(), action))
    won = match.winner == seat if match.is_over or not match.view(seat).in_game[seat] else None
    luck, moves = (
        float(LuckEstimator(shipped_critic(match.players)).of_record(game)[:, seat].sum()),
        list[ReviewedMove](),
    )
    rate = functools.partial(_review_round, match.players)
    with PartialResults(lambda: Review(game, seat, moves, won, luck)) as kept, Workers(workers) as pool:
        for _, rated in pool.run((None, rate, positions) for positions in rounds.values()):
            moves += rated
            if progress:
                progress(len(moves), sum(map(len, rounds.values())))
    return kept.outcome
