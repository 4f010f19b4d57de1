"""A replay buffer of n-step transitions that keeps the mask of each next state."""

from typing import NamedTuple

import numpy as np

from ...common.tensor_file import Tensors, prefixed, under
from .rollout import Rollout
from .stream import SelfPlayStream


class Transitions(NamedTuple):
    """Columns of transitions. The target is `returns + discounts * value(next_observations)`.

    Attributes:
        observations: What the seat observed, in half precision.
        actions: The action that it played.
        returns: Its discounted rewards until its next observation.
        discounts: The discount of that observation's value. It is 0 past an episode's end.
        next_observations: What the same seat observed next.
        next_masks: The actions that were legal then.
    """

    observations: np.ndarray
    actions: np.ndarray
    returns: np.ndarray
    discounts: np.ndarray
    next_observations: np.ndarray
    next_masks: np.ndarray


def one_step_transitions(rollout: Rollout, gamma: float) -> Transitions:
    """Return the transitions of a rollout in which one seat learns, as `[time, table]`."""
    observations = _half_precision(rollout.observations)
    next_observations = observations[1:]
    next_masks = rollout.masks[1:]
    if rollout.final_observations:  # bootstrap from the position that was cut off, and not from the new match
        next_observations = next_observations.copy()
        next_observations[rollout.truncated] = rollout.final_observations.observations
        next_masks = next_masks.copy()
        next_masks[rollout.truncated] = rollout.final_observations.masks
    rewards = np.take_along_axis(rollout.rewards, rollout.seats[:-1, :, None], axis=2)[..., 0]
    discounts = np.float32(gamma) * ~rollout.terminated
    return Transitions(observations[:-1], rollout.actions, rewards, discounts, next_observations, next_masks)


def _half_precision(array: np.ndarray) -> np.ndarray:
    import torch  # late, as it loads slowly; it converts many times faster than NumPy does

    return torch.from_numpy(array).half().numpy()


def n_step_transitions(steps: Transitions, episode_ends: np.ndarray, n_step: int) -> Transitions:
    """Join one-step transitions `[time, table]` into flat n-step ones, stopping where an episode or the data ends."""
    times, tables = np.indices(episode_ends.shape)
    returns = steps.returns.copy()
    discounts = steps.discounts.copy()
    last = times
    for _ in range(n_step - 1):
        goes_on = ~episode_ends[last, tables] & (last + 1 < len(episode_ends))
        last = last + goes_on
        returns += goes_on * discounts * steps.returns[last, tables]
        discounts *= np.where(goes_on, steps.discounts[last, tables], 1)
    joined = steps._replace(
        returns=returns,
        discounts=discounts,
        next_observations=steps.next_observations[last, tables],
        next_masks=steps.next_masks[last, tables],
    )
    return Transitions(*(column.reshape(-1, *column.shape[2:]) for column in joined))


def empty_transitions(shape: tuple[int, ...], inputs: int, actions: int) -> Transitions:
    """Allocate transitions of this leading shape, for observations and masks of these sizes."""
    # Observations lie within ±1 and are coarse, so half precision loses nothing that matters.
    return Transitions(
        np.zeros((*shape, inputs), np.float16),
        np.zeros(shape, np.int64),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.float32),
        np.zeros((*shape, inputs), np.float16),
        np.zeros((*shape, actions), bool),
    )


def bytes_per_transition(inputs: int, actions: int) -> int:
    """Return the memory that one transition takes."""
    return sum(column.nbytes for column in empty_transitions((1,), inputs, actions))


class ReplayBuffer:
    """A ring buffer of transitions."""

    def __init__(self, capacity: int, inputs: int, actions: int) -> None:
        self.capacity = capacity
        self.added = 0
        self.columns = empty_transitions((capacity,), inputs, actions)

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, transitions: Transitions) -> None:
        """Add `transitions`, in place of the oldest once it is full."""
        count = len(transitions.actions)
        places = np.arange(self.added, self.added + count)[-self.capacity :] % self.capacity
        for column, new in zip(self.columns, transitions, strict=True):
            column[places] = new[-self.capacity :]
        self.added += count

    def sample(self, count: int, random: np.random.Generator) -> Transitions:
        """Draw `count` transitions with replacement, by the generator `random`. An empty buffer gives none."""
        rows = random.integers(len(self), size=count) if len(self) else np.zeros(0, np.int64)
        return Transitions(*(column.take(rows, axis=0) for column in self.columns))

    def state(self) -> Tensors:
        """Return the transitions held, and how many were ever added."""
        filled = {name: column[: len(self)] for name, column in self.columns._asdict().items()}
        return filled | {"added": np.array(self.added)}

    def restore(self, tensors: Tensors) -> None:
        """Go on from the `tensors` that `state` gave."""
        self.added = tensors["added"].item()
        for name, column in self.columns._asdict().items():
            column[: len(self)] = tensors[name]


class SelfPlayBuffer(ReplayBuffer):
    """A replay buffer for all the seats. A transition runs from a seat's decision to the same seat's next one.

    Args:
        capacity: The transitions that it holds.
        stream: The stream whose rollouts it will be given.
        gamma: The discount from one of a seat's decisions to its next.
    """

    def __init__(self, capacity: int, stream: SelfPlayStream, gamma: float = 1.0) -> None:
        inputs = stream.observation_size
        actions = stream.encoding.actions
        super().__init__(capacity, inputs, actions)
        self._gamma = gamma
        # Each seat's latest decision, whose outcome may come in a later rollout. It has none where the discount is 0.
        self._open = empty_transitions((stream.num_envs, stream.max_players), inputs, actions)

    def add_rollout(self, rollout: Rollout, only: np.ndarray | None = None) -> None:
        """Add the transitions that a rollout completes.

        Args:
            rollout: It must follow on from the one before.
            only: A mask `[time, table]` of the decisions that begin a transition. By default all do.
        """
        opened = self._open
        observations = _half_precision(rollout.observations)
        tables = np.arange(rollout.actions.shape[1])
        for time, seats in enumerate(rollout.seats[:-1]):
            # This decision ends the mover's last transition.
            opened.next_observations[tables, seats] = observations[time]
            opened.next_masks[tables, seats] = rollout.masks[time]
            waiting = np.flatnonzero(opened.discounts[tables, seats])
            self._close((waiting, seats[waiting]), self._gamma)

            # And it begins the mover's next.
            opened.observations[tables, seats] = observations[time]
            opened.actions[tables, seats] = rollout.actions[time]
            opened.returns[tables, seats] = 0
            opened.discounts[tables, seats] = 1 if only is None else only[time]

            opened.returns[:] += rollout.rewards[time]
            ends_with_episode = (opened.discounts != 0) & rollout.terminated[time, :, None]
            self._close(np.nonzero(ends_with_episode), 0.0)

    def _close(self, decisions: tuple[np.ndarray, ...], discount: float) -> None:
        self._open.discounts[decisions] = discount
        self.add(Transitions(*(column[decisions] for column in self._open)))
        self._open.discounts[decisions] = 0

    def state(self) -> Tensors:
        return super().state() | prefixed("open", self._open._asdict())

    def restore(self, tensors: Tensors) -> None:
        super().restore(tensors)
        for name, array in under("open", tensors).items():
            getattr(self._open, name)[:] = array
