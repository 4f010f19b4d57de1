"""A game record as an animated GIF."""

from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

from PIL import GifImagePlugin, Image, ImageChops

from ..envs.rendering.picture import Canvas, draw_table
from ..envs.rendering.text import TextStyle
from .opinions import move_text
from .replays import Frame

_PANEL = 260
_MILLISECONDS = 1100
_SHOWDOWN_MILLISECONDS = 3000


def _opinion_panel(frame: Frame, agent: str, height: int) -> Image.Image:
    canvas = Canvas((_PANEL, height))
    canvas.box((6, 60, _PANEL - 14, height - 44), "#f5f6f7", radius=10)
    canvas.text(20, 88, agent, 16, anchor="lm", bold=True, room=215)
    if frame.opinion and frame.view:
        colour = "#c0262d" if frame.disagrees else "#2e7d4f"
        canvas.text(20, 114, "disagrees" if frame.disagrees else "agrees", 15, colour, "lm", bold=True)
        for place, (action, share) in enumerate(frame.opinion.probabilities.items()):
            y = 160 + 56 * place
            played = action == frame.action
            label = move_text(action, frame.view, TextStyle(colour=False)) + (" (played)" if played else "")
            canvas.text(20, y, label, 14, anchor="lm", bold=played)
            canvas.text(232, y + 20, f"{share:.0%}", 13, anchor="rm")
            canvas.box(
                (20, y + 13, 22 + 165 * min(max(share, 0), 1), y + 27),
                colour if played else "#33608f",
                radius=1,
            )
    return canvas.finish()


def _picture(frame: Frame, agent: str) -> Image.Image:
    table = draw_table(replace(frame.scene, caption=frame.scene.caption or frame.move(TextStyle(colour=False))))
    if not agent:
        return table
    both = Image.new("RGB", (table.width + _PANEL, table.height))
    both.paste(table)
    both.paste(_opinion_panel(frame, agent, table.height), (table.width, 0))
    return both


def write_gif(file: BinaryIO, series: Iterable[Frame], agent: str) -> int:
    """Write each frame as it comes, where Pillow's `save` would hold them all. Returns how many there were."""
    previous = None
    count = 0
    for count, frame in enumerate(series, 1):  # noqa: B007
        picture = _picture(frame, agent)
        changed = (
            (ImageChops.difference(picture, previous).getbbox() or (0, 0, 1, 1)) if previous else (0, 0, *picture.size)
        )
        part = picture.crop(changed).quantize(255, Image.Quantize.FASTOCTREE)
        if previous is None:
            file.writelines(GifImagePlugin.getheader(part.copy(), info={"loop": 0})[0])
        duration = _SHOWDOWN_MILLISECONDS if frame.view is None or frame.disagrees else _MILLISECONDS
        pieces = GifImagePlugin.getdata(part, changed[:2], duration=duration, include_color_table=True)
        file.writelines(pieces)
        pieces.clear()  # Pillow keeps this list alive, which would leak every frame
        previous = picture
    file.write(b";")
    return count
