"""Softmax, and choosing an action from its result. Agents, learners and the search all use these."""

import numpy as np

from .compilation.jit import kernel


@kernel
def write_softmax(logits: np.ndarray, masks: np.ndarray, out: np.ndarray) -> None:
    """Do as `softmax`, into `out`. Other kernels can call this."""
    for row in range(len(logits)):
        highest = out.dtype.type(-np.inf)
        total = out.dtype.type(0)
        for action in range(logits.shape[1]):
            highest = max(highest, logits[row, action]) if masks[row, action] else highest
        for action in range(logits.shape[1]):
            if masks[row, action]:
                # Comparing first keeps a logit that has overflowed from becoming NaN.
                out[row, action] = 0 if logits[row, action] == highest else logits[row, action] - highest
                out[row, action] = np.exp(out[row, action])
                total += out[row, action]
        for action in range(logits.shape[1]):
            out[row, action] = out[row, action] / total if masks[row, action] else 0


def softmax(logits: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Return the softmax of each row of `logits` over the entries where `masks` is set, and 0 elsewhere."""
    probabilities = np.empty_like(logits)
    write_softmax(logits, masks, probabilities)
    return probabilities


def with_exploration(probabilities: np.ndarray, masks: np.ndarray, share: float) -> np.ndarray:
    """Return the policy that plays this `share` of its moves uniformly at random, and the rest by `probabilities`."""
    uniform = masks / masks.sum(1, keepdims=True, dtype=np.float32)
    return probabilities + (uniform - probabilities) * share


@kernel
def _write_samples(probabilities: np.ndarray, uniforms: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(probabilities)):
        remaining = uniforms[row]
        for action in range(probabilities.shape[1]):
            # Written so that rounding, or a NaN, still gives an action that the mask allowed.
            if probabilities[row, action] != 0 and not remaining < 0:
                actions[row] = action
                remaining -= probabilities[row, action]


def sample_actions(probabilities: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Draw an action from each row of `probabilities`, given a uniform number from 0 to 1 for each row."""
    actions = np.empty(len(probabilities), np.int64)
    _write_samples(probabilities, uniforms, actions)
    return actions


@kernel
def _write_best(scores: np.ndarray, masks: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(scores)):
        best = -1
        for action in range(scores.shape[1]):
            if masks[row, action] and (best < 0 or scores[row, action] > scores[row, best]):
                best = action
        actions[row] = best


def greedy_actions(scores: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Return each row's legal action with the highest score. It is legal even if a score has overflowed."""
    actions = np.empty(len(scores), np.int64)
    _write_best(scores, masks, actions)
    return actions
