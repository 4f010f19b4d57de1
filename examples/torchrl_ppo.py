"""TorchRL's PPO, by self-play on the PettingZoo environment. Usage: torchrl_ppo.py [UPDATES]

Needs `pip install torchrl`. Each seat keeps its own stream of rewards, so a life lost on the
other's turn is credited to the loser, and only the seat that acted trains the policy.
"""

import sys

import numpy as np
import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value.functional import generalized_advantage_estimate

from thirtyone.agents import FunctionAgent
from thirtyone.envs import ThirtyOneEnvV1
from thirtyone.eval import evaluate

torch.manual_seed(0)
game = ThirtyOneEnvV1(encoding="compact", reward="lives")
wrapped = PettingZooWrapper(game, use_mask=True, group_map={"player": game.possible_agents}, seed=0)
observation = ("observation", "observation")
mask = "action_mask"
size = game.encoding.layout(2).size

network = MLP(size, game.encoding.actions, num_cells=[64], activation_class=torch.nn.ReLU)
actor = ProbabilisticActor(
    TensorDictModule(network, [observation], ["logits"]),
    in_keys={"logits": "logits", "mask": mask},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = TensorDictModule(MLP(size, 1, num_cells=[64]), [observation], ["state_value"])
ppo = ClipPPOLoss(actor, critic, normalize_advantage=True)
optimiser = torch.optim.Adam(ppo.parameters(), 3e-3)
outputs = ("action", "action_log_prob")
policy = TensorDictModule(
    lambda players: tuple(map(actor(players.clone()).get, outputs)), ["player"], [("player", key) for key in outputs]
)

for update in range(int(sys.argv[1]) if len(sys.argv) > 1 else 30):
    with torch.no_grad():
        rollout = wrapped.rollout(500, policy, break_when_any_done=False)
        now, then = (critic(each.transpose(0, 1)) for each in (rollout["player"], rollout["next", "player"]))
        now["advantage"], now["value_target"] = generalized_advantage_estimate(
            0.95, 0.8, now["state_value"], then["state_value"], then["reward"], then["done"]
        )
    for _ in range(8):
        losses = ppo(now[now["mask"]])
        optimiser.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimiser.step()
    print(f"update {update + 1}: critic loss {losses['loss_critic'].item():.3f}")


@torch.no_grad()
def trained_with_torchrl(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    return np.where(masks, network(torch.from_numpy(observations)).numpy(), -np.inf).argmax(axis=1)


(result,) = evaluate(FunctionAgent(trained_with_torchrl, "compact"), "random", matches=500).results
print(f"against random: {result.win_rate:.1%}")
