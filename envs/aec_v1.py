"""`thirtyone/thirty_one-v1`: the PettingZoo environment as other libraries' adapters need it."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ..common.values import whole_number
from .aec import ThirtyOneEnv
from .game.round_result import RoundResult


class ThirtyOneEnvV1(ThirtyOneEnv):
    """A `ThirtyOneEnv`, with the same arguments, in which everyone's episode ends with the match.

    A player who is out just has no more turns. Each info always has `round`, `lives`, `in_game` and `is_success`.
    """

    metadata: ClassVar[dict[str, Any]] = ThirtyOneEnv.metadata | {"name": "thirty_one_v1"}
    _np_random: np.random.Generator | None = None  # made late, so that copies of a fresh environment differ

    @property
    def np_random(self) -> np.random.Generator:
        """The generator from which unseeded matches are dealt."""
        self._np_random = self._np_random or np.random.default_rng()
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random = generator

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a match.

        Args:
            seed: Fixes this match, and reseeds `np_random` for later ones.
            options: `dealer` and `decks`, as for `ThirtyOneEnv`.

        Raises:
            InputError: The seed or an option is not valid.
        """
        if seed is not None:
            self.np_random = np.random.default_rng(whole_number("seed", seed, 0))
        super().reset(int(self.np_random.integers(2**63)) if seed is None else seed, options)
        for agent in self.agents:
            self._report(agent, tuple(self.match.results), False)

    def _clear_info(self, agent: str) -> None:
        """Keep the info, which stays valid until the next round ends."""

    def _report(self, agent: str, results: tuple[RoundResult, ...], has_finished: int) -> int:
        match, seat = self.match, self._seats[agent]
        lives, in_game = (results[-1].lives[seat], results[-1].in_game[seat]) if results else (self.rules.lives, True)
        self.infos[agent] = {
            "round": len(match.results),
            "lives": lives,
            "in_game": in_game,
            "is_success": match.winner == seat,
        }
        return match.is_over
