"""The shipped algorithms, one to a file. Importing this registers them."""

from ..config.algorithms import DistilConfig, DQNConfig, LookaheadConfig, MMDConfig, PlayoutConfig, PPOConfig
from ..registry import register_algorithm

register_algorithm(PPOConfig, f"{__name__}.ppo:PPO")
register_algorithm(DQNConfig, f"{__name__}.dqn:DQN")
register_algorithm(PlayoutConfig, f"{__name__}.playout:Playout")
register_algorithm(LookaheadConfig, f"{__name__}.lookahead:Lookahead")
register_algorithm(MMDConfig, f"{__name__}.mmd:MMD")
register_algorithm(DistilConfig, f"{__name__}.distil:Distil")
