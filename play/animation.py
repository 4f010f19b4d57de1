"""A game record as an animated GIF."""

import io
from collections.abc import Sequence
from dataclasses import replace

from PIL import Image

from ..envs.rendering.picture import Canvas, draw_table
from ..envs.rendering.text import TextStyle
from .opinions import move_text
from .replays import Frame

_PANEL = 260
_MILLISECONDS, _SHOWDOWN_MILLISECONDS = 1100, 3000


def _opinion_panel(frame: Frame, agent: str, height: int) -> Image.Image:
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
