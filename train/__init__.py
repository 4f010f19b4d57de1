"""Training from configs: PPO, DQN, leagues, exploiters and sweeps. Torch loads only when a run starts."""

from .config import TrainConfig
from .config_file import load_config
from .exploiters import Exploit, exploit
from .runs import RunStatus, TrainingError, resume, train
from .sweep_plan import plan_sweep
from .sweeps import SweepResult, resume_sweep, sweep

__all__ = [
    "Exploit",
    "RunStatus",
    "SweepResult",
    "TrainConfig",
    "TrainingError",
    "exploit",
    "load_config",
    "plan_sweep",
    "resume",
    "resume_sweep",
    "sweep",
    "train",
]
