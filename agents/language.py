"""A player that reads and writes text, such as a language model."""

from collections.abc import Callable
from typing import Any

from ..common.errors import IllegalActionError
from ..common.values import whole_number
from ..envs.game.view import View
from ..envs.rendering.replies import parse_move
from ..envs.rendering.words import ANSWER_FORM, describe


class TextAgent:
    """A player that is prompted with `describe(view)`, and whose reply is read by `parse_move`.

    Args:
        reply: Takes the prompt and returns the reply.
        name: The agent's name in reports.
        retries: How often it is told why a reply was no legal move, and asked again.

    Attributes:
        decisions: The moves that it has been asked for in this process.
        retried: Those for which its first reply was refused. `evaluate` reports their share as `retry_rate`.
    """

    decisions = 0
    retried = 0

    def __init__(self, reply: Callable[[str], str], name: str = "text", retries: int = 2) -> None:
        self.reply = reply
        self.name = name
        self.retries = whole_number("retries", retries, 0, 100)

    def act(self, view: View) -> int:
        """Return the action id that the reply for `view` names.

        Raises `IllegalActionError` if the last try names none.
        """
        prompt = describe(view)
        self.decisions += 1
        for attempt in range(self.retries):
            try:
                return parse_move(self.reply(prompt), view)
            except IllegalActionError as error:
                prompt = f"{describe(view)}\nYour reply {error}. {ANSWER_FORM}"
                if attempt == 0:
                    self.retried += 1
        return parse_move(self.reply(prompt), view)


def retry_counts(agent: Any) -> tuple[int, int]:
    """Return `retried` and `decisions` of the `TextAgent` that an agent wraps, or zeros for any other agent."""
    bot = getattr(agent, "bot", None)
    return (bot.retried, bot.decisions) if isinstance(bot, TextAgent) else (0, 0)
