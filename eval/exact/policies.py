"""Asks an agent for its policy in every information state that it can reach."""

from collections.abc import Callable

import numpy as np

from ...agents.base import Agent, AgentError, check_game
from ...agents.mixture import MixtureAgent
from ...agents.neural.network_agent import NetworkAgent
from ...agents.scripted.baselines import RandomAgent
from ...agents.tabular import TabularAgent
from ...agents.user_agent import UserAgent
from ...common.errors import InputError
from ...envs.encodings import is_built_in
from ...envs.game.batch import Batch
from ...envs.game.rng import match_seeds
from ...envs.game.rules import Rules
from ...envs.game.state import ROUND_OVER
from ...envs.tree.game_tree import GameTree, game_tree, slot_actions
from ...envs.tree.size import tree_size
from .traversal import Traversal

Progress = Callable[[int, int], None]  # states asked about, and the states of the game

_CHECKED_ROUNDS = 256
_TOLERANCE = 1e-4  # a network's sums are rounded differently in batches of different sizes


def _is_our_network(agent: Agent) -> bool:
    """Say whether the agent sees only a built-in encoding, none of which shows seat numbers or the order of a hand."""
    return isinstance(agent, NetworkAgent) and all(
        is_built_in(each.encoding) for each in (agent, agent.heads_up or agent)
    )


def _without_memory(agent: Agent) -> Agent:
    if isinstance(agent, UserAgent) and hasattr(agent.bot, "averaged_over_histories"):
        return UserAgent(agent.bot.averaged_over_histories(), agent.name)
    if agent.has_memory:
        raise InputError(f"{agent.name} has a memory, so its moves depend on more than the information state")
    return agent


def _slot_probabilities(agent: Agent, batch: Batch, rows: np.ndarray) -> np.ndarray:
    return np.take_along_axis(agent.action_probabilities(batch, rows), slot_actions(batch, rows), 1)


def _check_against_real_play(agent: Agent, tree: GameTree) -> None:
    """Refuse an agent that answers differently in a real round than at the table which stands for its state."""
    batch = Batch(_CHECKED_ROUNDS, [(2, tree.rules)], logged=True)
    mover = RandomAgent()
    rows = batch.rows
    batch.start(rows, match_seeds(0, "validation", _CHECKED_ROUNDS))
    while len(rows := rows[(batch.tables["phase"][rows] < ROUND_OVER) & (batch.tables["round"][rows] == 0)]):
        for dealer in np.unique(batch.tables["dealer"][rows]).tolist():
            real = rows[batch.tables["dealer"][rows] == dealer]
            stand_ins = tree.tables_in(tree.locate(batch, real), dealer)
            gaps = _slot_probabilities(agent, batch, real) - _slot_probabilities(agent, stand_ins, stand_ins.rows)
            if np.abs(gaps).max() > _TOLERANCE:
                raise InputError(
                    f"the moves of {agent.name} depend on more than the information state, which is the public events "
                    "and the set of cards in the hand. If it draws random numbers, give it probabilities(view) and "
                    "samples = True. If it minds the order of its cards, sort view.hand"
                )
        batch.play(rows, mover.act_batch(batch, rows))


def _ask(agent: Agent, traversal: Traversal, dealer: int, progress: Progress | None) -> np.ndarray:
    """Ask about the states that the answers so far lead to, until there are no new ones."""
    tree = traversal.tree
    policy = traversal.empty_policy()
    asked = 0
    is_asked = np.zeros(tree.states, bool)
    while len(states := np.flatnonzero((traversal.reach(policy) > 0) & ~is_asked)):
        is_asked[states] = True
        for start in range(0, len(states), agent.batch_size):
            chunk = states[start : start + agent.batch_size]
            batch = tree.tables_in(chunk, dealer)
            policy[chunk] = _slot_probabilities(agent, batch, batch.rows)
            asked = asked + len(chunk)
            if progress:
                progress(asked, tree.states)
    return policy


def _mixed(mixture: MixtureAgent, traversal: Traversal, progress: Progress | None) -> list[np.ndarray]:
    """Weight each member's policy by its reach, which is how likely that member is to be the one in the state."""
    totals = [traversal.empty_policy()]
    for member, weight in zip(mixture.agents, mixture.weights.tolist(), strict=True):
        policies = policies_of(member, traversal, progress)
        if len(policies) > len(totals):
            totals.append(totals[0].copy())
        for dealer, total in enumerate(totals):
            policy = policies[dealer % len(policies)]
            total += weight * traversal.reach(policy)[:, None] * policy
    return totals


def policies_of(agent: Agent, traversal: Traversal, progress: Progress | None = None) -> list[np.ndarray]:
    """Return the agent's policy for each seat that may deal, or just one if that makes no difference to it.

    Raises:
        InputError: The agent's moves depend on more than the information state.
    """
    if isinstance(agent, MixtureAgent):
        return _mixed(agent, traversal, progress)
    if _is_our_network(agent):
        return [_ask(agent, traversal, 0, progress)]
    agent = _without_memory(agent)
    _check_against_real_play(agent, traversal.tree)
    ignores_seats = isinstance(agent, RandomAgent) or (isinstance(agent, TabularAgent) and len(agent.policies) == 1)
    policies = [_ask(agent, traversal, dealer, progress) for dealer in range(1 if ignores_seats else 2)]
    return policies[:1] if np.array_equal(policies[0], policies[-1]) else policies


def can_be_tabulated(agent: Agent, players: int, rules: Rules) -> bool:
    """Say whether the game is small enough for exact analysis, and the agent's moves depend on its state alone."""
    try:
        tree_size(rules, players)
    except InputError:
        return False
    if isinstance(agent, MixtureAgent):
        return all(can_be_tabulated(member, players, rules) for member in agent.agents)
    check_game(agent, players, rules)
    try:
        if not _is_our_network(agent):
            _check_against_real_play(_without_memory(agent), game_tree(rules))
    except AgentError:
        raise
    except InputError:
        return False
    return True
