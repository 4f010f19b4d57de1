"""The bodies of the page's requests."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

Count = Annotated[int, Field(ge=0, le=10**9)]
Cards = Annotated[list[int], Field(max_length=54)]


class MatchRequest(BaseModel):
    """The agents and the rules of a new match. Without rules, the agents' own are played."""

    agents: list[str] = Field(min_length=1, max_length=9)
    rules: dict[str, Any] | None = None
    rides_the_bus: bool = False


class DeckRequest(BaseModel):
    """The rules whose deck is asked for."""

    rules: dict[str, Any] = {}


class Move(BaseModel):
    """A move. `at` is the number of moves that the page knows of."""

    at: Count
    action: Count


class BusGuess(BaseModel):
    """A guess in Ride the Bus."""

    at: Count
    guess: str


class Question(BaseModel):
    """A position to advise on. The fields are the arguments of `advise`."""

    hand: Cards
    top: int | None = None
    players: int = 2
    rules: dict[str, Any] = {}
    lives: list[int] = []
    points: list[float] = []
    turns: int | None = None
    knocked: int | None = None
    taken: dict[int, Cards] = {}
    discarded: dict[int, Cards] = {}
    took: int | None = None
    low: bool = False
    phase: str | None = None
