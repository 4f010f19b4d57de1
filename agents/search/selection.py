"""Chooses a move from estimated action values. A default move is kept unless the evidence is against it.

The rules are compiled, so that the agent `search` can apply them too. They take `returns` as `[action, world]`, with
the default in row 0, and a bit set of the rows that are still its rivals.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ...common.compilation.intrinsics import count_bits, lowest_bit
from ...common.compilation.jit import kernel, subroutine
from .rollouts import ActionValues

ERRORS_TO_PREFER = 0.3
_ERRORS_TO_DROP = 1.2
_ERRORS_TO_STOP = 3.0
# In probability to win: the swing of an outcome too rare to show in a sample, and the least gain worth finding.
_RARE_SWING = 0.35
_LEAST_GAIN = 0.002


@subroutine
def _lead(returns: np.ndarray, row: int, other: int, worlds: int) -> tuple[float, float]:
    """Return the mean by which one row leads another in the first worlds, and its standard error."""
    total = 0.0
    squares = 0.0
    for world in range(worlds):
        lead = returns[row, world] - returns[other, world]
        total += lead
        squares += lead * lead
    scatter = max(squares - total * total / worlds, 0)
    return total / worlds, np.sqrt(scatter / worlds / max(worlds - 1, 1))


@kernel
def best_row(returns: np.ndarray, rivals: int, worlds: int, standard_errors: float, margin: float) -> int:
    """Return the rival whose lead over row 0 has the highest lower bound, if that is above the margin, and else 0."""
    best = 0
    for row in range(1, len(returns)):
        if rivals >> row & 1:
            mean, error = _lead(returns, row, 0, worlds)
            if mean - standard_errors * error > margin:
                best = row
                margin = mean - standard_errors * error
    return best


@kernel
def eliminate(returns: np.ndarray, rivals: int, worlds: int) -> tuple[int, bool]:
    """Drop the rivals that are clearly behind row 0 or the best rival. Returns the rest, and whether to stop."""
    leader = best_row(returns, rivals, worlds, 0.0, -np.inf)
    kept = 0
    for row in range(1, len(returns)):
        if rivals >> row & 1:
            gain, error = _lead(returns, row, 0, worlds)
            gap, gap_error = _lead(returns, leader, row, worlds)
            # A small sample may miss a rare outcome, so returns that do not vary do not yet show that there is no gain.
            may_gain = gain + _ERRORS_TO_DROP * error + _RARE_SWING / worlds > _LEAST_GAIN
            may_be_best = gap <= 2 * _ERRORS_TO_DROP * gap_error
            if may_gain and may_be_best:
                kept |= 1 << row
    if count_bits(kept) != 1:
        return kept, kept == 0
    gain, error = _lead(returns, lowest_bit(kept), 0, worlds)
    return kept, gain > _ERRORS_TO_STOP * error > 0


def choose_action(
    values: ActionValues, default: int, standard_errors: float = ERRORS_TO_PREFER, margin: float = 0.0
) -> int:
    """Pick the action whose advantage over a default has the highest lower bound, if that is above a margin.

    Args:
        values: What `evaluate_actions` returned.
        default: The action id to keep unless another is better, such as the policy's own choice.
        standard_errors: How many standard errors under its mean an advantage's lower bound lies.
        margin: The lower bound that an action must exceed, in probability to win.

    Returns:
        The action id chosen.
    """
    order = sorted(range(len(values.actions)), key=lambda row: values.actions[row] != default)
    best = best_row(values.returns[order], -1, values.returns.shape[1], float(standard_errors), float(margin))
    return values.actions[order[best]]


def race_actions(
    evaluate: Callable[[Sequence[int], int], ActionValues],
    actions: Sequence[int],
    default: int,
    first_worlds: int,
    max_worlds: int,
) -> int:
    """Choose by successive elimination: the worlds double, and actions that are clearly behind drop out.

    Args:
        evaluate: Takes action ids and a number of worlds, and evaluates those actions in so many new worlds.
        actions: The action ids to choose among.
        default: The one to keep unless another is better.
        first_worlds: The worlds in which every action is tried.
        max_worlds: The doubling stops once this many have been played.

    Returns:
        The action id chosen.
    """
    ordered = sorted(actions, key=lambda action: action != default)
    returns = np.empty((len(ordered), 2 * max(first_worlds, max_worlds)))
    rivals = (1 << len(ordered)) - 2  # every row but the first
    worlds = 0
    is_decided = not rivals
    while not is_decided and worlds < max_worlds:
        rows = [row for row in range(len(ordered)) if not row or rivals >> row & 1]
        count = max(first_worlds, worlds)
        returns[rows, worlds : worlds + count] = evaluate(tuple(ordered[row] for row in rows), count).returns
        worlds += count
        rivals, is_decided = eliminate(returns, rivals, worlds)
    return ordered[best_row(returns, rivals, worlds, ERRORS_TO_PREFER, 0.0)]
