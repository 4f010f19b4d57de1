"""Fits a ReLU network to targets, with torch."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch

from .mlp import Layer
from .modules import layers_as_module, one_thread

_EPOCHS, _BATCH_SIZE, _LEARNING_RATE, _WARM_UP_STEPS, _BETAS = 6, 512, 1.5e-3, 200, (0.9, 0.99)

Predict = Callable[[np.ndarray], np.ndarray]


@one_thread()
def fit_layers(
    layers: Sequence[Layer], inputs: np.ndarray, in_use: np.ndarray, targets_for: Callable[[Predict], np.ndarray]
) -> list[Layer]:
    """Minimise the squared error of the outputs where `in_use` is set, by Adam, and return the new layers.

    `targets_for` is called before each epoch with the network as it then stands, so that targets can bootstrap.
    """
    network, random, batches = layers_as_module(layers), np.random.default_rng(0), -(-len(inputs) // _BATCH_SIZE)
    optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE, _BETAS)

    def schedule(done: int) -> float:
        # The last factor cancels Adam's bias correction, with which the warm-up was not tuned.
        step, (first, second) = done + 1, _BETAS
        ramp = min(step / _WARM_UP_STEPS, 1) * (1 - step / (_EPOCHS * batches))
        return ramp * (1 - first**step) / math.sqrt(1 - second**step)

    def forward(rows: np.ndarray) -> torch.Tensor:
        return network(torch.from_numpy(rows).float())

    scheduler = torch.optim.lr_scheduler.LambdaLR(optimiser, schedule)
    for _ in range(_EPOCHS):
        with torch.no_grad():
            targets = targets_for(lambda rows: forward(rows).numpy())
        for rows in np.array_split(random.permutation(len(inputs)), batches):
            with torch.enable_grad():
                errors = (forward(inputs[rows]) - torch.from_numpy(targets[rows])) * torch.from_numpy(in_use[rows])
                optimiser.zero_grad()
                (errors.square().sum() / 2).backward()
            optimiser.step()
            scheduler.step()
    parameters = [parameter.detach().numpy() for parameter in network.parameters()]
    return list(zip(parameters[::2], parameters[1::2], strict=True))
