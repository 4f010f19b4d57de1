"""Players: baselines, trained networks and your own. Importing this registers the Gymnasium environment."""

import gymnasium

from .base import Agent, AgentError
from .functions import FunctionAgent, RecurrentAgent
from .gym_env import OneSeatEnv
from .neural.checkpoint import Checkpoint
from .neural.critic import Critic
from .scripted.baselines import RandomAgent
from .search.monte_carlo import SearchAgent
from .specs import load_agent

__all__ = [
    "Agent",
    "AgentError",
    "Checkpoint",
    "Critic",
    "FunctionAgent",
    "OneSeatEnv",
    "RandomAgent",
    "RecurrentAgent",
    "SearchAgent",
    "load_agent",
]

# It checks its own input, and Gymnasium's usual wrappers would hide `action_masks`.
gymnasium.register(
    "thirtyone/ThirtyOne-v0", "thirtyone.agents:OneSeatEnv", order_enforce=False, disable_env_checker=True
)
