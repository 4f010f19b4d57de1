"""The self-play stream: the one source of experience for every algorithm."""

import copy
import functools
from typing import Literal, NamedTuple, Self

import numpy as np

from ...agents.neural.critic import critic_inputs
from ...agents.seated_tables import SeatedTables, draw_seats
from ...agents.seating import CALLER, Act, one_against, play_seats
from ...common.errors import InputError
from ...common.tensor_file import Tensors
from ...envs.encodings.all_hands import TABLE_AT, feature_count
from ...envs.game.actions import action_array
from ...envs.game.batch import Batch
from ...envs.game.paired import play_paired
from ...envs.game.state import ROUND_OVER
from ...envs.rewards import write_stakes
from ...envs.tables import check_actions
from .critic_features import HIDDEN_FEATURES, write_hidden_features
from .episodes import EpisodeStatistics
from .exploring_starts import play_exploring_starts
from .league import League
from .plans import RewardPlan, TablePlan
from .stored_tables import restore_tables, stored_tables
from .user_reward import UserReward

_SELF = 0  # the current policy's index among the league's agents
_MAX_DECISIONS = 1000  # then a round counts as it stands, since some rules let it go on for ever
_CHUNK = 1024  # tables encoded together: few enough to stay in the processor's cache


class Observation(NamedTuple):
    """What the networks read at each table, for the learner's seat that is to act.

    Attributes:
        observations: The policy's inputs. They hold only what that seat may know.
        masks: The legal actions.
        critic_features: Features of the hidden cards, for a critic alone.
        value_seats: The seat to which each of the critic's outputs belongs, or NOBODY. The seat to act is first.
        is_first: Where this is the first decision of an episode.
    """

    observations: np.ndarray
    masks: np.ndarray
    critic_features: np.ndarray
    value_seats: np.ndarray
    is_first: np.ndarray

    @property
    def seats(self) -> np.ndarray:
        """The seat that is to act at each table."""
        return self.value_seats[:, 0]


class Step(NamedTuple):
    """What one decision at each table led to.

    Attributes:
        rewards: An array `[table, seat]`. Each seat has rewards of its own.
        terminated: Where the episode ended, by the reward plan.
        round_ended: Where a round ended.
        match_ended: Where the match ended for the learner. A new one has been dealt.
        truncated_rows: The tables whose episode reached `max_steps`. A new match has been dealt there too.
        final_observation: What those tables showed before that, to bootstrap from. None if there are none.
    """

    rewards: np.ndarray
    terminated: np.ndarray
    round_ended: np.ndarray
    match_ended: np.ndarray
    truncated_rows: np.ndarray
    final_observation: Observation | None


class SelfPlayStream:
    """Tables that never stop. A step is the learner's next decision at each table, in whichever of its seats.

    `make_stream` builds one. For each match the league draws one opponent, which plays every seat but the learner's.

    Args:
        plan: The tables, their games and the encoding.
        reward: The rewards and the episodes.
        league: The opponents.
        learning_seats: With `all`, the learner takes every seat where the opponent drawn is itself. Draws are then
            paired, so that tables can `branch`, and the critic values every seat. With `one`, it always has one
            seat, its own frozen weights play the others, and the critic values that seat.
        shows_hands: Whether observations have `critic_features`.
        exploring_starts: The share of rounds that open with scripted play. This needs `all` seats.

    Attributes:
        observation: The decision that is due at each table.
        seats: The learner's seat at each table. Where it has them all, this is the one that the curves follow.
        facing: The opponent at each table, as an index into the league's agents.
        episodes: The returns and lengths of the episodes of `seats`.
        num_envs: The number of tables.
        max_players: The size of the largest table.
        observation_size: The width of the observations.
        critic_size: The width of the critic's features.
        critic_outputs: The number of seats that a critic values.
    """

    def __init__(
        self,
        plan: TablePlan,
        reward: RewardPlan,
        league: League,
        learning_seats: Literal["one", "all"] = "all",
        shows_hands: bool = True,
        exploring_starts: float = 0.0,
    ) -> None:
        self.plan, self.reward, self.league, self.encoding = plan, reward, league, plan.encoding
        self._all_seats, self._shows_hands = learning_seats == "all", shows_hands
        self._exploring_starts = exploring_starts
        self._function = UserReward(reward.function) if reward.function else None
        logged = self.encoding.needs_views or any(agent.needs_views for agent in league.fixed)
        self.batch = Batch(plan.count, plan.games, logged=logged, tallied=bool(self._function))
        self.tables = SeatedTables(self.batch, league.agents, reward.reward, plan.share_exponent, self._all_seats)
        self.num_envs, self.max_players = self.tables.paid.shape
        self.observation_size = self.encoding.layout(self.max_players).size
        self.critic_outputs = self.max_players if self._all_seats else 1
        self.critic_size = shows_hands * (feature_count(self.max_players) if self._all_seats else HIDDEN_FEATURES)
        self.seats, self.facing = np.zeros((2, plan.count), np.int64)
        self.stakes = np.ones(self.tables.paid.shape)  # what each seat's reward in this round is divided by
        self.episodes, self._results = EpisodeStatistics(plan.count), np.zeros(plan.count, np.int8)

    def reset(self) -> Observation:
        """Start the first match at every table, and return the first decisions."""
        self.start_matches()
        self.tables.let_agents_play(self.batch.rows)
        self._play_to_decisions(self.batch.rows)
        return self.observation

    def step(self, actions: np.ndarray) -> Step:
        """Play `actions`, one of the encoding's at each table, and go on to the learner's next decisions.

        Raises:
            IllegalActionError: An action is not legal. No table has moved.
        """
        if not hasattr(self, "observation"):
            raise InputError("call reset() before step()")
        batch, rows, movers = self.batch, self.batch.rows, self.observation.seats
        ids = self.encoding.decode(batch, rows, actions := action_array(actions, self.num_envs))
        check_actions(batch, actions, ids, lambda: self.observation.masks)
        self.tables.play(rows, ids)
        rewards, round_ended = self.round_rewards()
        is_over = round_ended if self.reward.ends_with_round else self.tables.finished(rows)
        truncated = np.flatnonzero((self.episodes.steps + 1 == (self.reward.max_steps or -1)) & ~is_over)
        final, followed = self.observe(truncated) if len(truncated) else None, self.seats.copy()
        counts = batch.tallies.copy()
        batch.tallies[:] = 0
        match_ended = self._play_to_decisions(np.flatnonzero(round_ended), truncated, rewards, counts)
        if self._function:
            played = np.where(np.arange(self.max_players) == movers[:, None], ids[:, None], -1)
            paid = np.nonzero(np.ones_like(rewards)) if self._all_seats else (rows, movers)
            rewards[paid] = self._function(played[paid], rewards[paid], counts[paid])
        terminated = round_ended if self.reward.ends_with_round else match_ended
        finals = dict(zip(truncated.tolist(), final.observations, strict=True)) if final else {}
        self.count_episodes(rewards[rows, followed], terminated, finals)
        self.observation.is_first[:] = self.episodes.ended
        return Step(rewards, terminated, round_ended, match_ended, truncated, final)

    def observe(self, rows: np.ndarray) -> Observation:
        """Return what the networks read at these `rows`, whose rounds must be in play."""
        is_first = self.episodes.steps[rows] == 0
        return Observation(*self.encoding.observe(self.batch, rows), *self.critic_view(rows), is_first)

    def critic_view(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the `critic_features` and the `value_seats` of these `rows`."""
        if self._all_seats and self._shows_hands:
            features, value_seats = critic_inputs(self.batch, rows, self.max_players)
            features[:, TABLE_AT.others_differ] = self.facing[rows] != _SELF
            return features, value_seats
        features = np.zeros((len(rows), self.critic_size), np.float32)
        if self._shows_hands:
            write_hidden_features(self.batch.tables, rows, features)
        return features, self.batch.tables["seat"][rows, None]

    def round_rewards(self) -> tuple[np.ndarray, np.ndarray]:
        """Collect the rewards as `[table, seat]`, and where a round ended."""
        rewards, round_ended = self.tables.collect(self.batch.rows)
        return (rewards / self.stakes).astype(np.float32), round_ended

    # Algorithms that look ahead use these three on a stream with all seats.

    def branch(self, rows: np.ndarray) -> Self:
        """Copy the tables of these `rows`, which may repeat, to try moves in. The copy serves until its rounds end."""
        branch = copy.copy(self)
        branch.tables, branch.facing, branch.stakes = self.tables.copy_of(rows), self.facing[rows], self.stakes[rows]
        branch.batch = branch.tables.batch
        return branch

    def play(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """Play legal `actions` of the encoding's at the `rows`, and the opponents' replies within the round."""
        self.tables.play(rows, self.encoding.decode(self.batch, rows, actions))

    def finish_rounds(self, learner: Act) -> None:
        """Play every table to the end of its round. `learner` gives action ids for the learner's seats."""

        def in_chunks(act: Act, batch: Batch, rows: np.ndarray) -> np.ndarray:
            return np.concatenate([act(batch, rows[start : start + _CHUNK]) for start in range(0, len(rows), _CHUNK)])

        acts = [learner, *(agent.act_batch for agent in self.league.agents[1:])]
        chunked, play = [functools.partial(in_chunks, act) for act in acts], functools.partial(play_paired, self.batch)
        play_seats(self.batch, self.batch.rows, np.maximum(self.tables.seating, _SELF), chunked, play, _MAX_DECISIONS)

    # What happens between two decisions.

    def start_matches(self, rows: np.ndarray | None = None) -> None:
        """Deal the next match at these `rows`, or the first at all of them, and seat the players. Nobody moves yet."""
        seeds = self.tables.start(self.batch.rows, self.plan.first_seeds()) if rows is None else self.tables.start(rows)
        rows = self.batch.rows if rows is None else rows
        self.facing[rows] = self.league.sample_opponents(len(rows))
        if self._all_seats:
            self.seats[rows] = seeds % self.batch.tables["players"][rows].astype(np.uint64)
        else:
            draw_seats(self.batch.tables, rows, self.seats)
        self._seat_players(rows)

    def _seat_players(self, rows: np.ndarray) -> None:
        others = np.where(self._all_seats & (self.facing[rows] == _SELF), CALLER, self.facing[rows])
        self.tables.seating[rows] = one_against(self.seats[rows], CALLER, others)

    def end_matches(self, rows: np.ndarray) -> np.ndarray:
        """Tell the league the results of those of the `rows` whose match has ended for the learner, and return them."""
        ended, tables = rows[self.tables.finished(rows)], self.batch.tables
        played = ended[~self.tables.is_new[ended]]  # a match that ended before the learner's first move says nothing
        won = tables["winner"][played] == self.seats[played]
        self.league.record_results(self.facing[played], won, tables["players"][played])
        self._results[played] = np.where(won, 1, -1)
        return ended

    def count_episodes(self, rewards: np.ndarray, terminated: np.ndarray, truncated: dict[int, np.ndarray]) -> None:
        """Add a step's `rewards` to `episodes`, with where it `terminated`, and the `truncated` rows' observations."""
        results, self._results = self._results, np.zeros_like(self._results)
        self.episodes.add_step(rewards, terminated, results, truncated)

    def begin_rounds(self, rows: np.ndarray) -> None:
        """Note the stakes of the rounds that are now in play at these `rows`."""
        if self.reward.equal_stakes:
            write_stakes(self.batch.tables, rows, self.plan.share_exponent, self.stakes)
        if self._all_seats:  # a round in which the learner had no move is not paid to a later one
            self.tables.collect(rows)
            self.batch.tallies[:] = 0

    def _play_to_decisions(
        self,
        rows: np.ndarray,
        truncated: np.ndarray | None = None,
        rewards: np.ndarray | None = None,
        counts: np.ndarray | None = None,
    ) -> np.ndarray:
        """Deal and play on from the end of a round to the learner's next decision. Returns where a match ended.

        Rounds that end on the way, as with a dealt 31, are added to `rewards` and `counts`.
        """
        batch, (match_ended, is_restarted) = self.batch, np.zeros((2, self.num_envs), bool)
        truncated = rows[:0] if truncated is None else truncated
        changed = np.concatenate([rows, truncated])
        while len(rows) or len(truncated):
            is_between_rounds = batch.tables["phase"][rows] == ROUND_OVER
            batch.deal_next_rounds(rows)
            same_match = rows[~is_restarted[rows]]
            if rewards is not None and not self.reward.ends_with_round:
                rewards += self.tables.collect(same_match)[0]
            if counts is not None and self._function:
                counts[same_match] += batch.tallies[same_match]
                batch.tallies[same_match] = 0
            if self._exploring_starts:
                play_exploring_starts(
                    batch, rows[is_between_rounds & ~self.tables.finished(rows)], self._exploring_starts
                )
            ended = self.end_matches(rows[batch.tables["phase"][rows] != ROUND_OVER])
            match_ended[ended] |= ~is_restarted[ended]
            if len(restarted := np.concatenate([ended, truncated])):
                self.start_matches(restarted)
                is_restarted[restarted] = True
            rows, truncated = np.union1d(rows, truncated), rows[:0]
            self.tables.let_agents_play(rows)
            rows = rows[(batch.tables["phase"][rows] == ROUND_OVER) | self.tables.finished(rows)]
        self.begin_rounds(changed)
        self.observation = self.observe(batch.rows)
        return match_ended

    # Resuming.

    def _arrays(self) -> Tensors:
        own = {"seats": self.seats, "facing": self.facing} | self.episodes.arrays()
        return own | {"is_new": self.tables.is_new, "tallies": self.batch.tallies}

    def state(self) -> Tensors:
        """Return all that `restore` needs to go on exactly."""
        return self._arrays() | stored_tables(self.batch.tables) | {"log": self.batch.log}

    def restore(self, tensors: Tensors) -> None:
        """Go on from the `tensors` of a `state`. An array that an earlier format lacks keeps its first value."""
        restore_tables(self.batch.tables, tensors)
        # Formats 1 and 2 marked a new match by a payment of NaN, and a table of self-play by the seat -1.
        tensors = {"is_new": np.isnan(tensors.get("paid", 0))} | tensors | {"seats": np.maximum(tensors["seats"], 0)}
        for name, array in self._arrays().items():
            array[...] = tensors.get(name, array)
        self.batch.log, rows = tensors.get("log", self.batch.log).copy(), self.batch.rows
        self._seat_players(rows)
        under_way = rows[~self.tables.is_new]
        self.tables.is_new[under_way] = True  # so that collecting brings their payments up to date
        self.tables.collect(under_way)
        self.begin_rounds(rows)
        self.observation = self.observe(rows)
