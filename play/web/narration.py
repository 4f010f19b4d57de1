"""The story of a match as one seat saw it: a line for each turn and for each showdown."""

from collections.abc import Sequence
from typing import Any

from ...envs.game.actions import DRAW, KNOCK, TAKE, moved_card
from ...envs.game.match import Match
from ...envs.rendering.scene import verb
from . import scenes
from .wording import PLAIN


class Narrator:
    """Plays a match's moves, and keeps its log.

    Attributes:
        log: For each line its `number`, its `text`, and whether it `ends_round`.
    """

    def __init__(self, match: Match, seat: int, names: Sequence[str]) -> None:
        self._match = match
        self._seat = seat
        self._names = names
        self.log: list[dict[str, Any]] = []
        self._turn: list[str] = []  # the turn that is under way
        self._last_turns: dict[int, str] = {}
        self._rounds_told = 0

    def _add(self, text: str, ends_round: bool = False) -> None:
        self.log.append({"number": len(self.log), "text": text, "ends_round": ends_round})

    def play(self, action: int) -> list[dict[str, Any]]:
        """Play the next move, and return the showdowns that follow it."""
        view = self._match.view()
        self._match.play(action)
        card = moved_card(action, view.discard_pile)
        words = "stood" if action == KNOCK and view.knocker is not None else verb(action)
        self._turn.append(words if card is None else f"{words} {PLAIN.card(card, 0)}")
        if action not in (DRAW, TAKE):
            self._last_turns[view.seat] = ", ".join(self._turn)
            self._turn = []
            self._add(f"{self._names[view.seat]} {self._last_turns[view.seat]}.")
        return self.showdowns()

    def showdowns(self) -> list[dict[str, Any]]:
        """Log the rounds that have ended since the last call, and return their frames."""
        frames = []
        for result in self._match.results[self._rounds_told :]:
            frame = scenes.showdown(self._match, result, self._seat, self._names)
            for index, seat in enumerate(frame["seats"]):
                seat["last_turn"] = self._last_turns.get(index, "")
            frame["last_move"] = self.log[-1]["text"] if self._last_turns else ""
            scores = (f"{seat['name']} {seat['score']:g}" for seat in frame["seats"] if seat["cards"])
            ending = [f"Round {result.round + 1}:", frame["caption"], f"Hands: {', '.join(scores)}.", *frame["reasons"]]
            self._add(" ".join(ending), ends_round=True)
            frames.append(frame | {"lines": len(self.log)})
            self._rounds_told += 1
            self._last_turns = {}
        return frames

    def table(self) -> dict[str, Any]:
        """Return the frame of a round in play. Its `lines` says how much of the log it follows."""
        return scenes.table(self._match, self._seat, self._names) | {"lines": len(self.log)}
