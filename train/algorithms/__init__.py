"""The one list of algorithms. Each has a folder: its schema, which needs no torch, builds its learner."""

from ..config.schema import TrainConfig
from .dqn.schema import DQNConfig
from .lookahead.schema import LookaheadConfig
from .playout.schema import PlayoutConfig
from .ppo.schema import PPOConfig

ALGORITHMS: dict[str, type[TrainConfig]] = {
    "ppo": PPOConfig,
    "dqn": DQNConfig,
    "playout": PlayoutConfig,
    "lookahead": LookaheadConfig,
}
