"""A match in the terminal, with a person in seat 0."""

import random
from collections.abc import Sequence

from ...agents.base import Agent
from ...agents.seating import refuse_endless_rounds
from ...common.errors import printable
from ...envs.game.actions import (
    CALL_HIGH,
    CALL_LOW,
    DISCARD,
    DRAW,
    KEEP,
    KNOCK,
    STAND,
    SWAP,
    TAKE,
    Event,
    action_name,
    moved_card,
)
from ...envs.game.match import Match
from ...envs.game.round_result import RoundResult
from ...envs.game.view import View
from ...envs.rendering.scene import Scene
from ...envs.rendering.text import TextStyle, table_text
from ..advice import advice_text, advise
from ..opinions import move_text
from ..ride_the_bus import RUNGS, best_guess, ride, shuffled_deck
from .keys import ask, pause

HUMAN = 0
# A letter has one meaning, so pressing it once too often plays nothing else.
_KEYS = {DRAW: "d", TAKE: "t", KNOCK: "k", KEEP: "1", SWAP: "2", CALL_HIGH: "1", CALL_LOW: "2"}
_HINT_KEYS = ("h", "?")


class TerminalGame:
    """A match at the keyboard. `opponents` sit to the person's left. With `bus`, whoever goes out rides the bus."""

    def __init__(
        self,
        match: Match,
        opponents: Sequence[Agent],
        adviser: Agent,
        style: TextStyle,
        bus: random.Random | None,
    ) -> None:
        self.match = match
        self.opponents = opponents
        self.adviser = adviser
        self.style = style
        self.bus = bus
        numbered = len(opponents) > 1
        self.names = [
            "You",
            *(printable(f"{agent.name} {seat}" if numbered else agent.name) for seat, agent in enumerate(opponents, 1)),
        ]
        self._rounds_shown = 0
        self._turn: list[Event] = []

    def run(self) -> None:
        """Play the match to its end. Raises `Quit` if the person leaves."""
        match = self.match
        self._show_finished_rounds()
        while (seat := match.to_act) is not None:
            refuse_endless_rounds(match.tables)
            view = match.view()
            action = self._ask_move(view) if seat == HUMAN else self.opponents[seat - 1].act_in(match)
            if seat != HUMAN and view.in_game[HUMAN]:
                self._announce(view, action)
            match.play(action)
            self._show_finished_rounds()
        print("You win the match!" if match.winner == HUMAN else "You lose this match.")

    def _announce(self, view: View, action: int) -> None:
        if action_name(action, view) == STAND:
            print(f"{self.style.name(self.names[view.seat], 40)} stood.")
            return
        self._turn.append(Event(view.seat, action, moved_card(action, view.discard_pile)))
        if action not in (DRAW, TAKE):
            print(f"{self.style.name(self.names[view.seat], 40)} {self.style.turn(self._turn)}.")
            self._turn = []

    def _ask_move(self, view: View) -> int:
        style = self.style
        if view.phase == "discard":
            moves = {
                str(slot): DISCARD + card
                for slot, card in enumerate(view.hand, 1)
                if DISCARD + card in view.legal_actions
            }
            print(f"You {'took' if view.events[-1].action == TAKE else 'drew'} {style.card(view.hand[-1], 0)}.")
            prompt = "Discard: " + "  ".join(
                f"[{key}] {style.card(action - DISCARD, 0)}" for key, action in moves.items()
            )
        else:
            moves = {
                "s" if action_name(action, view) == STAND else _KEYS[action]: action for action in view.legal_actions
            }
            print(f"\n{table_text(Scene.of(self.match, HUMAN, self.names), style)}")
            prompt = "Last turn: " if view.knocker is not None else "Your move: "
            prompt += "  ".join(f"[{key}] {move_text(action, view, style)}" for key, action in moves.items())
        while (key := ask(f"{prompt}  [h] hint  [q] quit >", [*moves, *_HINT_KEYS])) in _HINT_KEYS:
            print(f"Hint: {advice_text(advise(view, agent=self.adviser), style)}")
        return moves[key]

    def _show_finished_rounds(self) -> None:
        for result in self.match.results[self._rounds_shown :]:
            self._rounds_shown += 1
            print(f"\n{table_text(Scene.of_showdown(self.match, result, HUMAN, self.names), self.style)}")
            for seat in _went_out(result) if self.bus else ():
                self._ride(seat)
            if result.in_game[HUMAN] and not (self.match.is_over and result is self.match.results[-1]):
                pause("Press any key for the next round.")

    def _ride(self, seat: int) -> None:
        assert self.bus
        name = self.style.name(self.names[seat], 30)
        forfeits = 0
        climbed = 0
        print(f"\n{name} must ride the bus. Aces are low, and an equal rank is a miss.")
        for guess, card, is_right in ride(shuffled_deck(self.bus), self._ask_guess if seat == HUMAN else best_guess):
            forfeits = forfeits + (not is_right)
            climbed = climbed + 1 if is_right else 0
            said = f"{guess} {self.style.card(card, 0)}"
            if seat == HUMAN:
                print(f"{said}: {'right' if is_right else 'a forfeit, and back to the bottom'}.")
            else:
                print(
                    f"{said}{', ' if is_right and climbed < len(RUNGS) else ''}",
                    end="" if is_right else ": a forfeit.\n",
                )
        ending = "Off the bus" if climbed == len(RUNGS) else "The deck has run out"
        print(f"\n{ending}, with {forfeits} forfeit{'' if forfeits == 1 else 's'} for {name}.")

    def _ask_guess(self, ladder: Sequence[int]) -> str:
        guesses = {guess[0]: guess for guess in RUNGS[len(ladder)]}
        prompt = "  ".join(f"[{key}] {guess}" for key, guess in guesses.items())
        return guesses[ask(f"{self.style.cards(ladder)}  {prompt} >".lstrip(), guesses)]


def _went_out(result: RoundResult) -> list[int]:
    return [seat for seat, hand in enumerate(result.hands) if hand and not result.in_game[seat]]
