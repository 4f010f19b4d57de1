"""The keys of `algorithm: ppo`."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from ...config.schema import EpisodicConfig, Share, Weight

if TYPE_CHECKING:
    from ...experience.league import League
    from ..learner import Learner


class PPOConfig(EpisodicConfig):
    algorithm: Literal["ppo"] = "ppo"
    n_epochs: int = Field(2, ge=1, le=1000, description="Passes over each rollout.")
    gae_lambda: Share = Field(0.3, description="GAE's λ: lower trusts the critic more.")
    clip_range: float = Field(0.2, gt=0, le=1, description="How far an update may move an action's probability.")
    ent_coef: Weight = Field(0.08, description="The weight of the entropy bonus at the start.")
    final_ent_coef: Weight = Field(0.01, description="Its value at the end; it changes linearly.")
    vf_coef: Weight = Field(0.5, description="The weight of the critic's loss.")
    critic_sees_cards: bool = Field(
        True,
        description="Tell the critic, never the policy, about the hidden hands and the next stock cards.",
    )

    def learner(self, league: "League", random: np.random.Generator) -> "Learner":
        from ...experience.vec_env import TablesVecEnv
        from .learner import PPOLearner

        return PPOLearner(
            self,
            self.network_plan(),
            TablesVecEnv(self.table_plan(), self.payoff(), league, reveals=self.critic_sees_cards),
            random,
        )
