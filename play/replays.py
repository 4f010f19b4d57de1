"""A game record as a series of frames, for the terminal or an animated GIF."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..agents.base import Agent
from ..envs.game.view import View
from ..envs.rendering.scene import Scene
from ..envs.rendering.text import TextStyle
from ..eval.records import GameRecord
from .opinions import Opinion, move_text


@dataclass(frozen=True)
class Frame:
    """A position and, unless it is a showdown, the move made in it and an agent's opinion."""

    scene: Scene
    view: View | None = None
    action: int | None = None
    opinion: Opinion | None = None

    @property
    def disagrees(self) -> bool:
        return bool(
            self.opinion and self.view and self.action is not None and self.opinion.objects_to(self.action, self.view)
        )

    def move(self, style: TextStyle) -> str:
        if self.view is None or self.action is None:
            return ""
        return f"{style.name(self.scene.seats[self.view.seat].name, 50)}: {move_text(self.action, self.view, style)}"


def frames(record: GameRecord, seat: int | None, agent: Agent | None) -> Iterator[Frame]:
    """From one seat, only that seat's moves get an opinion: one on another's move would betray their hand."""
    names = record.names
    if len(set(names)) < len(names):
        names = tuple(f"{name} {index}" for index, name in enumerate(names))
    shown = 0
    for match, action in record.positions():
        for result in match.results[shown:]:
            shown += 1
            yield Frame(Scene.of_showdown(match, result, seat, names))
        if not match.is_over:
            view = match.view()
            is_asked = action is not None and seat in (None, view.seat)
            opinion = Opinion.of(agent, view, agent.act_in(match)) if agent and is_asked else None
            yield Frame(Scene.of(match, seat, names), view, action, opinion)
