"""Training from configs: PPO, DQN, leagues, exploiters and sweeps. Torch loads only when a run starts."""

from . import algorithms  # noqa: F401 (registers them)
from .config.loading import load_config
from .config.schema import TrainConfig
from .experience.user_reward import Outcomes
from .runs.comparison import RunComparison, compare
from .runs.driver import RunStatus, TrainingError, resume, train
from .runs.exploiters import Exploit, exploit
from .runs.seeds import resume_seeds, train_seeds
from .sb3 import sb3_env
from .sweeps.plan import plan_sweep
from .sweeps.tuning import SweepResult, resume_sweep, sweep

__all__ = [
    "Exploit",
    "Outcomes",
    "RunComparison",
    "RunStatus",
    "SweepResult",
    "TrainConfig",
    "TrainingError",
    "compare",
    "exploit",
    "load_config",
    "plan_sweep",
    "resume",
    "resume_seeds",
    "resume_sweep",
    "sb3_env",
    "sweep",
    "train",
    "train_seeds",
]
