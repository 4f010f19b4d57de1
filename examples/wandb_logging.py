"""Sends every curve to Weights & Biases, offline; `wandb sync` uploads it later. Usage: wandb_logging.py [STEPS]"""

import sys
from pathlib import Path
from typing import Any

import wandb
from stable_baselines3.common.logger import KVWriter, Logger

from thirtyone.train import load_config, train

config = load_config("quickstart", {"total_steps": float(sys.argv[1])} if sys.argv[1:] else {})
with wandb.init(project="thirtyone", mode="offline", config=config.to_dict()) as run:

    class ToWandb(KVWriter):
        def write(self, key_values: dict[str, Any], key_excluded: dict[str, Any], step: int = 0) -> None:
            run.log(dict(key_values), step=step)

    train(config, Path("runs", run.id), logger=Logger(None, [ToWandb()]))
    print(f"W&B has, against random: {run.summary['win_rate/random']:.1%}")
