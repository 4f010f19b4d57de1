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
        jumps = {"r": [place for place in range(index + 1, len(series)) if series[place].view is None]}
        jumps["d"] = [place for place in range(index + 1, len(series)) if series[place].disagrees]
        prompt = (
            f"{index + 1}/{len(series)} [n] next [b] back [r] showdown {'[d] disagreement ' if agent else ''}[q] quit >"
        )
        key = ask(prompt, ["n", " ", ENTER, "b", "r", *(["d"] if agent else [])])
        index = (jumps[key] or [len(series) - 1])[0] if key in jumps else max(index - 1, 0) if key == "b" else index + 1
