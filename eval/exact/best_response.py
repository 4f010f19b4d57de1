"""An agent's exact exploitability, from a best response in each seat."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...agents.base import check_game, mode_of, training_caveat
from ...agents.default_game import rules_for
from ...agents.specs import AgentSpec, load_agent
from ...agents.tabular import TabularAgent
from ...envs.game.actions import action_name
from ...envs.game.rules import RulesSpec
from ...envs.game.view import View
from ...envs.tree.game_tree import GameTree, game_tree, slot_actions
from .policies import Progress, policies_of
from .traversal import Traversal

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


def _costliest(
    tree: GameTree, dealer: int, costs: np.ndarray, policy: np.ndarray, response: np.ndarray
) -> list[CostlyPosition]:
    positions = []
    for _ in range(_POSITIONS):
        state = costs.argmax()
        if costs[state] < _LEAST_COST:
            break
        batch = tree.tables_in(np.array([state]), dealer)
        view = batch.view(0)
        shares = (policy[state] / policy[state].sum(dtype=float)).tolist()
        names = [action_name(action, view) for action in slot_actions(batch, batch.rows)[0].tolist()]
        played = {name: share for name, share in zip(names, shares, strict=True) if share}
        positions.append(CostlyPosition(view, played, names[response[state].argmax()], float(costs[state])))
        costs[state] = 0
    return positions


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
    rules = rules_for([agent], rules)
    tree = game_tree(rules)
    traversal = Traversal(tree)
    check_game(agent, 2, rules)
    policies = policies_of(agent, traversal, progress)
    share = 1 / len(policies)
    payoffs = np.zeros(2)
    won = 0.0
    decided = 0.0
    responses = np.zeros((len(policies), *policies[0].shape), np.uint8)
    positions = []
    for dealer, policy in enumerate(policies):
        response = traversal.empty_policy()
        gains = np.zeros(tree.states, np.float32)
        for player, table in enumerate(traversal.payoffs):
            payoffs[player] += share * traversal.best_response(player, policy, response, gains)
            won += traversal.value(player, response, policy, 1.0 * (table > 0))
            decided += traversal.value(player, response, policy, 1.0 * (table != 0))
        responses[dealer] = response
        positions += _costliest(tree, dealer, gains * traversal.reach(policy) * (share / 2), policy, response)
    return ExactResult(
        agent=agent.name,
        rules=str(rules),
        exploitability=float(payoffs.mean()),
        win_rate=won / decided if decided else 0.5,
        by_seat=(float(payoffs[0]), float(payoffs[1])),
        states=tree.states,
        mode=mode_of(agent),
        caveat=training_caveat(agent, 2, rules) or None,
        costliest=sorted(positions, key=lambda position: -position.cost)[:_POSITIONS],
        best_response=TabularAgent(rules, responses, f"best response to {agent.name}"),
    )
