"""Rates each move in a position."""

import random
import statistics
from typing import NamedTuple

from ..agents.base import Agent
from ..agents.neural.network import NetworkAgent
from ..agents.search.monte_carlo import SearchAgent
from ..envs.game.actions import DISCARD, TAKE, is_discard
from ..envs.game.scoring import hand_score
from ..envs.game.view import View
from ..envs.rendering.text import TextStyle
from .opinions import Opinion, move_text
from .position import Position

_ROLLOUTS, _GUESSED_PASTS = 2000, 32


class RatedMove(NamedTuple):
    action: int
    probability: float  # how much the agent favours it
    win_chance: float  # a second opinion, from rollouts


def _favour(agent: Agent, position: Position) -> dict[int, float]:
    """The agent's probabilities, its choice first."""
    if not isinstance(agent, NetworkAgent):
        return Opinion.of(agent, position.view()).probabilities
    # A network would read missing discards as low ones, and knock too soon. So it sees many likely pasts.
    guess = random.Random(0)
    opinions = [agent.probabilities(position.view(guess)) for _ in range(_GUESSED_PASTS)]
    means = {action: statistics.fmean(opinion[action] for opinion in opinions) for action in opinions[0]}
    return dict(sorted(means.items(), key=lambda item: -item[1]))


def advise(agent: Agent, position: Position) -> list[RatedMove]:
    """The legal moves, the agent's choice first; without a top discard, not taking it."""
    view, favour, may_take = position.view(), _favour(agent, position), position.top is not None
    chances = (agent if isinstance(agent, SearchAgent) else SearchAgent(_ROLLOUTS)).values(view)
    actions = [action for action in favour if may_take or action != TAKE]
    total = sum(favour[action] for action in actions)
    return [
        RatedMove(action, favour[action] / total if total else 1 / len(actions), chances[action]) for action in actions
    ]


def advice_text(agent: str, view: View, moves: list[RatedMove], style: TextStyle) -> str:
    def score(cards: list[int]) -> str:
        return f"{hand_score(cards, view.rules, low=view.low):g}"

    held = f" ({score(list(view.hand))} points)" if len(view.hand) == 3 else ""
    lines = [
        f"{style.cards(view.hand, 0)}{held}, turn {view.turns[view.seat] + 1}",
        f"{style.name(agent, 40)} says: {move_text(moves[0].action, view, style)}",
        "",
        "favoured  match won*  move",
    ]
    for move in moves:
        kept = [card for card in view.hand if card != move.action - DISCARD]
        keeps = f", keeping {score(kept)}" if is_discard(move.action) else ""
        lines.append(f"{move.probability:8.0%}  {move.win_chance:9.1%}   {move_text(move.action, view, style)}{keeps}")
    return "\n".join([*lines, "* a second opinion: rollouts of this round, played on by `expert`"])
