"""The interface that evaluation, training and table play use for every agent."""

import traceback
from typing import Any

import numpy as np

from ..common.errors import InputError, printable_lines, warn
from ..common.jit import inline
from ..envs.game.batch import Batch
from ..envs.game.engine import AGENT_CHOICES
from ..envs.game.match import Match
from ..envs.game.rng import derive
from ..envs.game.rules import Rules
from ..envs.game.state import Table
from ..envs.game.view import View


class AgentError(InputError):
    """An agent raised or moved illegally. Evaluation attaches `record`, the match up to that moment.

    `partial` holds the results that had finished.
    """

    partial: Any = None

    def __init__(self, agent: str, problem: str, view: View, row: int = 0, record: Any = None) -> None:
        super().__init__(agent, problem, view, row, record)
        self.agent, self.problem, self.view, self.row, self.record = agent, problem, view, row, record
        self._place = ""

    @property
    def place(self) -> str:
        """The line of the agent's code that raised, if one did."""
        frames = traceback.extract_tb(self.__cause__.__traceback__) if self.__cause__ else []
        return self._place or "".join(
            f"{frame.filename}, line {frame.lineno}, in {frame.name}" for frame in frames[-1:]
        )

    def __reduce__(self) -> Any:
        return type(self), self.args, vars(self) | {"_place": self.place}  # a traceback cannot leave a worker

    def __str__(self) -> str:
        return printable_lines(f"agent '{self.agent}' {self.problem}\nIt was shown {self.view}")


class Agent:
    """A player. Your own needs only `act(view)`, and need not inherit from this."""

    name = "agent"
    needs_views = True  # whether batches must keep their events for it
    has_memory = False  # its moves depend on what it kept from earlier ones
    batch_size = 256  # matches to play at once: enough for speed, few enough to show progress

    def act(self, view: View) -> int:
        """The action id to play."""
        raise NotImplementedError

    def probabilities(self, view: View) -> dict[int, float]:
        """How much the agent favours each legal action; the shares add up to 1."""
        choice = self.act(view)
        return {action: float(action == choice) for action in view.legal_actions}

    def values(self, view: View) -> dict[int, float] | None:
        """The return that the agent expects from each legal action, if it estimates one."""
        return None

    def check_table(self, players: int) -> None:
        """Raise if the agent cannot play at a table of this size."""

    def unfamiliar(self, players: int, rules: Rules) -> str:
        """What of this game the agent was not trained for, if anything."""
        return ""

    def act_in(self, match: Match) -> int:
        """`act` for the seat that is to act in a match."""
        return self.act(match.view())

    def act_batch(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """A legal action id for each of the rows."""
        return np.array([self.act(batch.view(row)) for row in rows], np.int64)


def check_game(agent: Agent, players: int, rules: Rules) -> None:
    """Refuse a game that the agent cannot play, and warn of one that it was not trained for."""
    agent.check_table(players)
    if caveat := training_caveat(agent, players, rules):
        warn(caveat)


def training_caveat(agent: Agent, players: int, rules: Rules) -> str:
    unfamiliar = agent.unfamiliar(players, rules)
    return unfamiliar and f"{agent.name} was not trained for {unfamiliar}, and may play far worse there"


def require_turn(view: View) -> None:
    if not view.legal_actions:
        raise InputError(f"seat {view.seat} is not to act in this view, so there is no move to choose")


@inline
def choice_bits(table: Table) -> Any:
    """Random bits for the decision at hand, the same in any batch and unrelated to the shuffles."""
    return derive(derive(table.seed, AGENT_CHOICES), table.decisions)
