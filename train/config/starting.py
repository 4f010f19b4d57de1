"""The weights that `start_from` gives a run."""

import numpy as np

from ...agents.neural.checkpoint import checkpoint_path
from ...agents.neural.critic import CRITIC, Critic
from ...agents.neural.network import layers_to_tensors
from ...agents.specs import starting_point
from ...common.errors import InputError, warn
from ...common.tensor_file import Tensors
from .schema import TrainConfig


def first_weights(config: TrainConfig) -> Tensors:
    """The new network may be larger, and still starts with the same outputs.

    Fields added to the encoding get weights of 0, and repeats of the last hidden layer pass it on unchanged.
    """
    start, plan = starting_point(config.start_from or ""), config.network_plan()
    old, new = (encoding.layout(plan.players).fields for encoding in (start.encoding, plan.encoding))
    adds_fields = not start.module and old == new[: len(old)] and isinstance(plan.encoding, type(start.encoding))
    hidden = start.sizes[1:-1]
    repeats = 0 if start.module else max(len(plan.hidden) - len(hidden), 0)
    wrong = {
        f"algorithm: {start.algorithm}": start.gives_values != config.gives_values,
        f"network: {start.network}": start.network != plan.kind,
        f"encoding: {start.encoding.name}": start.encoding.name != plan.encoding.name and not adds_fields,
        f"net_arch: {hidden}": hidden + hidden[-1:] * repeats != list(plan.hidden) and not config.has_own_network,
    }
    if any(wrong.values()):
        raise InputError(f"this checkpoint needs {' and '.join(need for need, is_wrong in wrong.items() if is_wrong)}")
    start.agent(config.start_from or "").check_table(plan.players)
    if start.module:
        return start.weights
    width = start.layers[-1][0].shape[1]
    unchanged = np.eye(width, dtype=np.float32), np.zeros(width, np.float32)
    (weight, bias), *middle, output = start.layers
    first = np.pad(weight, ((0, 0), (0, plan.inputs - weight.shape[1]))), bias
    return layers_to_tensors([first, *middle, *[unchanged] * repeats, output])


def first_critic(start_from: str, fresh: Critic | None) -> Critic | None:
    """The critic of the run that `start_from` names, where it is of the new one's kind."""
    if fresh is None or not (file := checkpoint_path(start_from) / CRITIC).is_file():
        return None
    old = Critic.load(file)
    if len({(each.equal_stakes, *(weight.shape for weight, _ in each.layers)) for each in (old, fresh)}) == 1:
        return old
    warn(f"the critic of {start_from} is of another shape or unit than this run's, which therefore starts afresh")
    return None
