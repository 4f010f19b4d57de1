"""The self-play stream: the source of experience for every algorithm."""

import numpy as np

from ...agents.neural.critic import critic_inputs, critic_size
from ...common.errors import InputError
from ...common.tensor_file import Tensors
from ...envs.encodings.all_hands import TABLE_AT
from ...envs.game.actions import action_array
from ...envs.game.state import ROUND_OVER
from ...envs.tables import check_actions
from .exploring_starts import play_exploring_starts
from .league import CURRENT, League
from .league_tables import LeagueTables
from .plans import RewardPlan, TablePlan
from .steps import Observation, Step
from .user_reward import UserReward

_NO_ROWS = np.zeros(0, np.int64)


class SelfPlayStream(LeagueTables):
    """Tables that never stop. A step is the learner's next decision at each table, in whichever of its seats.

    `make_stream` builds one. For each match the league draws one opponent. If that is the learner itself, the learner
    takes every seat. Any other opponent plays all the seats but one.

    Args:
        plan: The tables, their games and the encoding.
        reward: The rewards and the episodes.
        league: The opponents.
        exploring_starts: The share of rounds that open with scripted play.
        shows_cards: Whether the critic's features also say which cards lie where.

    Attributes:
        observation: The decision that is due at each table.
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
        exploring_starts: float = 0.0,
        shows_cards: bool = False,
    ) -> None:
        super().__init__(plan, reward, league)
        self.observation_size = self.encoding.layout(self.max_players).size
        self.shows_cards = shows_cards
        self.critic_size = critic_size(self.max_players, shows_cards)
        self.critic_outputs = self.max_players
        self._exploring_starts = exploring_starts
        self._user_reward = UserReward(reward.function) if reward.function else None

    def reset(self) -> Observation:
        """Start the first match at every table, and return the first decisions."""
        rows = self.batch.rows
        self._start_matches(rows, self.plan.first_seeds())
        self.tables.let_agents_play(rows)
        unpaid = np.zeros((self.num_envs, self.max_players))
        self._play_to_decisions(rows, _NO_ROWS, unpaid, np.zeros_like(self.batch.tallies), are_new=True)
        return self.observation

    def step(self, actions: np.ndarray) -> Step:
        """Play `actions`, one of the encoding's at each table, and go on to the learner's next decisions.

        Raises:
            IllegalActionError: An action is not legal. No table has moved.
        """
        if not hasattr(self, "observation"):
            raise InputError("call reset() before step()")
        batch = self.batch
        movers = self.observation.seats
        followed_seats = self.seats.copy()

        actions = action_array(actions, self.num_envs)
        ids = self.encoding.decode(batch, batch.rows, actions)
        check_actions(batch, actions, ids, lambda: self.observation.masks)
        self.tables.play(batch.rows, ids)
        rewards, round_ended = self.round_rewards()
        counts = batch.tallies.copy()
        batch.tallies[:] = 0

        truncated = self._truncated_rows(round_ended)
        final_observation = self.observe(truncated) if len(truncated) else None
        match_ended = self._play_to_decisions(np.flatnonzero(round_ended), truncated, rewards, counts)

        if self._user_reward:
            played = np.full(rewards.shape, -1)
            played[batch.rows, movers] = ids
            paid = self._paid_seats(movers)
            rewards[paid] = self._user_reward(played[paid], rewards[paid], counts[paid])
        terminated = round_ended if self.reward.ends_with_round else match_ended
        step = Step(rewards, terminated, round_ended, match_ended, truncated, final_observation)
        self.episodes.add_step(rewards[batch.rows, followed_seats], terminated, truncated, final_observation)
        self.observation.is_first[:] = self.episodes.ended
        return step

    def observe(self, rows: np.ndarray) -> Observation:
        """Return what the networks read at these `rows`, whose rounds must be in play."""
        observations, masks = self.encoding.observe(self.batch, rows)
        critic_features, value_seats = self.critic_view(rows)
        is_first = self.episodes.steps[rows] == 0
        return Observation(observations, masks, critic_features, value_seats, is_first)

    def critic_view(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the `critic_features` and the `value_seats` of these `rows`."""
        features, value_seats = critic_inputs(self.batch, rows, self.max_players, self.shows_cards)
        features[:, TABLE_AT.others_differ] = self.facing[rows] != CURRENT
        return features, value_seats

    def restore(self, tensors: Tensors) -> None:
        super().restore(tensors)
        self.observation = self.observe(self.batch.rows)

    def _truncated_rows(self, round_ended: np.ndarray) -> np.ndarray:
        """Return the tables whose episode is cut short by this step. With all seats, none ever is."""
        return _NO_ROWS

    def _paid_seats(self, movers: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the rows and the seats that a user's reward is asked about."""
        return np.nonzero(np.ones((self.num_envs, self.max_players)))

    def _play_to_decisions(
        self, rows: np.ndarray, truncated: np.ndarray, rewards: np.ndarray, counts: np.ndarray, are_new: bool = False
    ) -> np.ndarray:
        """Deal and play on from the end of a round to the learner's next decision. Returns where a match ended.

        Rounds that end on the way, as with a dealt 31, are added to `rewards` and `counts`, unless they belong to a
        new match. `are_new` says that all the matches are.
        """
        match_ended = np.zeros(self.num_envs, bool)
        is_restarted = np.full(self.num_envs, are_new)
        changed = np.concatenate([rows, truncated])
        phases = self.batch.tables["phase"]
        while len(rows) or len(truncated):
            dealt = rows[phases[rows] == ROUND_OVER]
            self.batch.deal_next_rounds(rows)
            self._add_unplayed_rounds(rows[~is_restarted[rows]], rewards, counts)
            if self._exploring_starts:
                play_exploring_starts(self.batch, dealt[~self.tables.finished(dealt)], self._exploring_starts)

            ended = self._end_matches(rows[phases[rows] != ROUND_OVER])
            match_ended[ended] |= ~is_restarted[ended]
            restarted = np.concatenate([ended, truncated])
            if len(restarted):
                self._start_matches(restarted)
                is_restarted[restarted] = True

            rows = np.union1d(rows, truncated)
            truncated = _NO_ROWS
            self.tables.let_agents_play(rows)
            rows = rows[(phases[rows] == ROUND_OVER) | self.tables.finished(rows)]
        self._begin_rounds(changed)
        self.observation = self.observe(self.batch.rows)
        return match_ended

    def _add_unplayed_rounds(self, rows: np.ndarray, rewards: np.ndarray, counts: np.ndarray) -> None:
        if not self.reward.ends_with_round:
            earned, _ = self.tables.collect(rows)
            rewards += earned
        if self._user_reward:
            counts[rows] += self.batch.tallies[rows]
            self.batch.tallies[rows] = 0
