"""Players: baselines, trained networks and your own. Importing this registers the Gymnasium environment."""

import gymnasium

from .base import Agent, AgentError
from .environments.one_seat import OneSeatEnvV1
from .environments.vector import OneSeatVectorEnv
from .functions import FunctionAgent, RecurrentAgent
from .language import TextAgent
from .mixture import MixtureAgent
from .neural.checkpoint import Checkpoint
from .neural.critic import Critic
from .neural.exporting import export
from .scripted.baselines import RandomAgent
from .search.agent import SearchAgent
from .specs import load_agent
from .tabular import TabularAgent

__all__ = [
    "Agent",
    "AgentError",
    "Checkpoint",
    "Critic",
    "FunctionAgent",
    "MixtureAgent",
    "OneSeatEnvV1",
    "OneSeatVectorEnv",
    "RandomAgent",
    "RecurrentAgent",
    "SearchAgent",
    "TabularAgent",
    "TextAgent",
    "export",
    "load_agent",
]

# It checks its own input, and Gymnasium's usual wrappers would hide `action_masks`.
gymnasium.register(
    "thirtyone/ThirtyOne-v1",
    "thirtyone.agents:OneSeatEnvV1",
    vector_entry_point="thirtyone.agents:OneSeatVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)
