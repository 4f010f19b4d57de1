"""Rates each move in a position."""

from typing import NamedTuple

from ..agents.base import Agent
from ..agents.search import SearchAgent
from ..envs.actions import DISCARD, TAKE, is_discard
from ..envs.scoring import hand_score
from ..envs.text import TextStyle
from ..envs.view import View
from .opinions import Opinion, move_text

_ROLLOUTS = 2000


class RatedMove(NamedTuple):
    action: int
    probability: float  # how much the agent favours it
    win_chance: float  # a second opinion, from rollouts


def advise(agent: Agent, view: View, *, may_take: bool) -> list[RatedMove]:
    """The legal moves, the agent's choice first. Without `may_take`, the top discard is only a stand-in."""
    favour = Opinion.of(agent, view).probabilities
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
