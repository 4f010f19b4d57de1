"""The checkpoint format: a policy's weights, and what is needed to play and to reproduce it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...common.errors import InputError, spelled
from ...common.tensor_file import Tensors, read_tensor_file, write_tensor_file
from ...envs.encodings import ENCODINGS, Encoding
from .network import Layer, NetworkAgent

FORMAT_VERSION = 1
LATEST = "latest.safetensors"
SNAPSHOTS = "checkpoints"  # the folder of a run's checkpoints along the way
HEADS_UP = "heads_up"

_DETAILS = ("algorithm", "steps", "players", "rules", "config")


def layers_to_tensors(layers: Sequence[Layer], prefix: str = "layers") -> Tensors:
    return {
        f"{prefix}.{index}.{name}": array
        for index, layer in enumerate(layers)
        for name, array in zip(("weight", "bias"), layer, strict=True)
    }


def layers_from_tensors(tensors: Tensors, prefix: str = "layers") -> list[Layer]:
    count = sum(name.startswith(f"{prefix}.") for name in tensors) // 2
    return [(tensors[f"{prefix}.{index}.weight"], tensors[f"{prefix}.{index}.bias"]) for index in range(count)]


@dataclass(frozen=True)
class Checkpoint:
    """A ReLU network. `players`, `rules` and `config` say how it was trained, not what it may play.

    `heads_up` is an optional second network of the same kind, which plays once only two players are in.
    """

    layers: list[Layer]
    encoding: Encoding
    algorithm: str
    steps: int = 0
    players: list[int] = field(default_factory=list)
    rules: list[dict[str, Any]] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    heads_up: "Checkpoint | None" = None

    @property
    def sizes(self) -> list[int]:
        """The width of the input, of each hidden layer and of the output."""
        return [self.layers[0][0].shape[1], *(len(bias) for _, bias in self.layers)]

    @property
    def gives_values(self) -> bool:
        """Whether the outputs are action values rather than logits."""
        return self.algorithm == "dqn"

    def agent(self, name: str) -> NetworkAgent:
        heads_up = self.heads_up.agent(name) if self.heads_up else None
        return NetworkAgent(self.layers, self.encoding, name, gives_values=self.gives_values, heads_up=heads_up)

    def _header(self) -> dict[str, Any]:
        return {
            "network": {"type": "mlp", "activation": "relu", "sizes": self.sizes},
            "encoding": {"name": self.encoding.name, "version": self.encoding.version},
            **{name: getattr(self, name) for name in _DETAILS},
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        header, tensors = self._header(), layers_to_tensors(self.layers)
        if self.heads_up:
            header[HEADS_UP] = self.heads_up._header()
            tensors |= layers_to_tensors(self.heads_up.layers, HEADS_UP)
        write_tensor_file(Path(path), "checkpoint", FORMAT_VERSION, header, tensors)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a checkpoint, or a run folder's latest. Nothing in the file is run or imported."""
        file = Path(path).expanduser()
        if file.is_dir():
            if not (file / LATEST).exists():
                raise InputError(f"{file} holds no {LATEST}, so it is not a run folder with a checkpoint")
            file /= LATEST
        header, tensors = read_tensor_file(file, "checkpoint", FORMAT_VERSION)
        heads_up = cls._read(file, header[HEADS_UP], tensors, HEADS_UP) if HEADS_UP in header else None
        return replace(cls._read(file, header, tensors, "layers"), heads_up=heads_up)

    @classmethod
    def _read(cls, file: Path, header: dict[str, Any], tensors: Tensors, prefix: str) -> Self:
        try:
            encoding = _encoding(file, header["encoding"]["name"], header["encoding"]["version"])
            checkpoint = cls(layers_from_tensors(tensors, prefix), encoding, *(header[name] for name in _DETAILS))
            fault = checkpoint._fault(header["network"]["sizes"])
        except (KeyError, TypeError, IndexError, AttributeError) as error:
            fault = f"its contents are incomplete ({type(error).__name__}: {error})"
        if fault:
            raise InputError(f"{file} is damaged: {fault}")
        return checkpoint

    def _fault(self, sizes: list[int]) -> str | None:
        shapes = [((sizes[index + 1], sizes[index]), (sizes[index + 1],)) for index in range(len(sizes) - 1)]
        if [(weight.shape, bias.shape) for weight, bias in self.layers] != shapes:
            return f"its tensors do not form a network of sizes {sizes}"
        inputs = {self.encoding.layout(players).size for players in range(2, 10)}
        if sizes[0] not in inputs or sizes[-1] != self.encoding.actions:
            return f"a network of sizes {sizes} does not fit the '{self.encoding.name}' encoding"
        if not all(np.isfinite(array).all() for layer in self.layers for array in layer):
            return "some weights are NaN or infinite"
        return None


def _encoding(file: Path, name: str, version: int) -> Encoding:
    if name.lower() not in ENCODINGS:
        raise InputError(
            f"{file} needs the encoding '{name}', which is not built in. "
            + spelled("Call register_encoding first", "Pass --encoding FILE.py:Class")
        )
    encoding = ENCODINGS[name.lower()]
    if encoding.version != version:
        raise InputError(f"{file} needs version {version} of the encoding '{name}', not {encoding.version}")
    return encoding
