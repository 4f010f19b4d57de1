"""Plain MaskablePPO on the Gymnasium environment, then evaluated. Usage: maskable_ppo.py [STEPS]"""

import sys

import gymnasium
import numpy as np
from sb3_contrib import MaskablePPO

from thirtyone.agents import FunctionAgent
from thirtyone.eval import evaluate

game = gymnasium.make("thirtyone/ThirtyOne-v0", opponents="guide", encoding="compact", reward="share")
model = MaskablePPO("MlpPolicy", game, ent_coef=0.02, gae_lambda=0.8, seed=0)
model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 50_000)


def trained_elsewhere(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    return model.predict(observations, action_masks=masks, deterministic=True)[0]


for result in evaluate(FunctionAgent(trained_elsewhere, "compact"), ["random", "guide"], matches=500).results:
    print(f"against {result.opponent}: {result.win_rate:.1%} ({result.ci95[0]:.1%} to {result.ci95[1]:.1%})")
