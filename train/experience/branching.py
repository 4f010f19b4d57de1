"""Tables that measure what an action is worth, by playing a round out twice with the same hidden cards."""

import functools
from typing import NamedTuple

import numpy as np

from ...agents.neural.scoring import ScoringAgent, choose_actions
from ...agents.one_seat import next_match_seeds
from ...agents.seating import Act, one_against, play_seats
from ...common.jit import as_int, kernel
from ...common.tensor_file import Tensors
from ...envs.game.batch import Batch
from ...envs.game.engine import next_round
from ...envs.game.paired import play_aligned
from ...envs.game.state import NOBODY, ROUND_OVER, copy_tables
from ...envs.rewards import has_finished, share, write_stakes
from ..config.plans import TablePlan
from .league import League
from .stored_tables import restore_tables, stored_tables

_LEAST_CHANCE = 0.02  # of playing an action out, so that one wrongly thought bad is found again
_MOST_DECISIONS = 1000  # then a round counts as it stands, since some rules let it go on for ever
_CHUNK = 1024  # tables played together: few enough to stay in the cache
_LEARNER = 0  # among the league's agents


class Comparisons(NamedTuple):
    """`gains` is how much better the `alternatives` did than the actions `played`, in lives. Ties are left out."""

    observations: np.ndarray
    played: np.ndarray
    alternatives: np.ndarray
    gains: np.ndarray


class _Forks(NamedTuple):
    """Decisions at which an alternative is to be played out, each with a copy of its table."""

    rows: np.ndarray
    records: np.ndarray
    observations: np.ndarray
    played: np.ndarray
    alternatives: np.ndarray


@kernel
def _write_shares(tables: np.ndarray, rows: np.ndarray, seats: np.ndarray, exponent: float, out: np.ndarray) -> None:
    for index in range(len(rows)):
        out[index] = share(tables[rows[index]], as_int(seats[index]), exponent)


@kernel
def _deal_on(tables: np.ndarray, seats: np.ndarray, facing: np.ndarray, ended: np.ndarray) -> None:
    """Go on to the next decision, and mark the matches in which the learner has no more to play."""
    for row in range(len(tables)):
        table = tables[row]
        while table.phase == ROUND_OVER:
            next_round(table)
        ended[row] = table.winner != NOBODY if facing[row] == _LEARNER else has_finished(table, seats[row])


def _in_chunks(act: Act, batch: Batch, rows: np.ndarray) -> np.ndarray:
    return np.concatenate([act(batch, rows[start : start + _CHUNK]) for start in range(0, len(rows), _CHUNK)])


class BranchingTables:
    """Each step is a round at every table. Against itself the learner learns in every seat, otherwise in one."""

    def __init__(self, plan: TablePlan, league: League, compare_within: float) -> None:
        self.plan, self.league, self.encoding, self.compare_within = plan, league, plan.encoding, compare_within
        self.batch, self.num_envs = Batch(plan.count, plan.games), plan.count
        self.seats, self.facing = np.zeros((2, plan.count), np.int64)

    def _start(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        self.batch.start(rows, seeds)
        self.facing[rows] = self.league.pick(len(rows))
        self.seats[rows] = seeds % self.batch.tables["players"][rows].astype(np.uint64)

    def reset(self) -> None:
        self._start(self.batch.rows, self.plan.first_seeds())

    def _next_rounds(self) -> None:
        tables, is_over = self.batch.tables, np.empty(len(self.seats), bool)
        _deal_on(tables, self.seats, self.facing, is_over)
        ended = np.flatnonzero(is_over)
        won = tables["winner"][ended] == self.seats[ended]
        self.league.note_results(self.facing[ended], won, tables["players"][ended])
        self._start(ended, next_match_seeds(tables, ended))

    def _play_rounds(self, batch: Batch, origins: np.ndarray, learner_acts: Act) -> None:
        """Play to the end of the round. Row `i` is seated like our table `origins[i]`."""
        acts = [learner_acts, *(agent.act_batch for agent in self.league.agents[1:])]
        seating = one_against(self.seats[origins], _LEARNER, self.facing[origins])
        play = functools.partial(play_aligned, batch)
        play_seats(
            batch, batch.rows, seating, [functools.partial(_in_chunks, act) for act in acts], play, _MOST_DECISIONS
        )

    def _shares(self, tables: np.ndarray, rows: np.ndarray, seats: np.ndarray) -> np.ndarray:
        shares = np.empty(len(rows))
        _write_shares(tables, rows, seats, self.plan.share_exponent, shares)
        return shares

    def compare(self, policy: ScoringAgent, temperature: float, random: np.random.Generator) -> Comparisons:
        """Play a round at every table by `policy`, whose logits are the learner's scores divided by `temperature`."""
        found: list[_Forks] = []

        def act_and_fork(batch: Batch, rows: np.ndarray) -> np.ndarray:
            observations, masks = self.encoding.observe(batch, rows)
            scores, played = policy.scores(observations, masks), np.empty(len(rows), np.int64)
            closeness = np.exp((scores - scores.max(1, keepdims=True)) * (temperature / self.compare_within))
            choose_actions(batch.tables, rows, scores, masks, True, played)
            is_forked = random.random(masks.shape) < masks * (closeness + _LEAST_CHANCE)
            is_forked[np.arange(len(rows)), played] = False
            at, alternatives = np.nonzero(is_forked)
            found.append(
                _Forks(
                    rows[at],
                    copy_tables(batch.tables, rows[at]).view(np.uint8),
                    observations[at],
                    played[at],
                    alternatives,
                )
            )
            return self.encoding.decode(batch, rows, played)

        act_and_fork(self.batch, self.batch.rows[:0])  # gives the shapes even if the learner never gets a turn
        self._play_rounds(self.batch, self.batch.rows, act_and_fork)
        forks = _Forks(*map(np.concatenate, zip(*found, strict=True)))
        copies = Batch(len(forks.rows), self.plan.games)
        copies.tables.view(np.uint8)[:] = forks.records
        seats, stakes = copies.tables["seat"].copy(), np.empty(len(forks.rows), np.float32)
        write_stakes(copies.tables, self.plan.share_exponent, stakes)
        play_aligned(copies, copies.rows, self.encoding.decode(copies, copies.rows, forks.alternatives))
        self._play_rounds(copies, forks.rows, policy.act_batch)
        gains = self._shares(copies.tables, copies.rows, seats) - self._shares(self.batch.tables, forks.rows, seats)
        self._next_rounds()
        columns = forks.observations, forks.played, forks.alternatives, (gains / stakes).astype(np.float32)
        return Comparisons(*(column[gains != 0] for column in columns))

    def summary(self) -> dict[str, float]:
        return {}

    def state(self) -> Tensors:
        return stored_tables(self.batch.tables) | {"seats": self.seats, "facing": self.facing}

    def restore(self, tensors: Tensors) -> None:
        restore_tables(self.batch.tables, tensors)
        self.seats[:], self.facing[:] = tensors["seats"], tensors["facing"]
