"""A player that reads and writes text, such as a language model."""

from collections.abc import Callable

from ..common.errors import IllegalActionError
from ..common.values import whole_number
from ..envs.game.view import View
from ..envs.rendering.words import describe, parse_move


class TextAgent:
    """A player that is prompted with `describe(view)`, and whose reply is read by `parse_move`.

    Args:
        reply: Takes the prompt and returns the reply.
        name: The agent's name in reports.
        retries: How often it is told why a reply was no legal move, and asked again.
    """

    def __init__(self, reply: Callable[[str], str], name: str = "text", retries: int = 2) -> None:
        self.reply, self.name, self.retries = reply, name, whole_number("retries", retries, 0, 100)

    def act(self, view: View) -> int:
        """Return the action id that the reply for `view` names.

        Raises `IllegalActionError` if the last try names none.
        """
        prompt = describe(view)
        for _ in range(self.retries):
            try:
                return parse_move(self.reply(prompt), view)
            except IllegalActionError as error:
                prompt = f"{describe(view)}\nYour reply {error}."
        return parse_move(self.reply(prompt), view)
