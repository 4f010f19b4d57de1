"""Chooses a move from estimated action values. A default move is kept unless the evidence is against it."""

from collections.abc import Callable, Sequence

import numpy as np

from .rollouts import ActionValues

_ERRORS_TO_DROP, _ERRORS_TO_STOP = 1.2, 3.0
# In probability to win: the swing of an outcome too rare to show in a sample, and the least gain worth finding.
_RARE_SWING, _LEAST_GAIN = 0.35, 0.002


def choose_action(values: ActionValues, default: int, standard_errors: float = 0.3, margin: float = 0.0) -> int:
    """Pick the action whose advantage over a default has the highest lower bound, if that is above a margin.

    Args:
        values: What `evaluate_actions` returned.
        default: The action id to keep unless another is better, such as the policy's own choice.
        standard_errors: How many standard errors under its mean an advantage's lower bound lies.
        margin: The lower bound that an action must exceed, in probability to win.

    Returns:
        The action id chosen.
    """
    advantages = values.advantages(default)
    bounds = advantages.means - standard_errors * advantages.standard_errors
    return values.actions[bounds.argmax()] if bounds.max() > margin else default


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
    rivals = [action for action in actions if action != default]
    values = ActionValues((default, *rivals), np.zeros((len(actions), 0)))
    while len(values.actions) > 1 and (worlds := values.returns.shape[1]) < max_worlds:
        returns = np.hstack([values.returns, evaluate(values.actions, max(first_worlds, worlds)).returns])
        values = ActionValues(values.actions, returns)
        gains = values.advantages(default)
        means, errors = gains.means, gains.standard_errors
        gaps = values.advantages(values.actions[1 + means[1:].argmax()])
        # A small sample may miss a rare outcome, so returns that do not vary do not yet show that there is no gain.
        may_gain = means + _ERRORS_TO_DROP * errors + _RARE_SWING / returns.shape[1] > _LEAST_GAIN
        is_kept = may_gain & (-gaps.means <= 2 * _ERRORS_TO_DROP * gaps.standard_errors)
        is_kept[0] = True
        kept = np.flatnonzero(is_kept)
        values = ActionValues(tuple(values.actions[index] for index in kept), returns[kept])
        if len(kept) == 2 and means[kept[1]] > _ERRORS_TO_STOP * errors[kept[1]] > 0:
            break
    return choose_action(values, default) if values.returns.size else default
