"""The weights that `start_from` gives a run."""

from typing import Any

import numpy as np

from ...agents.neural.checkpoint import checkpoint_path
from ...agents.neural.critic import CRITIC, Critic
from ...agents.neural.mlp import layers_to_tensors
from ...agents.specs import load_starting_checkpoint
from ...common.errors import InputError, warn
from ...common.tensor_file import Tensors
from .schema import TrainConfig


def unmet_needs(config: TrainConfig) -> dict[str, Any]:
    """Return the keys that do not fit the checkpoint of `start_from`, each with the value that would."""
    start, plan = load_starting_checkpoint(config.start_from or ""), config.network_plan()
    old, new = (encoding.layout(plan.players).fields for encoding in (start.encoding, plan.encoding))
    adds_fields = not start.module and old == new[: len(old)] and isinstance(plan.encoding, type(start.encoding))
    hidden = start.sizes[1:-1]
    deepened = hidden + hidden[-1:] * (0 if start.module else len(plan.hidden) - len(hidden))
    needs = [
        ("algorithm", start.algorithm, start.gives_values == config.gives_values),
        ("network", start.network, start.network == plan.kind),
        ("encoding", start.encoding.name, start.encoding.name == plan.encoding.name or adds_fields),
        ("net_arch", hidden, deepened == list(plan.hidden) or config.has_own_network),
    ]
    return {key: value for key, value, is_met in needs if not is_met}


def initial_weights(config: TrainConfig) -> Tensors:
    """Return the weights that `start_from` gives. The new network may be larger, and starts with the same outputs.

    Fields added to the encoding get weights of 0, and repeats of the last hidden layer pass it on unchanged.
    """
    if needs := unmet_needs(config):
        raise InputError("this checkpoint needs " + " and ".join(f"{key}: {value}" for key, value in needs.items()))
    start, plan = load_starting_checkpoint(config.start_from or ""), config.network_plan()
    repeats = len(plan.hidden) + 1 - len(start.layers)
    start.agent(config.start_from or "").check_table(plan.players)
    if start.module:
        return start.weights
    width = start.layers[-1][0].shape[1]
    unchanged = np.eye(width, dtype=np.float32), np.zeros(width, np.float32)
    (weight, bias), *middle, output = start.layers
    first = np.pad(weight, ((0, 0), (0, plan.inputs - weight.shape[1]))), bias
    return layers_to_tensors([first, *middle, *[unchanged] * repeats, output])


def initial_critic(start_from: str, fresh: Critic | None) -> Critic | None:
    """Return the critic of the run that `start_from` names, if it has the shape and the unit of the `fresh` one."""
    if fresh is None or not (file := checkpoint_path(start_from) / CRITIC).is_file():
        return None
    old = Critic.load(file)
    if len({(each.equal_stakes, *(weight.shape for weight, _ in each.layers)) for each in (old, fresh)}) == 1:
        return old
    warn(f"the critic of {start_from} is of another shape or unit than this run's, which therefore starts afresh")
    return None
