"""The keys of `algorithm: dqn`."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from ....common.settings import SettingError
from ...config.plans import Workshop
from ...config.schema import EpisodicConfig, Share, Steps

if TYPE_CHECKING:
    from ..learner import Learner


class DQNConfig(EpisodicConfig):
    gives_values: ClassVar[bool] = True

    algorithm: Literal["dqn"] = "dqn"
    buffer_size: Steps = Field(250_000, description="Steps that the replay buffer holds.")
    learning_starts: int = Field(50_000, ge=0, description="Steps of random legal play before learning begins.")
    replay_ratio: float = Field(2.0, gt=0, le=1000, description="Steps replayed for each step played.")
    n_step: int = Field(3, ge=1, le=1000, description="Rewards summed before bootstrapping; fewer as a rollout ends.")
    double: bool = Field(True, description="The online network picks the target's action.")
    duelling: bool = Field(True, description="Separate value and advantage heads. For `mlp` alone.")
    target_update_interval: Steps = Field(100_000, description="Steps between copies to the target network.")
    exploration_initial_eps: Share = Field(0.5, description="The chance of a random legal action at the start.")
    exploration_final_eps: Share = Field(0.03, description="That chance once it has fallen.")
    exploration_fraction: float = Field(0.2, gt=0, le=1, description="The share of the run over which it falls.")

    @model_validator(mode="before")
    @classmethod
    def _default_duelling(cls, keys: Any) -> Any:
        is_mlp = not isinstance(keys, dict) or str(keys.get("network", "mlp")).strip().lower() == "mlp"
        return keys if is_mlp else {"duelling": False} | keys

    @model_validator(mode="after")
    def _check_buffer(self) -> Self:
        if self.duelling and self.network != "mlp":
            raise SettingError(("duelling",), "applies only with network: mlp")
        if self.n_step > self.rollout_steps:
            raise SettingError(("n_step",), f"must be at most rollout_steps, which is {self.rollout_steps}")
        return self

    def learner(self, workshop: Workshop) -> "Learner":
        from .learner import DQNLearner

        return DQNLearner(self, workshop)
