"""A checkpoint, with its mask and its second network, as one graph."""

import logging
import warnings
from typing import Any

import torch
from torch import nn

from ...common.errors import InputError, describe_error
from ...envs.encodings.compact import CompactEncoding
from ...envs.encodings.compact_layout import AT
from .checkpoint import Checkpoint
from .modules import float32_by_default


class _Player(nn.Module):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        second = checkpoint.heads_up
        if second and not (
            second.encoding.name == checkpoint.encoding.name and isinstance(second.encoding, CompactEncoding)
        ):
            raise InputError("two networks can be exported together only if they share an encoding built on 'compact'")
        self.first = checkpoint.to_torch()
        self.heads_up = second and second.to_torch()

    def forward(self, observation: torch.Tensor, action_mask: torch.Tensor) -> torch.Tensor:
        scores = self.first(observation)
        if self.heads_up:
            three_are_in = observation[:, AT.players_in : AT.players_in + 1] > 0
            scores = torch.where(three_are_in, scores, self.heads_up(observation))
        return torch.where(action_mask.float() > 0, scores, torch.finfo(torch.float32).min)


def onnx_bytes(checkpoint: Checkpoint) -> bytes:
    """Return the content of the checkpoint's ONNX file. Raises `InputError` if torch cannot export it."""
    player = _Player(checkpoint).eval()
    rows = {0: "rows"}
    sample = (
        torch.zeros(3, checkpoint.sizes[0], dtype=torch.float32),
        torch.ones(3, checkpoint.sizes[-1], dtype=torch.int8),
    )
    names: dict[str, Any] = {"input_names": ["observation", "action_mask"], "output_names": ["scores"]}
    log = logging.getLogger("torch.onnx")
    level = log.level
    try:
        log.setLevel(logging.ERROR)  # torch warns of optional libraries that nothing here needs
        with warnings.catch_warnings(action="ignore"), float32_by_default():
            program = torch.onnx.export(
                player, sample, dynamo=True, dynamic_shapes=(rows, rows), verbose=False, **names
            )
    except torch.onnx.OnnxExporterError as error:
        cause = describe_error(error.__cause__ or error)
        raise InputError(f"torch cannot export the network {checkpoint.network}: {cause}") from error
    finally:
        log.setLevel(level)
    assert program
    program.model.metadata_props["encoding"] = checkpoint.encoding.name
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # they hold the paths of source files
    return program.model_proto.SerializeToString()
