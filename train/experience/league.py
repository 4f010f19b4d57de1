"""Who the learner plays: itself, its past selves and fixed agents."""

from collections.abc import Callable, Mapping

import numpy as np

from ...agents.base import Agent
from ...common.tensor_file import Tensors, prefixed, under

SELF = "self"
PAST = "past"
CURRENT = 0  # the current policy's index among a league's agents
_DECAY = 0.95  # the record against each opponent is multiplied by this after each rollout


class League:
    """The learner's opponents, and its record against each.

    Snapshots are drawn in proportion to the square of how often they still win, as in AlphaStar's prioritised
    fictitious self-play.

    Args:
        weights: How often each opponent is met, by `self`, `past` or agent spec.
        load: Loads a fixed agent from its spec.
        as_opponent: Builds an agent from the learner's weights.
        max_snapshots: How many past selves are kept.
        random: The generator that draws the opponents.

    Attributes:
        agents: The current policy, then the fixed agents, then the snapshots.
    """

    def __init__(
        self,
        weights: Mapping[str, float],
        load: Callable[[str], Agent],
        as_opponent: Callable[[Tensors], Agent],
        max_snapshots: int,
        random: np.random.Generator,
    ) -> None:
        fixed_specs = [spec for spec, weight in weights.items() if spec not in (SELF, PAST) and weight]
        self.names = [SELF, *fixed_specs]
        self.fixed = [load(spec) for spec in fixed_specs]
        self.agents: list[Agent] = []
        self._current: Tensors = {}
        self._past: list[Tensors] = []  # the snapshots' weights
        self._weights = weights
        self._as_opponent = as_opponent
        self._random = random
        self._max_snapshots = max_snapshots
        # Wins and losses, scaled so that they are equal between equals at any table size.
        self.record = np.zeros((len(self.names) + max_snapshots, 2))

    @property
    def snapshots(self) -> list[Agent]:
        """The agents that are past selves."""
        return self.agents[len(self.names) :]

    def set_current(self, weights: Tensors) -> None:
        """Make these weights the opponent `self`."""
        self._current = weights
        self.agents[: len(self.names)] = [self._as_opponent(weights), *self.fixed]

    def add_snapshot(self) -> None:
        """Keep the current policy as a past self. When there are too many, it replaces the most easily beaten."""
        if not self._weights.get(PAST):
            return
        if len(self.snapshots) < self._max_snapshots:
            self.agents.append(self.agents[CURRENT])
            self._past.append(self._current)
        else:
            easiest = len(self.names) + int(self.scores()[len(self.names) :].argmax())
            self.agents[easiest] = self.agents[CURRENT]
            self.record[easiest] = 0
            self._past[easiest - len(self.names)] = self._current

    def scores(self) -> np.ndarray:
        """Return the learner's recent score against each agent, where 0.5 is a fair share of the wins."""
        wins, losses = self.record[: len(self.agents)].T
        return (wins + 1) / (wins + losses + 2)

    def probabilities(self) -> np.ndarray:
        """Return the probability of meeting each agent."""
        weights = np.array([self._weights.get(name, 0.0) for name in self.names])
        priorities = (1 - self.scores()[len(self.names) :]) ** 2
        if len(priorities):
            weights = np.append(weights, self._weights[PAST] * priorities / priorities.sum())
        else:
            weights[CURRENT] += self._weights.get(PAST, 0)
        return weights / weights.sum()

    def sample_opponents(self, count: int) -> np.ndarray:
        """Draw an index into `agents` for each of so many new matches."""
        return self._random.choice(len(self.agents), count, p=self.probabilities())

    def record_results(self, opponents: np.ndarray, won: np.ndarray, players: np.ndarray) -> None:
        """Count finished matches, given each one's opponent, whether the learner won, and its table size."""
        self.record[:, 0] += np.bincount(opponents, won, len(self.record))
        self.record[:, 1] += np.bincount(opponents, ~won / (players - 1), len(self.record))

    def decay(self) -> None:
        """Fade the record, so that it follows the learner as it changes."""
        self.record *= _DECAY

    def state(self) -> Tensors:
        """Return the record and the snapshots' weights."""
        tensors = {"record": self.record, "snapshot_count": np.array(len(self.snapshots))}
        for index, weights in enumerate(self._past):
            tensors |= prefixed(f"snapshot{index}", weights, ".")
        return tensors

    def restore(self, tensors: Tensors) -> None:
        """Go on from a `state`."""
        self.record[:] = tensors["record"]
        self._past = [under(f"snapshot{index}", tensors, ".") for index in range(tensors["snapshot_count"].item())]
        self.agents[len(self.names) :] = map(self._as_opponent, self._past)
