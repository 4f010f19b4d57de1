"""Tables at which a step is the learner's next decision, in whichever seat. Each seat has rewards of its own."""

import functools
from typing import NamedTuple

import numpy as np

from ...agents.neural.critic import critic_inputs
from ...agents.one_seat import next_match_seeds
from ...agents.seating import CALLER, one_against, play_seats
from ...common.jit import as_int, kernel
from ...common.tensor_file import Tensors
from ...envs.encodings.all_hands import TABLE_AT, feature_count
from ...envs.game.batch import Batch
from ...envs.game.engine import next_round
from ...envs.game.paired import play_aligned
from ...envs.game.state import NOBODY, ROUND_OVER
from ...envs.game.tally import count_round
from ...envs.rewards import SHARE, has_finished, share, stake, standing
from ..config.plans import Payoff, TablePlan
from .league import League
from .odd_starts import MOST_DECISIONS, open_oddly
from .stored_tables import restore_tables, stored_tables
from .user_reward import UserReward

_SELF = 0  # among the league's agents


class Sight(NamedTuple):
    """What the networks read. `order` has the seat in each of the critic's places, the player to act first."""

    observations: np.ndarray
    masks: np.ndarray
    hands: np.ndarray
    order: np.ndarray


@kernel
def _write_standings(tables: np.ndarray, rows: np.ndarray, reward: int, exponent: float, out: np.ndarray) -> None:
    """Each seat's standing in `out[row, 0]`, and its stake in `out[row, 1]`."""
    for row in rows:
        table = tables[row]
        for seat in range(table.players):
            out[row, 0, seat] = share(table, seat, exponent) if reward == SHARE else standing(table, seat, reward)
            out[row, 1, seat] = stake(table, seat, exponent) if not has_finished(table, seat) else 1.0


@kernel
def _deal_on(
    tables: np.ndarray,
    log: np.ndarray,
    tallies: np.ndarray,
    rows: np.ndarray,
    seats: np.ndarray,
    odd_starts: float,
    is_over: np.ndarray,
) -> None:
    """Leave finished rounds, and mark the matches in which the learner has no more to play."""
    for index in range(len(rows)):
        row, table = rows[index], tables[rows[index]]
        while table.phase == ROUND_OVER:
            if len(tallies):
                count_round(table, tallies[row])
            next_round(table)
        is_over[index] = table.winner != NOBODY or (seats[row] != NOBODY and table.lives[seats[row]] == 0)
        if odd_starts and not is_over[index]:
            open_oddly(tables, log, as_int(row), odd_starts)


class AllSeatsTables:
    """Against itself the learner plays every seat of a table; against another agent, one."""

    def __init__(self, plan: TablePlan, payoff: Payoff, league: League, odd_starts: float) -> None:
        self.plan, self.payoff, self.league, self.encoding = plan, payoff, league, plan.encoding
        self._odd_starts, self._function = float(odd_starts), UserReward(payoff.function) if payoff.function else None
        logged = self.encoding.needs_views or any(agent.needs_views for agent in league.fixed)
        self.batch = Batch(plan.count, plan.games, logged=logged, tallied=bool(self._function))
        self.num_envs, self.places = plan.count, max(players for players, _ in plan.games)
        self.hand_features = feature_count(self.places)
        self.seats, self.facing = np.zeros((2, plan.count), np.int64)  # NOBODY in self-play
        self._standings = np.ones((plan.count, 2, self.places))  # as each round began
        self._totals = np.zeros(3)  # rewards, episodes and steps since the last summary

    def _note_standings(self, batch: Batch, rows: np.ndarray, out: np.ndarray) -> None:
        _write_standings(batch.tables, rows, self.payoff.reward, self.plan.share_exponent, out)

    def _let_others_play(self, batch: Batch, rows: np.ndarray, origins: np.ndarray) -> None:
        """Row `i` is seated like our table `origins[i]`."""
        if len(rows := rows[self.facing[origins[rows]] != _SELF]):
            seating = one_against(self.seats[origins], CALLER, self.facing[origins])
            acts = [agent.act_batch for agent in self.league.agents]
            play_seats(batch, rows, seating, acts, functools.partial(play_aligned, batch))

    def _earned(self, batch: Batch, origins: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The rewards of rows whose round is over."""
        now, before = np.ones((len(origins), 2, self.places)), self._standings[origins[rows]]
        self._note_standings(batch, rows, now)
        return (now[rows, 0] - before[:, 0]) / (before[:, 1] if self.payoff.equal_stakes else 1)

    def play_on(self, batch: Batch, rows: np.ndarray, origins: np.ndarray, ids: np.ndarray) -> None:
        """Play a move in each of these rows, and other agents' replies."""
        play_aligned(batch, rows, ids)
        self._let_others_play(batch, rows, origins)

    def is_self_play(self, rows: np.ndarray) -> np.ndarray:
        return self.facing[rows] == _SELF

    def outcomes(self, batch: Batch, origins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rewards by seat, and where the round has ended."""
        rewards, ended = np.zeros((len(origins), self.places), np.float32), batch.tables["phase"] == ROUND_OVER
        rows = np.flatnonzero(ended)
        rewards[rows] = self._earned(batch, origins, rows)
        return rewards, ended

    def _start(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        counts = self.batch.tallies[rows] if self._function else None
        self.batch.start(rows, seeds)
        if counts is not None:
            self.batch.tallies[rows] = counts
        self.facing[rows] = self.league.pick(len(rows))
        seats = (seeds % self.batch.tables["players"][rows].astype(np.uint64)).astype(np.int64)
        self.seats[rows] = np.where(self.facing[rows] == _SELF, NOBODY, seats)

    def _go_on(self, rows: np.ndarray, rewards: np.ndarray) -> np.ndarray:
        """Play from the end of a round to the learner's next decision. Returns where a match ended on the way."""
        batch, tables, finished = self.batch, self.batch.tables, np.zeros(self.num_envs, bool)
        while len(rows):
            is_over = np.empty(len(rows), bool)
            self._note_standings(batch, rows, self._standings)
            batch.make_room_in_log(MOST_DECISIONS)
            _deal_on(tables, batch.log, batch.tallies, rows, self.seats, self._odd_starts, is_over)
            self._let_others_play(batch, rows[~is_over], batch.rows)
            if not self.payoff.ends_with_round:  # rounds in which the learner had no say count too
                unfinished = rows[~finished[rows]]
                rewards[unfinished] += self._earned(batch, batch.rows, unfinished)
            if len(over := rows[is_over]):
                won = tables["winner"][over] == np.maximum(self.seats[over], 0)
                self.league.note_results(self.facing[over], won, tables["players"][over])
                finished[over] = True
                self._start(over, next_match_seeds(tables, over))
                self._let_others_play(batch, over, batch.rows)
            self._note_standings(batch, rows, self._standings)
            rows = rows[tables["phase"][rows] == ROUND_OVER]
        return finished

    def critics_sight(self, batch: Batch, rows: np.ndarray, origins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hands, order = critic_inputs(batch, rows, self.places)
        hands[:, TABLE_AT.others_differ] = self.facing[origins] != _SELF
        return hands, order

    def _look(self) -> None:
        batch = self.batch
        self.sight = Sight(
            *self.encoding.observe(batch, batch.rows), *self.critics_sight(batch, batch.rows, batch.rows)
        )

    def reset(self) -> None:
        batch = self.batch
        self._start(batch.rows, self.plan.first_seeds())
        self._let_others_play(batch, batch.rows, batch.rows)
        self._note_standings(batch, batch.rows, self._standings)
        self._go_on(np.flatnonzero(batch.tables["phase"] == ROUND_OVER), np.zeros((self.num_envs, self.places)))
        batch.tallies[:] = 0
        self._look()

    def advance(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Play a legal action at each table. Returns rewards `[table, seat]`, and where an episode ended."""
        batch, movers = self.batch, self.sight.order[:, 0]
        ids = self.encoding.decode(batch, batch.rows, actions)
        self.play_on(batch, batch.rows, batch.rows, ids)
        rewards, ended = self.outcomes(batch, batch.rows)
        finished = self._go_on(np.flatnonzero(ended), rewards)
        if self._function:
            played = np.where(np.arange(self.places) == movers[:, None], ids[:, None], -1).ravel()
            counts = batch.tallies.reshape(rewards.size, -1)
            rewards = self._function(played, rewards.ravel(), counts).reshape(rewards.shape)
            batch.tallies[:] = 0
        ended = ended if self.payoff.ends_with_round else finished
        self._totals += np.array([rewards[batch.rows, np.maximum(self.seats, 0)].sum(), ended.sum(), self.num_envs])
        self._look()
        return rewards, ended

    def summary(self) -> dict[str, float]:
        """Episode statistics since the last call."""
        (rewards, episodes, steps), self._totals = self._totals, np.zeros(3)
        return {"rollout/ep_rew_mean": rewards / episodes, "rollout/ep_len_mean": steps / episodes} if episodes else {}

    def _arrays(self) -> Tensors:
        return {"seats": self.seats, "facing": self.facing, "standings": self._standings, "totals": self._totals}

    def state(self) -> Tensors:
        return self._arrays() | stored_tables(self.batch.tables) | {"log": self.batch.log}

    def restore(self, tensors: Tensors) -> None:
        for name, array in self._arrays().items():
            array[...] = tensors[name]
        restore_tables(self.batch.tables, tensors)
        self.batch.log = tensors["log"].copy()
        self._look()
