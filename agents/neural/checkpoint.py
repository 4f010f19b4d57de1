"""The checkpoint format: a policy's weights, and what is needed to play and to reproduce it."""

import os
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ...common.errors import InputError, brief, spelled
from ...common.outputs import Output
from ...common.tensor_file import Tensors, prefixed, read_tensor_file, tensor_bytes, under
from ...envs.encodings import ENCODINGS, Encoding
from .designs import MLP, WITH_MEMORY, ModuleWeights, NetworkSpec, networks_named
from .network import Layer, NetworkAgent, layers_from_tensors, layers_to_tensors
from .scoring import ScoringAgent
from .upbringing import Upbringing

if TYPE_CHECKING:
    import torch

FORMAT_VERSION = 2  # a file of ReLU networks alone is still version 1
LATEST = "latest.safetensors"
SNAPSHOTS = "checkpoints"  # the folder of a run's checkpoints along the way
HEADS_UP = "heads_up"
STRONGEST = "champion-2"
SHIPPED = ("champion", STRONGEST, "dqn")

_DETAILS = ("algorithm", "steps", "players", "rules", "config")
_USERS_CLASS = "class"


def shipped_file(name: str) -> Path:
    return Path(str(resources.files("thirtyone.checkpoints") / f"{name}.safetensors"))


def checkpoint_path(spec: str) -> Path:
    """Where a shipped checkpoint's name, or a path, leads."""
    name = spec.strip().lower()
    return shipped_file(name) if name in SHIPPED else Path(spec).expanduser()


@dataclass(frozen=True)
class Checkpoint:
    """A ReLU network in `layers`, or any other in `module`. `players`, `rules` and `config` say how it was trained.

    `heads_up` is an optional second network, which plays once only two players are in.
    """

    layers: list[Layer]
    encoding: Encoding
    algorithm: str
    steps: int = 0
    players: list[int] = field(default_factory=list)
    rules: list[dict[str, Any]] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    heads_up: "Checkpoint | None" = None
    module: ModuleWeights | None = None

    @property
    def sizes(self) -> list[int]:
        """The width of the input, of each hidden layer and of the output."""
        if self.module:
            return [self.encoding.layout(self.module.players).size, *self.module.hidden, self.encoding.actions]
        return [self.layers[0][0].shape[1], *(len(bias) for _, bias in self.layers)]

    @property
    def network(self) -> str:
        """`mlp`, `gru`, `attention` or the name of a user's class."""
        return self.module.kind if self.module else MLP

    @property
    def gives_values(self) -> bool:
        """Whether the outputs are action values rather than logits."""
        return self.algorithm == "dqn"

    @property
    def weights(self) -> Tensors:
        return self.module.tensors if self.module else layers_to_tensors(self.layers)

    def with_weights(self, weights: Tensors) -> Self:
        if self.module:
            return replace(self, module=replace(self.module, tensors=weights))
        return replace(self, layers=layers_from_tensors(weights))

    def agent(self, name: str, *, sample: bool = False) -> ScoringAgent:
        options: dict[str, Any] = {
            "gives_values": self.gives_values,
            "sample": sample,
            "heads_up": self.heads_up and self.heads_up.agent(name, sample=sample),
            "upbringing": Upbringing(self.players, [] if self.config.get("random_rules") else self.rules),
        }
        if self.module is None:
            return NetworkAgent(self.layers, self.encoding, name, **options)
        from .modules import ModuleAgent

        return ModuleAgent(self.module, self.encoding, name, **options)

    def to_torch(self, network: NetworkSpec | None = None) -> "torch.nn.Module":
        """A module from observations to unmasked scores, to fine-tune. `heads_up` has one of its own."""
        from .modules import layers_as_module, restored_module

        if self.module is None:
            return layers_as_module(self.layers)
        with networks_named([network] if network else []):
            return restored_module(self.module, self.encoding, "this checkpoint")

    def _header(self) -> dict[str, Any]:
        network: dict[str, Any] = {"type": self.network, "activation": "relu", "sizes": self.sizes}
        if self.module:
            network["players"] = self.module.players
            if self.network not in WITH_MEMORY:
                network |= {"type": _USERS_CLASS, "name": self.network}
        return {
            "network": network,
            "encoding": {"name": self.encoding.name, "version": self.encoding.version},
            **{name: getattr(self, name) for name in _DETAILS},
        }

    def to_bytes(self) -> bytes:
        header, tensors = self._header(), prefixed("layers", self.weights, ".")
        if self.heads_up:
            header[HEADS_UP] = self.heads_up._header()
            tensors |= prefixed(HEADS_UP, self.heads_up.weights, ".")
        has_module = self.module or (self.heads_up and self.heads_up.module)
        return tensor_bytes("checkpoint", FORMAT_VERSION if has_module else 1, header, tensors)

    def save(self, path: str | os.PathLike[str]) -> None:
        Output.checked(path, "checkpoint").write(self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a checkpoint, a run folder's latest, or a shipped one by name. Nothing in the file is run."""
        is_name = isinstance(path, str) and not os.path.exists(path)
        file = checkpoint_path(str(path)) if is_name else Path(path).expanduser()
        if file.is_dir():
            if not (file / LATEST).exists():
                raise InputError(f"{file} holds no {LATEST}, so it is not a run folder with a checkpoint")
            file /= LATEST
        header, tensors = read_tensor_file(file, "checkpoint", FORMAT_VERSION)
        heads_up = cls._read(file, header[HEADS_UP], under(HEADS_UP, tensors, ".")) if HEADS_UP in header else None
        return replace(cls._read(file, header, under("layers", tensors, ".")), heads_up=heads_up)

    @classmethod
    def _read(cls, file: Path, header: dict[str, Any], weights: Tensors) -> Self:
        try:
            encoding = stored_encoding(file, header["encoding"]["name"], header["encoding"]["version"])
            module = _module(file, header["network"], weights)
            details = (header[name] for name in _DETAILS)
            checkpoint = replace(cls([], encoding, *details), module=module).with_weights(weights)
            fault = checkpoint._fault(header["network"]["sizes"])
        except (KeyError, TypeError, IndexError, AttributeError) as error:
            fault = f"its contents are incomplete ({type(error).__name__}: {error})"
        if fault:
            raise InputError(f"{file} is damaged: {fault}")
        return checkpoint

    def _fault(self, sizes: list[int]) -> str | None:
        shapes = [((sizes[index + 1], sizes[index]), (sizes[index + 1],)) for index in range(len(sizes) - 1)]
        if not self.module and [(weight.shape, bias.shape) for weight, bias in self.layers] != shapes:
            return f"its tensors do not form a network of sizes {sizes}"
        if wrong := [array.dtype for layer in self.layers for array in layer if array.dtype.kind != "f"]:
            return f"its weights are {wrong[0]}, not floats"
        inputs = {self.encoding.layout(players).size for players in range(2, 10)}
        if sizes[0] not in inputs or sizes[-1] != self.encoding.actions:
            return f"a network of sizes {sizes} does not fit the '{self.encoding.name}' encoding"
        if not all(np.isfinite(array).all() for array in self.weights.values()):
            return "some weights are NaN or infinite"
        return None


def _module(file: Path, network: dict[str, Any], weights: Tensors) -> ModuleWeights | None:
    kind, activation = network.get("type", MLP), network.get("activation", "relu")
    if activation != "relu":
        raise InputError(f"{file} has the activation {brief(activation)}; only relu can be played")
    if kind == MLP:
        return None
    if kind not in (*WITH_MEMORY, _USERS_CLASS) or "players" not in network:
        raise InputError(f"{file} says that its network is {brief(kind)}, but holds none that can be played")
    return ModuleWeights(network.get("name", kind), tuple(network["sizes"][1:-1]), network["players"], weights)


def stored_encoding(file: Path, name: str, version: int) -> Encoding:
    if name.lower() not in ENCODINGS:
        raise InputError(
            f"{file} needs the encoding '{name}', which is not built in. "
            + spelled("Call register_encoding first", "Pass --encoding FILE.py:Class")
        )
    encoding = ENCODINGS[name.lower()]
    if encoding.version != version:
        raise InputError(f"{file} needs version {version} of the encoding '{name}', not {encoding.version}")
    return encoding
