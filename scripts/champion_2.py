"""Makes `champion-2`. From the checkout's root: champion_2.py [CONFIG ...], or none to train both and join them.

Each network is trained by its config. Runs resume.

Where a knock cannot lose, or cannot win, the other moves are often nearly as good or as bad, so self-play leaves
the choice close. The weights on the two flags of `knock_is_sure` are therefore fitted to the right answer.
No position without such a flag is touched.
"""

import dataclasses
import sys

import numpy as np
import torch
from measuring import trained
from trials import SURE_KNOCK_FLAGS, facing_a_known_hand

from thirtyone.agents import Checkpoint
from thirtyone.agents.neural.checkpoint import shipped_file
from thirtyone.common.agent_names import STRONGEST
from thirtyone.envs import KNOCK

_CONFIGS = "champion-2", "champion-2-heads-up"
_SEED, _MARGIN = 31, 2.0  # other deals than those reported; logits


def with_sure_knocks(checkpoint: Checkpoint) -> Checkpoint:
    found = (
        checkpoint.encoding.observe(*facing_a_known_hand(rules, 5000, _SEED))[0] for rules in ("texas", "scat", "wild")
    )
    observations = torch.tensor(np.concatenate(list(found)))
    observations = observations[observations[:, SURE_KNOCK_FLAGS].any(1)]
    first, *rest = checkpoint.to_torch().requires_grad_(False).children()
    hidden, flags, network = first(observations), observations[:, SURE_KNOCK_FLAGS], torch.nn.Sequential(*rest)
    change = torch.zeros(2, hidden.shape[1], requires_grad=True)
    optimiser = torch.optim.Adam([change], 0.01)
    for _ in range(150):
        scores = network(hidden + flags @ change)
        lead = (scores[:, KNOCK] - scores[:, :KNOCK].amax(1)) * (flags[:, 0] - flags[:, 1])
        optimiser.zero_grad()
        ((_MARGIN - lead).relu().square().mean() + 1e-3 * change.square().sum()).backward()
        optimiser.step()
    (weight, bias), *layers = checkpoint.layers
    (weight := weight.copy())[:, SURE_KNOCK_FLAGS] += change.detach().numpy().T
    return dataclasses.replace(checkpoint, layers=[(weight, bias), *layers])


if __name__ == "__main__":
    networks = [Checkpoint.load(trained(config, config).folder) for config in sys.argv[1:] or _CONFIGS]
    if not sys.argv[1:]:
        many, two = networks
        dataclasses.replace(many, heads_up=with_sure_knocks(two)).save(shipped_file(STRONGEST))
