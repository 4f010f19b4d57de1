"""A game record as a series of frames, for the terminal or an animated GIF."""

import io
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..agents.base import Agent
from ..envs.game.view import View
from ..envs.rendering.scene import Scene
from ..envs.rendering.text import TextStyle, table_text
from ..eval.records import GameRecord
from .opinions import Opinion, move_text
from .terminal.keys import ENTER, ask

_PANEL = 260
_MILLISECONDS, _SHOWDOWN_MILLISECONDS = 1100, 3000


@dataclass(frozen=True)
class Frame:
    """A position and, unless it is a showdown, the move made in it and an agent's opinion."""

    scene: Scene
    view: View | None = None
    action: int | None = None
    opinion: Opinion | None = None

    @property
    def disagrees(self) -> bool:
        return self.opinion is not None and self.opinion.choice != self.action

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
            opinion = Opinion.of(agent, view) if agent and action is not None and seat in (None, view.seat) else None
            yield Frame(Scene.of(match, seat, names), view, action, opinion)


def frame_text(frame: Frame, agent: str, style: TextStyle) -> str:
    lines = [table_text(frame.scene, style)]
    if frame.view is not None:
        lines.append(frame.move(style) or "The record ends here.")
    if frame.opinion and frame.view:
        lines.append(f"{style.name(agent, 40)} {style.paint('DISAGREES', '1;31') if frame.disagrees else 'agrees'}:")
        lines.append(f"  {frame.opinion.text(frame.view, style)}")
    return "\n".join(lines)


def step_through(series: Sequence[Frame], agent: str, style: TextStyle) -> None:
    """Page through the frames by key; without a terminal, print them all."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        print("\n\n".join(frame_text(frame, agent, style) for frame in series))
        return
    index = 0
    while index < len(series):
        print(f"\n{frame_text(series[index], agent, style)}")
        jumps = {"r": [place for place in range(index + 1, len(series)) if series[place].view is None]}
        jumps["d"] = [place for place in range(index + 1, len(series)) if series[place].disagrees]
        prompt = (
            f"{index + 1}/{len(series)} [n] next [b] back [r] showdown {'[d] disagreement ' if agent else ''}[q] quit >"
        )
        key = ask(prompt, ["n", " ", ENTER, "b", "r", *(["d"] if agent else [])])
        index = (jumps[key] or [len(series) - 1])[0] if key in jumps else max(index - 1, 0) if key == "b" else index + 1


def _opinion_panel(frame: Frame, agent: str, height: int) -> Any:
    from ..envs.rendering.picture import Canvas

    canvas = Canvas((_PANEL, height))
    canvas.box((6, 60, _PANEL - 14, height - 44), "#f5f6f7", radius=10)
    canvas.text(20, 88, agent, 16, anchor="lm", bold=True, room=215)
    if frame.opinion and frame.view:
        colour = "#c0262d" if frame.disagrees else "#2e7d4f"
        canvas.text(20, 114, "disagrees" if frame.disagrees else "agrees", 15, colour, "lm", bold=True)
        for place, (action, share) in enumerate(frame.opinion.probabilities.items()):
            y, played = 160 + 56 * place, action == frame.action
            label = move_text(action, frame.view, TextStyle(colour=False)) + (" (played)" if played else "")
            canvas.text(20, y, label, 14, anchor="lm", bold=played)
            canvas.text(232, y + 20, f"{share:.0%}", 13, anchor="rm")
            canvas.box(
                (20, y + 13, 22 + 165 * min(max(share, 0), 1), y + 27),
                colour if played else "#33608f",
                radius=1,
            )
    return canvas.finish()


def gif(series: Sequence[Frame], agent: str) -> bytes:
    from PIL import Image

    from ..envs.rendering.picture import draw_table

    def picture(frame: Frame) -> Image.Image:
        table = draw_table(replace(frame.scene, caption=frame.scene.caption or frame.move(TextStyle(colour=False))))
        if agent:
            table, left = Image.new("RGB", (table.width + _PANEL, table.height)), table
            table.paste(left)
            table.paste(_opinion_panel(frame, agent, table.height), (left.width, 0))
        return table.quantize(255, Image.Quantize.FASTOCTREE)

    pictures, file = map(picture, series), io.BytesIO()
    durations = [_SHOWDOWN_MILLISECONDS if frame.view is None or frame.disagrees else _MILLISECONDS for frame in series]
    next(pictures).save(file, "GIF", save_all=True, append_images=pictures, duration=durations, loop=0)
    return file.getvalue()
