"""What an agent thinks of the moves in a position."""

from dataclasses import dataclass

from ..agents.base import Agent
from ..envs.game.actions import DISCARD, TAKE, action_name, is_discard
from ..envs.game.view import View
from ..envs.rendering.text import TextStyle


@dataclass(frozen=True)
class Opinion:
    choice: int
    probabilities: dict[int, float]  # most favoured first

    @classmethod
    def of(cls, agent: Agent, view: View) -> "Opinion":
        choice, probabilities = agent.act(view), agent.probabilities(view)
        order = sorted(probabilities, key=lambda action: (action != choice, -probabilities[action]))
        return cls(choice, {action: probabilities[action] for action in order})

    def text(self, view: View, style: TextStyle) -> str:
        return ", ".join(
            f"{move_text(action, view, style)} {share:.0%}" for action, share in self.probabilities.items()
        )


def move_text(action: int, view: View, style: TextStyle) -> str:
    if is_discard(action):
        return f"discard {style.card(action - DISCARD, 0)}"
    return f"take {style.card(view.discard_pile[-1], 0)}" if action == TAKE else action_name(action)
