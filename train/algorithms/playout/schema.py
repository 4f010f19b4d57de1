"""The keys of `algorithm: playout`."""

from typing import TYPE_CHECKING, ClassVar, Literal, Self

from pydantic import Field, model_validator

from ....common.settings import SettingError
from ...config.plans import Workshop
from ...config.schema import Steps, TrainConfig

if TYPE_CHECKING:
    from ..learner import Learner


class PlayoutConfig(TrainConfig):
    keeps_events: ClassVar[bool] = False
    may_have_workers: ClassVar[bool] = False

    algorithm: Literal["playout"] = "playout"
    total_steps: Steps = Field(1_000_000, description="Rounds to train for, rounded up to whole rollouts.")
    rollout_steps: int = Field(1, ge=1, le=100_000, description="Rounds at each table between updates.")
    batch_size: int = Field(256, ge=2, le=10_000_000, description="Comparisons in each gradient step.")
    n_epochs: int = Field(2, ge=1, le=1000, description="Passes over each rollout.")
    temperature: float = Field(
        0.3, ge=0.001, le=100, description="An action that scores this far below the best is played e times less often."
    )
    final_temperature: float = Field(0.05, ge=0.001, le=100, description="Its value at the end; it changes linearly.")
    compare_within: float = Field(
        0.5, ge=0.001, le=100, description="An action that scores this far below the best is tried e times less often."
    )

    @model_validator(mode="after")
    def _check_network(self) -> Self:
        if self.network != "mlp":
            raise SettingError(("network",), "algorithm playout plays its network in compiled code, so it needs mlp")
        return self

    def learner(self, workshop: Workshop) -> "Learner":
        from .learner import PlayoutLearner

        return PlayoutLearner(self, workshop)
