"""Advice on a position: each move's chance to win, and what an agent thinks of it."""

import dataclasses
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..agents.base import Agent, check_game, require_turn
from ..agents.neural.checkpoint import STRONGEST
from ..agents.neural.network_agent import NetworkAgent
from ..agents.specs import AgentSpec, load_agent
from ..common.errors import printable
from ..common.values import plain
from ..envs.game.actions import DISCARD, TAKE, action_name, is_discard
from ..envs.game.cards import card_name
from ..envs.game.rules import RulesSpec, load_rules
from ..envs.game.scoring import hand_score
from ..envs.game.state import check_players
from ..envs.game.view import View
from ..envs.rendering.text import TextStyle
from ..eval.reporting.grids import Grid, percent, span
from ..eval.reporting.page import grids_html
from ..eval.statistics import Interval
from .adviser import Adviser, mean_probabilities, strongest
from .history_sampling import sample_history
from .opinions import Opinion, kept_score, move_text
from .position_parsing import parse_position

_GUESSED_PASTS = 6


def move_dict(action: int) -> dict[str, Any]:
    if is_discard(action):
        return {"move": "discard", "card": card_name(action - DISCARD), "card_id": action - DISCARD, "action": action}
    return {"move": action_name(action), "action": action}


@dataclass(frozen=True)
class RatedMove:
    """`ci95` covers the luck of the rollouts, not a wrong idea of the opponents."""

    action: int
    move: str
    probability: float  # how much the agent favours it
    win_chance: float
    ci95: Interval
    cost: float = 0.0


@dataclass(frozen=True)
class Advice:
    """`alternatives` has every move, the one advised first. `holdings` has each opponent's chance to hold each card."""

    agent: str
    alternatives: list[RatedMove]
    view: View = field(repr=False)
    holdings: dict[int, list[float]] = field(repr=False)

    @property
    def move(self) -> str:
        return self.alternatives[0].move

    @property
    def action(self) -> int:
        return self.alternatives[0].action

    @property
    def best(self) -> RatedMove:
        """The move with the best chance, which is the one advised unless another agent was asked."""
        return max(self.alternatives, key=lambda each: each.win_chance)

    def to_dict(self) -> dict[str, Any]:
        ratings = [dataclasses.asdict(each) | move_dict(each.action) for each in self.alternatives]
        return move_dict(self.action) | {
            "agent": self.agent,
            "best": move_dict(self.best.action),
            "alternatives": ratings,
        }

    def _repr_html_(self) -> str:
        rows = [
            [each.move, percent(each.win_chance), span(each.ci95), percent(each.probability)]
            for each in self.alternatives
        ]
        return grids_html(
            [Grid(f"{self.agent} says: {self.move}", ["move", "match won", "95% interval", "favoured"], rows)]
        )


def _advice(agent: Agent, told: View, pasts: Sequence[tuple[View, set[int]]], moves: Sequence[int]) -> Advice:
    check_game(agent, told.players, told.rules)
    adviser = Adviser(told.players, told.rules)
    cases = [(view, adviser.beliefs(len(pasts))) for view, _ in pasts]
    for (view, beliefs), (_, invented) in zip(cases, pasts, strict=True):
        beliefs.update(view, invented)
    ratings = adviser.rate(cases, moves)
    # A network would read missing discards as low ones, and knock too soon. So it sees the likely pasts.
    favour = (
        mean_probabilities(agent, [view for view, _ in pasts])
        if isinstance(agent, NetworkAgent)
        else Opinion.of(agent, told).probabilities
    )
    if agent.name not in (STRONGEST, "champion"):
        choice = (
            max((move for move in favour if move in moves), key=favour.__getitem__)
            if isinstance(agent, NetworkAgent)
            else next(move for move in favour if move in moves)
        )
        ratings.sort(key=lambda rating: rating.action != choice)
    total = sum(favour[move] for move in moves)
    alternatives = [
        RatedMove(
            each.action,
            action_name(each.action),
            favour[each.action] / total if total else 1 / len(moves),
            each.win_chance,
            each.ci95,
            each.cost,
        )
        for each in ratings
    ]
    holdings = {
        seat: np.mean([beliefs.card_probabilities(seat) for _, beliefs in cases], axis=0).tolist()
        for seat in cases[0][1].by_seat
    }
    return Advice(agent.name, alternatives, told, holdings)


def _numbers(given: Any) -> list[Any]:
    return given if isinstance(given := plain(given), list) else [given]


def advise(
    hand: str | Sequence[int | str] | View,
    top: str | int | None = None,
    *,
    players: int = 2,
    rules: RulesSpec = "texas",
    lives: int | Sequence[int] = (),
    points: float | Sequence[float] = (),
    turns: int | None = None,
    knocked: int | None = None,
    taken: Any = (),
    discarded: Any = (),
    took: str | int | None = None,
    low: bool = False,
    agent: AgentSpec = STRONGEST,
) -> Advice:
    """Advice on a `View`, or on a position told as to `thirtyone advise`.

    `taken` and `discarded` are texts such as `"2: KH QH"`, or cards by opponent. The champions advise the move
    with the best chance; any other `agent` gives its own.
    """
    asked = strongest() if isinstance(agent, str) and agent == STRONGEST else load_agent(agent)
    if isinstance(hand, View):
        require_turn(hand)
        return _advice(asked, hand, [(hand, set())], hand.legal_actions)
    facts: dict[str, Any] = {"lives": _numbers(lives), "points": _numbers(points), "turns": turns, "low": bool(low)}
    facts["knocker"] = 1 if knocked is True else knocked
    position = parse_position(check_players(players), load_rules(rules), hand, top, taken, discarded, took, **facts)
    view, guess = position.view(), random.Random(0)
    moves = [move for move in view.legal_actions if move != TAKE or position.top is not None]
    return _advice(asked, view, [sample_history(position, guess) for _ in range(_GUESSED_PASTS)], moves)


def advice_text(advice: Advice, style: TextStyle) -> str:
    view = advice.view
    held = f" ({hand_score(view.hand, view.rules, low=view.low):g} points)" if len(view.hand) == 3 else ""
    lines = [
        f"{style.cards(view.hand, 0)}{held}, turn {view.turns[view.seat] + 1}",
        f"{style.name(printable(advice.agent), 40)} says: {move_text(advice.action, view, style)}",
        "",
        "match won  95% interval  favoured  move",
    ]
    for each in advice.alternatives:
        keeps = f", keeping {kept_score(each.action, view):g}" if is_discard(each.action) else ""
        figures = f"{each.win_chance:9.1%}  {span(each.ci95):>12}  {each.probability:8.0%}"
        lines.append(f"{figures}  {move_text(each.action, view, style)}{keeps}")
    if advice.best.action != advice.action:
        lines.append(f"The search prefers: {move_text(advice.best.action, view, style)}")
    return "\n".join(lines)
