"""An agent's exact exploitability, from a best response in each seat."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...agents.base import mode_of, training_caveat
from ...agents.default_game import rules_for
from ...agents.specs import AgentSpec, load_agent
from ...agents.tabular import TabularAgent
from ...envs.game.actions import action_name
from ...envs.game.rules import RulesSpec
from ...envs.game.view import View
from .game import ExactGame, Response
from .policies import Progress

_POSITIONS = 5
_LEAST_COST = 1e-9  # anything smaller is rounding


@dataclass(frozen=True)
class CostlyPosition:
    """An information state in which the best response parts from the agent.

    Attributes:
        view: What the player sees there.
        played: The agent's probability for each move that it makes there, by the move's name.
        better: The best response's move.
        cost: The state's part of the exploitability. The costs of all the states add up to the whole.
    """

    view: View
    played: dict[str, float]
    better: str
    cost: float


@dataclass(frozen=True)
class ExactResult:
    """What a best response wins against an agent in one round. A payoff is the opponent's lost lives less one's own.

    Attributes:
        agent: The agent's name.
        rules: The name of the rules.
        exploitability: The best response's mean payoff over playing first and second, which is half of NashConv.
        win_rate: The best response's share of the rounds that someone wins.
        by_seat: Its payoff when it plays first, and when it plays second.
        states: The information states of the game.
        mode: `greedy` or `sample`, for a network or a table.
        steps: The training steps, for a point on a run's curve.
        caveat: A warning that the agent was not trained for this game.
        players: The size of the table.
        costliest: The states that add most to the exploitability, the worst first.
        best_response: An agent that wins this much. It is None on a run's curve.
    """

    agent: str
    rules: str
    exploitability: float
    win_rate: float
    by_seat: tuple[float, float]
    states: int
    mode: str | None = None
    steps: int | None = None
    caveat: str | None = None
    players: int = 2
    costliest: list[CostlyPosition] = field(default_factory=list, repr=False)
    best_response: TabularAgent | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the figures as plain data, without those that are None."""
        figures = {each.name: getattr(self, each.name) for each in dataclasses.fields(self) if each.repr}
        return {name: value for name, value in figures.items() if value is not None}


def _costliest(game: ExactGame, policy: np.ndarray, response: Response, share: float) -> list[CostlyPosition]:
    costs = response.costs * share
    positions = []
    for _ in range(_POSITIONS):
        state = int(costs.argmax())
        if costs[state] < _LEAST_COST:
            break
        view = game.view_of(state)
        names = {
            slot: action_name(int(action), view) for slot, action in enumerate(game.action_ids[state]) if action >= 0
        }
        probabilities = policy[state] / policy[state].sum(dtype=float)
        played = {name: float(probabilities[slot]) for slot, name in names.items() if probabilities[slot]}
        better = names[int(response.policy[state].argmax())]
        positions.append(CostlyPosition(view, played, better, float(costs[state])))
        costs[state] = 0
    return positions


def share_of_wins(game: ExactGame, pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> float:
    """Return the share of the decided rounds that the first policy of each pair wins, playing first and second."""
    won = 0.0
    lost = 0.0
    for own, other in pairs:
        wins_first, loses_first = game.win_chances(own, other)
        loses_second, wins_second = game.win_chances(other, own)
        won += wins_first + wins_second
        lost += loses_first + loses_second
    return won / (won + lost) if won + lost else 0.5


def exploitability(
    agent: AgentSpec, rules: RulesSpec | None = None, *, progress: Progress | None = None
) -> ExactResult:
    """Compute exactly how much a best response wins against an agent, in the first round of a small two-player game.

    Args:
        agent: Anything that `load_agent` takes, provided that its moves depend on the information state alone.
        rules: A small game, such as `tiny`, `small` or `medium`. By default it is the agent's own.
        progress: Called with the states that the agent has been asked about, and the states of the game.

    Returns:
        The exploitability, with the best response.

    Raises:
        InputError: The game is too large or recycles its stock, or the agent's moves depend on more than the
            information state.
        AgentError: The agent raised, or moved illegally.
    """
    agent = load_agent(agent)
    game = ExactGame(rules_for([agent], rules))
    policies = game.policies_by_dealer(agent, progress)
    share = 1 / len(policies)
    payoffs = np.zeros(2)
    responses = []
    positions = []
    for policy in policies:
        response = game.respond(policy)
        payoffs += share * np.array(response.payoffs)
        responses.append(response.policy)
        positions += _costliest(game, policy, response, share)
    return ExactResult(
        agent=agent.name,
        rules=str(game.rules),
        exploitability=float(payoffs.mean()),
        win_rate=share_of_wins(game, zip(responses, policies, strict=True)),
        by_seat=(float(payoffs[0]), float(payoffs[1])),
        states=game.states,
        mode=mode_of(agent),
        caveat=training_caveat(agent, 2, game.rules) or None,
        costliest=sorted(positions, key=lambda position: -position.cost)[:_POSITIONS],
        best_response=TabularAgent(game.rules, np.array(responses, np.uint8), f"best response to {agent.name}"),
    )
