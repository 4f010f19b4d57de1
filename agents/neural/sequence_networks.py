"""The networks `gru` and `attention`. Each summarises the round's turns, and adds that to its first hidden layer."""

import itertools
from collections.abc import Sequence

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence

from ...envs.encodings import Layout
from ...envs.encodings.sequence import TOKENS, TURN_AT

_WIDTH = 32
_HEADS = 4


class _SequenceNetwork(nn.Module):
    def __init__(self, layout: Layout, actions: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self.start, field = next((start, field) for start, field in layout if field.name == TOKENS)
        self.turns, self.token_size = field.shape
        self.features = nn.Linear(self.start, hidden[0])
        self.memory = nn.Linear(_WIDTH, hidden[0], bias=False)
        self.hidden = nn.ModuleList(itertools.starmap(nn.Linear, itertools.pairwise(hidden)))
        self.head = nn.Linear(hidden[-1], actions)
        for layer in (self.features, *self.hidden, self.head):
            assert isinstance(layer, nn.Linear)
            nn.init.orthogonal_(layer.weight, 0.01 if layer is self.head else 2**0.5)
            nn.init.zeros_(layer.bias)

    def summarise(self, tokens: torch.Tensor, is_turn: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        """Return one vector for each row's sequence of turns."""
        raise NotImplementedError

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        tokens = observations[:, self.start :].unflatten(1, (self.turns, self.token_size))
        is_turn = tokens[:, :, TURN_AT.move : TURN_AT.move + 3].sum(2) > 0
        values = self.features(observations[:, : self.start])
        summary = self.summarise(tokens, is_turn, values)
        values = (values + self.memory(summary)).relu()
        for layer in self.hidden:
            values = layer(values).relu()
        return self.head(values)


class GRU(_SequenceNetwork):
    """Reads the turns from the oldest to the newest with a gated recurrent unit."""

    def __init__(self, layout: Layout, actions: int, hidden: Sequence[int]) -> None:
        super().__init__(layout, actions, hidden)
        self.reader = nn.GRU(self.token_size, _WIDTH, batch_first=True)

    def summarise(self, tokens: torch.Tensor, is_turn: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        last = (is_turn.sum(1, keepdim=True) - 1).clamp(min=0)  # before any turn it reads one empty token
        order = (last - torch.arange(self.turns, device=last.device)).clamp(min=0)
        oldest_first = tokens.gather(1, order[:, :, None].expand(-1, -1, self.token_size))
        if torch.onnx.is_in_onnx_export() or not len(tokens):  # neither can be packed
            states, _ = self.reader(oldest_first)
            return states.gather(1, last[:, :, None].expand(-1, -1, _WIDTH))[:, 0]
        # Most tokens are empty, and packing skips them.
        lengths = last[:, 0].cpu() + 1
        packed = pack_padded_sequence(oldest_first, lengths, batch_first=True, enforce_sorted=False)
        _, final_states = self.reader(packed)
        return final_states[0]


class Attention(_SequenceNetwork):
    """Multi-head attention over the turns, each with an embedding of its age. The other features give the queries."""

    def __init__(self, layout: Layout, actions: int, hidden: Sequence[int]) -> None:
        super().__init__(layout, actions, hidden)
        self.embedding = nn.Linear(self.token_size, _WIDTH)
        self.queries = nn.Linear(hidden[0], _HEADS * _WIDTH)
        self.ages = nn.Parameter(0.3 * torch.randn(1, self.turns, _WIDTH))
        self.mix = nn.Linear(_HEADS * _WIDTH, _WIDTH)

    def summarise(self, tokens: torch.Tensor, is_turn: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        turns = (self.embedding(tokens) + self.ages).relu()
        queries = self.queries(features.relu()).unflatten(1, (_HEADS, _WIDTH))
        scores = queries @ turns.transpose(1, 2) / _WIDTH**0.5
        weights = torch.where(is_turn[:, None], scores, -30.0).softmax(2) * is_turn[:, None]
        return self.mix((weights @ turns).flatten(1))
