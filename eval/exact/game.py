"""A small game with its policies, reach and values as NumPy arrays."""

import functools
import statistics
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...agents.base import check_game, require_turn
from ...agents.specs import AgentSpec, load_agent
from ...agents.tabular import TabularAgent
from ...common.compilation.jit import kernel
from ...common.errors import InputError
from ...common.machine import require_memory
from ...common.values import whole_number
from ...envs.encodings import EncodingSpec, load_encoding
from ...envs.encodings.base import FIRST_ROW
from ...envs.game.batch import Batch
from ...envs.game.rules import RulesSpec, load_rules
from ...envs.game.view import View
from ...envs.tree.game_tree import game_tree
from ...envs.tree.nodes import SLOTS
from ...envs.tree.size import tree_size
from .edges import NO_ACTION, write_action_ids
from .observations import encoded_chunks
from .policies import Progress, Tabulator
from .traversal import summed_reach, traverse
from .workspace import BEST_RESPONSE, CFR, EVALUATE, Task

PolicySpec = np.ndarray | AgentSpec

_DEALER = 1  # so that a player's number is also its seat


class Response(NamedTuple):
    """A best response to a policy, for both players.

    Attributes:
        policy: A 1 for the best move in each state to which the other player may lead, and 0 everywhere else.
        payoffs: Its mean payoff as each player.
        costs: Each state's part of the exploitability.
    """

    policy: np.ndarray
    payoffs: tuple[float, ...]
    costs: np.ndarray


@kernel
def _normalise(weights: np.ndarray, legal: np.ndarray, policy: np.ndarray) -> int:
    """Scale each state's legal weights to add up to 1. Returns the first state with a bad weight, or -1."""
    for state in range(len(weights)):
        total = 0.0
        moves = 0
        for slot in range(SLOTS):
            if legal[state, slot]:
                if not 0 <= weights[state, slot] < np.inf:
                    return state
                total += weights[state, slot]
                moves += 1
        for slot in range(SLOTS):
            if legal[state, slot]:
                policy[state, slot] = weights[state, slot] / total if total > 0 else 1 / moves
    return -1


def paired_by_dealer(ours: list[np.ndarray], theirs: list[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Pair two results of `policies_by_dealer`. A single policy serves with either dealer."""
    dealers = range(max(len(ours), len(theirs)))
    return [(ours[dealer % len(ours)], theirs[dealer % len(theirs)]) for dealer in dealers]


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


class ExactGame:
    """The first round of a match, in a game that is small enough to list every information state.

    A *state* is the number of an information state, and its moves lie in up to four *slots*. A *policy* is an array
    `[state, slot]` of weights, which holds both players' states. A row need not add up to 1, one of zeros is played
    uniformly, and illegal slots are ignored. Wherever a policy is taken, so is an agent or its spec. A payoff is the
    lives that the opponent loses less one's own.

    Args:
        rules: A small game, such as `tiny`, `small` or `medium`.
        players: The size of the table, which for now must be 2.

    Attributes:
        states: The number of information states.

    Raises:
        InputError: The game is too large, or recycles its stock.
    """

    def __init__(self, rules: RulesSpec, players: int = 2) -> None:
        self.rules = load_rules(rules)
        self.players = players
        self.states = tree_size(self.rules, players).states
        self._tree = game_tree(self.rules)
        self._payoffs = self._tree.payoffs, -self._tree.payoffs.swapaxes(2, 3).copy()  # from each player's side

    def __repr__(self) -> str:
        return f"ExactGame({self.rules}, {self.states:,} states)"

    # States.

    @functools.cached_property
    def player(self) -> np.ndarray:
        """Who is to act, as `[state]`: 0 for the one who plays first, and 1 for the dealer."""
        nodes = self._tree.nodes
        return _read_only(nodes["player"].repeat(np.diff(nodes["first_state"], append=self.states)))

    @functools.cached_property
    def action_ids(self) -> np.ndarray:
        """The game's action id for each `[state, slot]`, or -1 if the slot is no legal move."""
        ids = np.empty((self.states, SLOTS), np.int16)
        write_action_ids(self._tree.nodes, self._tree.index, ids)
        return _read_only(ids)

    @functools.cached_property
    def legal(self) -> np.ndarray:
        """Whether each `[state, slot]` is a legal move."""
        return _read_only(self.action_ids != NO_ACTION)

    @functools.cached_property
    def _histories(self) -> np.ndarray:
        """For each state, the orders of private draws that it merges. It has none if its own 31 ends the round."""
        return summed_reach(self._tree, self.legal.astype(np.float32))

    def state_of(self, view: View) -> int:
        """Return the state of `view`. Raises `InputError` unless it is of this game, and its seat is to act."""
        if view.rules != self.rules or view.players != self.players:
            raise InputError(f"this view is of {view.players} players and {view.rules}, and not of {self}")
        require_turn(view)
        return int(self._tree.locate(Batch.of_view(view), FIRST_ROW)[0])

    def view_of(self, state: int) -> View:
        """Return what the player to act sees in `state`. Its seat is its number in `player`."""
        state = whole_number("state", state, 0, self.states - 1)
        return self._tree.tables_in(np.array([state]), _DEALER).view(0)

    def observations(self, encoding: EncodingSpec, states: Any = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Encode states for a network.

        Args:
            encoding: An encoding's name, its class or `FILE.py:Class`.
            states: An array of states, or a mask over them. By default all, which on `small` takes a gigabyte.

        Returns:
            The observations, the action masks, and each slot's action in that encoding, or -1 if it is not legal.

        Raises:
            InputError: There is no such state, or the arrays do not fit in memory.
        """
        encoding = load_encoding(encoding)
        try:
            chosen = np.arange(self.states)[slice(None) if states is None else np.asarray(states)].ravel()
        except IndexError as error:
            raise InputError(f"states must be whole numbers below {self.states:,}, or a mask: {error}") from None
        size = 4 * encoding.layout(self.players).size * len(chosen)
        require_memory(size, f"encoding {len(chosen):,} states", "give fewer `states` at a time")

        observations, masks = encoding.empty(len(chosen), self.players)
        actions = np.empty((len(chosen), SLOTS), np.int64)
        for part, encoded in encoded_chunks(self._tree, encoding, chosen):
            observations[part], masks[part], actions[part] = encoded
        return observations, masks, actions

    # Policies.

    def policy_of(self, agent: PolicySpec) -> np.ndarray:
        """Return the probabilities with which `agent` plays, as float32 `[state, slot]`. A policy is normalised.

        Raises:
            InputError: A weight is negative, or the agent's moves depend on more than the information state.
        """
        if isinstance(agent, np.ndarray):
            return self._normalised(agent)
        (weights,) = Tabulator(self._tree, self._histories > 0).policies(self._loaded(agent), [_DEALER])
        return self._normalised(weights)

    def policies_by_dealer(self, agent: PolicySpec, progress: Progress | None = None) -> list[np.ndarray]:
        """Ask an agent only about the states that its own play can reach, and with either seat dealing.

        Args:
            agent: An agent, its spec or a policy.
            progress: Called with the states that it has been asked about, and the states of the game.

        Returns:
            One policy or, if the agent minds which seat it has, one for each seat that may deal.
        """
        if isinstance(agent, np.ndarray):
            return [agent]
        return Tabulator(self._tree, progress=progress).policies(self._loaded(agent))

    def agent(self, policy: PolicySpec, name: str = "policy") -> TabularAgent:
        """Return an agent that draws its moves from `policy`, under this `name`. Its `save` writes it to a file."""
        return TabularAgent(self.rules, self.policy_of(policy)[np.newaxis], name)

    def _loaded(self, spec: AgentSpec) -> Any:
        agent = load_agent(spec)
        check_game(agent, self.players, self.rules)
        return agent

    def _normalised(self, weights: np.ndarray) -> np.ndarray:
        if weights.shape != self.legal.shape or weights.dtype.kind not in "biuf":
            found = f"{weights.dtype} of shape {weights.shape}"
            raise InputError(
                f"a policy for {self.rules} is an array of numbers of shape {self.legal.shape}, not {found}"
            )
        weights = np.ascontiguousarray(weights, np.float32 if weights.dtype == np.float32 else np.float64)
        policy = np.zeros(weights.shape, np.float32)
        state = _normalise(weights, self.legal, policy)
        if state >= 0:
            raise InputError(
                f"a policy's weights must be finite and not negative, but state {state} has {weights[state]}"
            )
        return policy

    # Payoffs. Those of an agent that minds which seat it has are averaged over the two dealers.

    def value(self, first: PolicySpec, second: PolicySpec) -> float:
        """Return the first player's mean payoff, when it plays `first` and the other player `second`."""
        return statistics.fmean(self._mean(*pair, self._payoffs[0]) for pair in self._pairs(first, second))

    def win_chances(self, first: PolicySpec, second: PolicySpec) -> tuple[float, float]:
        """Return the chances that `first`, as the first player, and `second` win the round. Otherwise it is level."""
        wins = []
        losses = []
        for pair in self._pairs(first, second):
            wins.append(self._mean(*pair, (self._payoffs[0] > 0).astype(float)))
            losses.append(self._mean(*pair, (self._payoffs[0] < 0).astype(float)))
        return statistics.fmean(wins), statistics.fmean(losses)

    def _pairs(self, first: PolicySpec, second: PolicySpec) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for one, other in paired_by_dealer(self.policies_by_dealer(first), self.policies_by_dealer(second)):
            normalised = self._normalised(one)
            yield normalised, normalised if other is one else self._normalised(other)

    def _mean(self, first: np.ndarray, second: np.ndarray, payoffs: np.ndarray) -> float:
        """Return the mean of a table of the first player's `payoffs`."""
        # A pass skips what the other player never reaches, so it is taken from the side of the one who mixes more.
        if np.count_nonzero(first > 0) >= np.count_nonzero(second > 0):
            return traverse(self._tree, Task(EVALUATE, 0, first, second, payoffs))
        return traverse(self._tree, Task(EVALUATE, 1, second, first, payoffs.swapaxes(2, 3).copy()))

    def exploitability(self, policy: PolicySpec) -> float:
        """Return the mean payoff of a best response to `policy`, averaged over the players. It is half of NashConv."""
        payoffs = []
        for own in map(self._normalised, self.policies_by_dealer(policy)):
            for player, table in enumerate(self._payoffs):
                payoffs.append(traverse(self._tree, Task(BEST_RESPONSE, player, own, own, table)))
        return statistics.fmean(payoffs)

    def best_response(self, policy: PolicySpec) -> np.ndarray:
        """Return each player's best response to the other's `policy`. It is uniform where that never leads."""
        return self._normalised(self.respond(policy).policy)

    def respond(self, policy: PolicySpec) -> Response:
        """Return the best response to `policy`, with what it wins and where."""
        policy = self._normalised(self.policies_by_dealer(policy)[-1])
        response = np.zeros_like(policy)
        gains = np.zeros(self.states, np.float32)
        payoffs = []
        for player, table in enumerate(self._payoffs):
            payoffs.append(traverse(self._tree, Task(BEST_RESPONSE, player, policy, policy, table, response, gains)))
        return Response(response, tuple(payoffs), gains * summed_reach(self._tree, policy) / self.players)

    # What a tabular algorithm needs.

    def reach(self, policy: PolicySpec) -> np.ndarray:
        """Return, as `[state]`, the probability that the player's own moves under `policy` lead there.

        A state that several orders of private draws lead to has their mean.
        """
        reach = summed_reach(self._tree, self.policy_of(policy))
        return np.divide(reach, self._histories, out=reach, where=self._histories > 0)

    def counterfactual_values(self, policy: PolicySpec, player: int | None = None) -> np.ndarray:
        """Compute each move's payoff for the player to act, weighted by chance and by the other player's reach.

        Args:
            policy: What both players go on to play.
            player: Compute only this player's states, which takes half as long. The others are then 0.

        Returns:
            An array `[state, slot]`, with 0 in illegal slots.
        """
        players = range(self.players) if player is None else [whole_number("player", player, 0, self.players - 1)]
        values = self._q_values(self.policy_of(policy), {each: self._payoffs[each] for each in players})
        values *= self._histories[:, None]
        return values

    def action_values(self, policy: PolicySpec) -> np.ndarray:
        """Return, as `[state, slot]`, each move's mean payoff given the state, if both players play `policy`.

        It is NaN in an illegal slot, and in a state that cannot arise or to which the other player never leads.
        """
        policy = self.policy_of(policy)
        values = self._q_values(policy, dict(enumerate(self._payoffs)))
        weights = self._q_values(policy, dict.fromkeys(range(self.players), np.ones_like(self._payoffs[0])))
        is_defined = (weights > 0) & (self._histories[:, None] > 0)
        return np.divide(values, weights, out=np.full_like(values, np.nan), where=is_defined)

    def _q_values(self, policy: np.ndarray, payoffs: dict[int, np.ndarray]) -> np.ndarray:
        """Return the counterfactual values of one history in each state, under a table of payoffs for each player."""
        values = np.zeros(policy.shape)
        for player, table in payoffs.items():
            traverse(self._tree, Task(EVALUATE, player, policy, policy, table, q_values=values))
        return values

    def update_regrets(
        self, player: int, regrets: np.ndarray, average: np.ndarray, weight: float, discounts: tuple[float, float]
    ) -> None:
        """Take half an iteration of CFR in one compiled pass, which is several times faster than NumPy.

        Args:
            player: Whose regrets to update. Both players play by regret matching.
            regrets: A float32 array `[state, slot]` that starts at 0, and is changed in place.
            average: Another such array. The other player's policy is added to it, weighted by its reach.
            weight: This iteration's weight in the average.
            discounts: What the new positive regrets and the new negative ones are multiplied by.

        Raises:
            InputError: An array does not fit.
        """
        player = whole_number("player", player, 0, self.players - 1)
        for array in (regrets, average):
            if array.shape != (self.states, SLOTS) or array.dtype != np.float32 or not array.flags.carray:
                raise InputError(f"regrets and average must be writable float32 arrays of shape {(self.states, SLOTS)}")
        task = Task(
            CFR,
            player,
            own=regrets,
            other=regrets,
            payoffs=self._payoffs[player],
            result=average,
            weight=float(weight),
            keep_positive=float(discounts[0]),
            keep_negative=float(discounts[1]),
        )
        traverse(self._tree, task)
