"""The keys of `algorithm: lookahead`."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from ...config.plans import Workshop
from ...config.schema import AllSeatsKeys, Share, TrainConfig

if TYPE_CHECKING:
    from ..learner import Learner


class LookaheadConfig(AllSeatsKeys, TrainConfig):
    algorithm: Literal["lookahead"] = "lookahead"
    temperature: float = Field(
        0.08, ge=0.001, le=100, description="A move that is worth so many lives less is played e times less often."
    )
    final_temperature: float = Field(0.02, ge=0.001, le=100, description="Its value at the end; it changes linearly.")
    compare_within: float = Field(
        0.1, ge=0.001, le=100, description="A move that seems so many lives worse counts e times less in the loss."
    )
    td_lambda: Share = Field(0.8, description="The λ of the critic's returns: lower trusts the critic more.")
    hindsight: Share = Field(0.0, description="How far what followed a move corrects the critic's opinion of it.")
    plays_replies: bool = Field(
        False, description="In self-play, the critic is asked only once the next player has begun their turn."
    )
    removes_luck: bool = Field(False, description="The worth of a draw is corrected for the card that it brought.")
    exploration: Share = Field(0.0, description="The share of moves played at random, so that rare lines are learned.")
    critic_head_start: int = Field(0, ge=0, description="Steps in which only the critic learns, as `start_from` needs.")

    def learner(self, workshop: Workshop) -> "Learner":
        from .learner import LookaheadLearner

        return LookaheadLearner(self, workshop)
