"""A critic: a value network that sees all hands. It values positions, and never plays."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ...common.errors import InputError
from ...common.tensor_file import read_tensor_file, tensor_bytes
from ...envs.encodings import Encoding
from ...envs.encodings.all_hands import VERSION, feature_count, write_all_hands
from ...envs.encodings.card_counts import card_feature_count, write_card_counts
from ...envs.game.batch import Batch
from ...envs.game.match import Match
from ...envs.game.state import NOBODY
from .checkpoint import stored_encoding
from .mlp import CompiledMLP, Layer, layers_from_tensors, layers_to_tensors
from .seat_values import by_seat

FORMAT_VERSION = 2
CRITIC = "critic.safetensors"


def critic_size(places: int, with_cards: bool) -> int:
    """Return the number of features that `critic_inputs` gives."""
    return feature_count(places) + (card_feature_count(places) if with_cards else 0)


def critic_inputs(
    batch: Batch, rows: np.ndarray, places: int, with_cards: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return the all-hands features of the rows, then any card counts, and the seat in each of the critic's places."""
    features = np.empty((len(rows), critic_size(places, with_cards)), np.float32)
    order = np.empty((len(rows), places), np.int8)
    write_all_hands(batch.tables, rows, features, order)
    if with_cards:
        write_card_counts(batch.tables, rows, features, feature_count(places))
    return features, order


@dataclass(frozen=True)
class Critic:
    """Predicts each seat's return, in the reward that it was trained on.

    Its outputs are by place: place 0 is the player to act, and the others who are still in follow in turn order.

    Attributes:
        layers: The weight and bias of each layer.
        encoding: If set, it also reads the observation of the player to act, in this encoding.
        equal_stakes: Whether its unit is one life of the seat's, in this round.
        reads_cards: Whether it also reads which cards lie where, and not only what each hand is worth.
    """

    layers: list[Layer]
    encoding: Encoding | None = None
    equal_stakes: bool = False
    reads_cards: bool = False

    @property
    def places(self) -> int:
        """The most players that may be in."""
        return len(self.layers[-1][1])

    @cached_property
    def network(self) -> CompiledMLP:
        """The compiled network."""
        return CompiledMLP(self.layers)

    def inputs(self, batch: Batch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Build the network's inputs.

        Args:
            batch: The tables.
            rows: Rows whose round is in play.

        Returns:
            The inputs, and the seat in each place.

        Raises:
            InputError: More players are in than the critic has places.
        """
        most = batch.tables["players_in"][rows].max(initial=0)
        if most > self.places:
            raise InputError(f"this critic was trained for at most {self.places} players, not {most}")
        features, order = critic_inputs(batch, rows, self.places, self.reads_cards)
        if self.encoding:
            observations, _ = self.encoding.observe(batch, rows)
            features = np.hstack([observations, features])
        return features, order

    def batch_values(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """Value many tables.

        Args:
            batch: The tables.
            rows: Rows whose round is in play.

        Returns:
            The values as `[row, seat]`. A seat that is out has 0.
        """
        return self.by_seat(*self.inputs(batch, rows), max(players for players, _ in batch.games))

    def by_seat(self, inputs: np.ndarray, order: np.ndarray, players: int) -> np.ndarray:
        """Run the network, and rearrange its outputs from places to seats.

        Args:
            inputs: The inputs, as the method of that name returns them.
            order: The seat in each place.
            players: The number of seats.

        Returns:
            The values as `[row, seat]`.
        """
        return by_seat(self.network(inputs, (order != NOBODY).view(np.int8)), order, players)

    def values(self, match: Match) -> tuple[float, ...]:
        """Value one match.

        Args:
            match: A match in progress.

        Returns:
            The return that each seat can expect from here.

        Raises:
            InputError: The match is over.
        """
        if match.is_over:
            raise InputError("the match is over, so there is nothing to predict")
        batch = Batch.of_view(match.view())
        batch.tables[:] = match.tables
        batch.tables["decisions"] = batch.tables["event_count"]
        return tuple(self.batch_values(batch, batch.rows)[0].tolist())

    def to_bytes(self) -> bytes:
        """Return the content of the critic's safetensors file."""
        encoding = self.encoding and {"name": self.encoding.name, "version": self.encoding.version}
        header = {
            "features": VERSION,
            "encoding": encoding,
            "equal_stakes": self.equal_stakes,
            "reads_cards": self.reads_cards,
        }
        return tensor_bytes("critic", FORMAT_VERSION, header, layers_to_tensors(self.layers))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a critic.

        Args:
            path: Its file, or a run folder that has one.

        Returns:
            The critic.

        Raises:
            InputError: It is missing or damaged.
        """
        file = Path(path).expanduser()
        if file.is_dir():
            file /= CRITIC
            if not file.exists():
                raise InputError(f"{path} holds no {CRITIC}; a run saves one where a critic values every seat")
        header, tensors = read_tensor_file(file, "critic", FORMAT_VERSION)
        try:
            encoding = header["encoding"] and stored_encoding(file, **header["encoding"])
            reads_cards = header.get("reads_cards", False)  # version 1 has no such entry
            critic = cls(layers_from_tensors(tensors), encoding, header["equal_stakes"], reads_cards)
            observed = {encoding.layout(players).size for players in range(2, 10)} if encoding else {0}
            fits = critic.layers[0][0].shape[1] - critic_size(critic.places, reads_cards) in observed
        except (KeyError, TypeError, IndexError):
            fits = False
        if not fits or not all(array.dtype == np.float32 and np.isfinite(array).all() for array in tensors.values()):
            raise InputError(f"{file} is damaged: its tensors do not form a critic")
        return critic
