"""Collects a Minari dataset from an agent, masks included, and clones it. Usage: minari_cloning.py [AGENT] [MATCHES]

Needs the extra `minari`. The dataset goes to Minari's folder, which MINARI_DATASETS_PATH moves.
"""

import sys

import gymnasium
import minari
import numpy as np
import torch

from thirtyone.agents import FunctionAgent, load_agent
from thirtyone.envs import load_encoding
from thirtyone.eval import evaluate

teacher = load_agent(sys.argv[1] if sys.argv[1:] else "expert")
matches = int(sys.argv[2]) if sys.argv[2:] else 1000
encoding = load_encoding("compact")
game = minari.DataCollector(gymnasium.make("thirtyone/ThirtyOne-v1", encoding="compact"), record_infos=True)
for seed in range(matches):
    game.reset(seed=seed)
    is_over = False
    while not is_over:
        view = game.unwrapped.view()
        _, _, is_over, _, _ = game.step(encoding.action_ids(view).index(teacher.act(view)))
version = sum(name.startswith("thirtyone/cloning-") for name in minari.list_local_datasets())
name = game.create_dataset(
    f"thirtyone/cloning-v{version}", algorithm_name=teacher.name, description="Matches of 31 against guide."
).id

episodes = list(minari.load_dataset(name))
columns = ((each.observations[:-1], each.infos["action_mask"][:-1] > 0, each.actions) for each in episodes)
observations, masks, actions = (torch.tensor(np.concatenate(column)) for column in zip(*columns, strict=True))
torch.manual_seed(0)
clone = torch.nn.Sequential(
    torch.nn.Linear(observations.shape[1], 64), torch.nn.ReLU(), torch.nn.Linear(64, masks.shape[1])
)
optimiser = torch.optim.Adam(clone.parameters(), 3e-3)
for rows in torch.randint(len(actions), (1000, 256)):
    optimiser.zero_grad()
    torch.nn.functional.cross_entropy(
        clone(observations[rows]).masked_fill(~masks[rows], -1e9), actions[rows]
    ).backward()
    optimiser.step()


@torch.no_grad()
def cloned(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    return np.where(masks, clone(torch.from_numpy(observations)).numpy(), -np.inf).argmax(axis=1)


(result,) = evaluate(FunctionAgent(cloned, "compact"), teacher, matches=2000).results
print(f"{name} has {len(actions):,} moves. The clone against its teacher: {result.win_rate:.1%}")
