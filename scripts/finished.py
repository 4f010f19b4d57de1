"""Keeps the results of stopped work out of the published figures."""

from typing import Protocol, TypeVar


class _Stoppable(Protocol):
    @property
    def stopped_by(self) -> int | None: ...


Outcome = TypeVar("Outcome", bound=_Stoppable)


def finished(outcome: Outcome) -> Outcome:
    """Return `outcome`, or end the script if a signal stopped its work: the library then returns a partial result."""
    if outcome.stopped_by:
        raise KeyboardInterrupt
    return outcome
