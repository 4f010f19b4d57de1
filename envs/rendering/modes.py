"""The render modes that the environments share."""

import warnings

import numpy as np

from ..game.match import Match

RENDER_MODES = ("ansi", "human", "rgb_array")


def render(match: Match, mode: str | None, seat: int | None) -> str | np.ndarray | None:
    """Render the table as `seat` sees it or, with None, with all cards up."""
    # Imported late: most runs never draw anything.
    from .scene import Scene

    if mode is None:
        warnings.warn("render() needs a render_mode: ansi, human or rgb_array", stacklevel=3)
        return None
    if mode == "rgb_array":
        from .picture import draw_table

        return np.array(draw_table(Scene.of(match, seat)))
    from .text import TextStyle, table_text

    if mode == "ansi":
        return table_text(Scene.of(match, seat), TextStyle(colour=False))
    print(table_text(Scene.of(match, seat), TextStyle.for_terminal()) + "\n")
    return None
