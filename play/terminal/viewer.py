"""Pages through a game record."""

import sys
from collections.abc import Sequence

from ...envs.rendering.text import TextStyle, table_text
from ..replays import Frame
from .keys import ENTER, ask


def frame_text(frame: Frame, agent: str, style: TextStyle) -> str:
    """Write a frame: the table, the move, and any opinion of the agent with this name."""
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
        prompt = f"{index + 1}/{len(series)} [n] next [b] back [r] showdown "
        keys = ["n", " ", ENTER, "b", "r"]
        if agent:
            prompt += "[d] disagreement "
            keys.append("d")
        index = _index_after(ask(prompt + "[q] quit >", keys), series, index)


def _index_after(key: str, series: Sequence[Frame], index: int) -> int:
    """Return the frame to which a key leads. A jump with nowhere to go leads to the last."""
    later = range(index + 1, len(series))
    last = len(series) - 1
    if key == "r":
        return next((place for place in later if series[place].view is None), last)
    if key == "d":
        return next((place for place in later if series[place].disagrees), last)
    if key == "b":
        return max(index - 1, 0)
    return index + 1
