"""The one list of algorithms, which pairs each one's config keys with its learner.

As in Gymnasium's registry, a learner is named by text, so that checking a config does not import torch.
"""

from typing import Any, NamedTuple


class AlgorithmSpec(NamedTuple):
    """An algorithm's subclass of `TrainConfig`, and its learner as `module:Class`."""

    schema: Any
    entry_point: str


ALGORITHMS: dict[str, AlgorithmSpec] = {}


def register_algorithm(schema: Any, entry_point: str) -> None:
    """Add an algorithm, under the name that is the default of its schema's key `algorithm`."""
    ALGORITHMS[schema.model_fields["algorithm"].default] = AlgorithmSpec(schema, entry_point)
