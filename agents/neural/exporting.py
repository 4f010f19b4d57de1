"""Writes a checkpoint as ONNX."""

import os

from ...common.errors import InputError
from ...common.extras import require
from ...common.outputs import Output
from .checkpoint import Checkpoint, checkpoint_path
from .designs import NetworkSpec, networks_named


def export(
    agent: str | os.PathLike[str] | Checkpoint, out: str | os.PathLike[str], *, network: NetworkSpec | None = None
) -> None:
    """Inputs `observation` (float32) and `action_mask` (int8); the highest of the output `scores` is the move.

    The model's metadata names the encoding. A second network for two players is inside it.
    """
    source = None if isinstance(agent, Checkpoint) else checkpoint_path(os.fspath(agent))
    if source and not source.exists():
        raise InputError(f"only a network can be exported, and {agent} is no checkpoint, run folder or shipped network")
    checkpoint, output = Checkpoint.load(source) if source else agent, Output.checked(out, "ONNX", [source])
    require("onnxscript", "onnx")
    from .onnx_graph import onnx_bytes  # late, as it loads torch

    with networks_named([network] if network else []):
        output.write(onnx_bytes(checkpoint))  # type: ignore[arg-type]
