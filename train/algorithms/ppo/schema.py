"""The keys of `algorithm: ppo`."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from ....common.settings import SettingError
from ...config.plans import Workshop
from ...config.schema import AllSeatsKeys, EpisodicConfig, Share, Weight

if TYPE_CHECKING:
    from ..learner import Learner


class PPOConfig(AllSeatsKeys, EpisodicConfig):
    algorithm: Literal["ppo"] = "ppo"
    learning_seats: Literal["one", "all"] = Field(
        "one", description="With `all`, every seat of a table of self-play learns, and the critic's keys below apply."
    )
    n_epochs: int = Field(2, ge=1, le=1000, description="Passes over each rollout.")
    gae_lambda: Share = Field(0.3, description="GAE's λ: lower trusts the critic more.")
    clip_range: float = Field(0.2, gt=0, le=1, description="How far an update may move an action's probability.")
    ent_coef: Weight = Field(0.08, description="The weight of the entropy bonus at the start.")
    final_ent_coef: Weight = Field(0.01, description="Its value at the end; it changes linearly.")
    vf_coef: Weight = Field(0.5, description="The weight of the critic's loss.")
    critic_sees_cards: bool = Field(
        True,
        description="Show the critic, never the policy, the hidden hands and, with one seat, the next stock cards.",
    )

    @model_validator(mode="after")
    def _check_seats(self) -> Self:
        if self.learning_seats == "all" and self.max_episode_steps:
            raise SettingError(("learning_seats",), "must be one, with max_episode_steps")
        if self.learning_seats == "all" and not self.critic_sees_cards:
            raise SettingError(("learning_seats",), "must be one, for a critic that sees no cards")
        return self

    def idle_keys(self) -> dict[str, str]:
        if self.learning_seats == "all":
            return super().idle_keys()
        idle = super().idle_keys() | dict.fromkeys(AllSeatsKeys.model_fields, "learning_seats: all")
        return {key: need for key, need in idle.items() if key != "net_arch"}  # it shapes this critic

    def learner(self, workshop: Workshop) -> "Learner":
        from .all_seats import AllSeatsPPO
        from .one_seat import OneSeatPPO

        return (AllSeatsPPO if self.learning_seats == "all" else OneSeatPPO)(self, workshop)
