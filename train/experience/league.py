"""Who the learner plays: itself, its past selves and fixed agents."""

from collections.abc import Callable, Mapping

import numpy as np

from ...agents.base import Agent
from ...common.tensor_file import Tensors, prefixed, under
from ..config.schema import PAST, SELF

_MEMORY = 0.95  # the share of the record against each opponent that outlasts a rollout


class League:
    """`agents` holds the current policy, then the fixed agents, then the snapshots.

    Snapshots are met in proportion to the square of how often they still win, as in AlphaStar's
    prioritised fictitious self-play.
    """

    def __init__(
        self,
        weights: Mapping[str, float],
        load: Callable[[str], Agent],
        as_opponent: Callable[[Tensors], Agent],
        max_snapshots: int,
        random: np.random.Generator,
    ) -> None:
        self.names = [
            SELF,
            *(spec for spec, weight in weights.items() if spec not in (SELF, PAST) and weight),
        ]
        self.fixed = [load(spec) for spec in self.names[1:]]
        self.agents: list[Agent] = []
        self._current: Tensors = {}
        self._past: list[Tensors] = []  # the snapshots' weights
        self._weights, self._as_opponent, self._random = weights, as_opponent, random
        self._max_snapshots = max_snapshots
        # Wins and losses, scaled so that they are equal between equals at any table size.
        self.record = np.zeros((len(self.names) + max_snapshots, 2))

    @property
    def snapshots(self) -> list[Agent]:
        return self.agents[len(self.names) :]

    def set_current(self, weights: Tensors) -> None:
        self._current, self.agents[: len(self.names)] = weights, [self._as_opponent(weights), *self.fixed]

    def add_snapshot(self) -> None:
        if not self._weights.get(PAST):
            return
        if len(self.snapshots) < self._max_snapshots:
            self.agents.append(self.agents[0])
            self._past.append(self._current)
        else:
            easiest = len(self.names) + int(self.scores()[len(self.names) :].argmax())
            self.agents[easiest], self.record[easiest] = self.agents[0], 0
            self._past[easiest - len(self.names)] = self._current

    def scores(self) -> np.ndarray:
        """The learner's recent score against each agent; 0.5 is a fair share of the wins."""
        wins, losses = self.record[: len(self.agents)].T
        return (wins + 1) / (wins + losses + 2)

    def chances(self) -> np.ndarray:
        weights = np.array([self._weights.get(name, 0.0) for name in self.names])
        threat = (1 - self.scores()[len(self.names) :]) ** 2
        if len(threat):
            weights = np.append(weights, self._weights[PAST] * threat / threat.sum())
        else:
            weights[0] += self._weights.get(PAST, 0)
        return weights / weights.sum()

    def pick(self, count: int) -> np.ndarray:
        return self._random.choice(len(self.agents), count, p=self.chances())

    def note_results(self, opponents: np.ndarray, won: np.ndarray, players: np.ndarray) -> None:
        self.record[:, 0] += np.bincount(opponents, won, len(self.record))
        self.record[:, 1] += np.bincount(opponents, ~won / (players - 1), len(self.record))

    def fade(self) -> None:
        self.record *= _MEMORY

    def state(self) -> Tensors:
        tensors = {"record": self.record, "snapshot_count": np.array(len(self.snapshots))}
        for index, weights in enumerate(self._past):
            tensors |= prefixed(f"snapshot{index}", weights, ".")
        return tensors

    def restore(self, tensors: Tensors) -> None:
        self.record[:] = tensors["record"]
        self._past = [under(f"snapshot{index}", tensors, ".") for index in range(tensors["snapshot_count"].item())]
        self.agents[len(self.names) :] = map(self._as_opponent, self._past)
