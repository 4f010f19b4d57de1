"""A rollout of the self-play stream, and each seat's own returns in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...agents.neural.seat_values import by_place, by_seat
from .steps import Observation, Step


@dataclass(frozen=True)
class Rollout:
    """Consecutive decisions at every table, as arrays `[time, table, ...]`.

    The seats take turns along the time axis, so the next row is often the opponent's. The first four arrays have one
    more row than the others: the decisions that are due after the last step, to bootstrap from.

    Attributes:
        observations: The policy's inputs. They hold only what the seat to act may know.
        masks: The legal actions, as booleans.
        critic_features: Features of all the hands, for a critic alone.
        value_seats: The seats that are still in, in turn order from the one to act, and then -1. A position in this
            list is a *place*, and a critic has an output for each place.
        actions: The actions played.
        probabilities: The probability with which the behaviour policy chose each action, as `[time, table, action]`.
        rewards: What each step paid each seat, as `[time, table, seat]`.
        terminated: Where the step ended an episode, which is a round or a match by the config.
        round_ended: Where it ended a round.
        match_ended: Where it ended a match.
        truncated: Where it cut an episode short, which only `max_episode_steps` does.
        final_observations: What the tables showed when they were truncated, with a row for each entry of `truncated`
            that is set, in order. None if there are none.
    """

    observations: np.ndarray
    masks: np.ndarray
    critic_features: np.ndarray
    value_seats: np.ndarray
    actions: np.ndarray
    probabilities: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    round_ended: np.ndarray
    match_ended: np.ndarray
    truncated: np.ndarray | None = None
    final_observations: Observation | None = None

    @classmethod
    def of_steps(
        cls,
        seen: Sequence[Observation],
        actions: Sequence[np.ndarray],
        probabilities: Sequence[np.ndarray],
        steps: Sequence[Step],
    ) -> Self:
        """Join what a stream gave at consecutive decisions.

        Args:
            seen: The stream's observation before each step, and after the last.
            actions: The actions played at each step.
            probabilities: The behaviour policy at each step.
            steps: What each step returned.

        Returns:
            The rollout.
        """
        truncated = np.zeros((len(steps), len(actions[0])), bool)
        for time, step in enumerate(steps):
            truncated[time, step.truncated_rows] = True
        finals = [step.final_observation for step in steps if step.final_observation]
        return cls(
            observations=np.stack([each.observations for each in seen]),
            masks=np.stack([each.masks for each in seen]).view(bool),
            critic_features=np.stack([each.critic_features for each in seen]),
            value_seats=np.stack([each.value_seats for each in seen]),
            actions=np.stack(actions),
            probabilities=np.stack(probabilities),
            rewards=np.stack([step.rewards for step in steps]),
            terminated=np.stack([step.terminated for step in steps]),
            round_ended=np.stack([step.round_ended for step in steps]),
            match_ended=np.stack([step.match_ended for step in steps]),
            truncated=truncated,
            final_observations=Observation(*map(np.concatenate, zip(*finals, strict=True))) if finals else None,
        )

    @property
    def episode_ended(self) -> np.ndarray:
        """Where a step ended or truncated an episode."""
        return self.terminated if self.truncated is None else self.terminated | self.truncated

    @property
    def seats(self) -> np.ndarray:
        """The seat that is to act, as `[time + 1, table]`."""
        return self.value_seats[..., 0]

    def returns(
        self,
        values: np.ndarray,
        gamma: float = 1.0,
        gae_lambda: float | np.ndarray = 1.0,
        final_values: np.ndarray | None = None,
    ) -> np.ndarray:
        """Compute every seat's λ-return at every step. The mover's advantage is `(returns - values[:-1])[..., 0]`.

        Args:
            values: A critic's outputs, as `[time + 1, table, place]`.
            gamma: The discount for each decision at the table, whoever makes it.
            gae_lambda: With 0 a return is one step's reward plus the next value, and with 1 the rewards to the end of
                the episode. It may be an array `[time, table]`, whose entry weights the TD error of that step in the
                returns of earlier steps. That is how importance weights enter, as in V-trace.
            final_values: The critic's outputs for `final_observations`, if there are any.

        Returns:
            The returns as `[time, table, place]`, with 0 in an empty place. Place 0 is the seat that moved.
        """
        values = np.asarray(values, np.float32)
        seats = self.rewards.shape[2]
        traces = np.broadcast_to(np.asarray(gae_lambda, np.float32), self.actions.shape)[..., None]
        discounts = np.float32(gamma) * ~self.episode_ended[..., None]
        rewards = self.rewards
        if self.final_observations and final_values is not None:
            # A truncated episode would have gone on, so it is paid its value.
            rewards = rewards.copy()
            rewards[self.truncated] += gamma * by_seat(final_values, self.final_observations.value_seats, seats)

        returns = np.empty_like(values[:-1])
        following = by_seat(values[-1], self.value_seats[-1], seats)
        for time in reversed(range(len(returns))):
            targets = rewards[time] + discounts[time] * following
            returns[time] = by_place(targets, self.value_seats[time])
            estimates = by_seat(values[time], self.value_seats[time], seats)
            following = estimates + traces[time] * (targets - estimates)
        return returns
