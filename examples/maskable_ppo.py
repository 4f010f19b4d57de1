"""Plain MaskablePPO on batched tables, then evaluated. Usage: maskable_ppo.py [STEPS]"""

import sys

import numpy as np
from sb3_contrib import MaskablePPO

from thirtyone.agents import FunctionAgent
from thirtyone.eval import evaluate
from thirtyone.train import sb3_env

tables = sb3_env(256, opponents="guide", encoding="compact", reward="share")
model = MaskablePPO(
    "MlpPolicy", tables, 1e-3, n_steps=16, batch_size=512, n_epochs=4, ent_coef=0.02, gae_lambda=0.8, seed=0
)
model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 500_000)


def trained_elsewhere(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    return model.predict(observations, action_masks=masks, deterministic=True)[0]


for result in evaluate(FunctionAgent(trained_elsewhere, "compact"), ["random", "guide"], matches=500).results:
    print(f"against {result.opponent}: {result.win_rate:.1%} ({result.ci95[0]:.1%} to {result.ci95[1]:.1%})")
