"""Compares moves by playing each in the same worlds, with the same draws, to the end of the round."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...envs.game.batch import Batch
from ...envs.game.paired import play_aligned
from ..seating import play_seats
from .models import Model
from .standings import Standings

_LONGEST = 1000  # decisions; then a round counts as it stands, since some rules let it go on for ever
_ERRORS_TO_DROP, _ERRORS_TO_PREFER = 1.2, 0.3
_RARE_SWING, _WORTH_FINDING = 0.35, 0.002  # in chance to win


def standard_error(values: np.ndarray) -> np.ndarray:
    return values.std(axis=-1) / np.sqrt(max(values.shape[-1] - 1, 1))


@dataclass(frozen=True)
class Rollouts:
    """After the first move, `model` plays every seat."""

    model: Model
    standings: Standings

    def chances(self, worlds: Batch, moves: Sequence[int]) -> np.ndarray:
        """The mover's chance to win the match, as `[move, world]`."""
        batch, seat = worlds.copy_of(np.tile(worlds.rows, len(moves))), worlds.tables["seat"][0]
        play = functools.partial(play_aligned, batch)
        play(batch.rows, np.repeat(moves, len(worlds.rows)))
        seating = np.zeros((len(batch.rows), batch.games[0][0]), np.int64)
        play_seats(batch, batch.rows, seating, [self.model.act_batch], play, _LONGEST)
        return self.standings.chances(batch.tables)[:, seat].reshape(len(moves), -1)

    def best(self, deal: Callable[[int], Batch], usual: int, moves: Sequence[int], first: int, most: int) -> int:
        """The usual move, unless another leads it. The worlds double, and moves that are clearly behind drop out."""
        rivals = np.array([move for move in moves if move != usual], np.int64)
        leads = np.zeros((len(rivals), 0))
        while len(rivals) and leads.shape[1] < most:
            chances = self.chances(deal(max(first, leads.shape[1])), [usual, *rivals])
            leads = np.hstack([leads, chances[1:] - chances[0]])
            means, errors = leads.mean(1), standard_error(leads)
            # Rare outcomes hide from a small sample, so no scatter does not yet mean no difference.
            doubt = _ERRORS_TO_DROP * errors + _RARE_SWING / leads.shape[1]
            behind_best = leads[means.argmax()] - leads
            keep = (means + doubt > _WORTH_FINDING) & (
                behind_best.mean(1) <= 2 * _ERRORS_TO_DROP * standard_error(behind_best)
            )
            rivals, leads = rivals[keep], leads[keep]
            if len(rivals) == 1 and leads.mean() > 3 * standard_error(leads)[0] > 0:
                break
        merits = leads.mean(1) - _ERRORS_TO_PREFER * standard_error(leads) if len(rivals) else np.zeros(1)
        return int(rivals[merits.argmax()]) if merits.max() > 0 else usual
