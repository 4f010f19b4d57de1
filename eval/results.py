"""What an evaluation finds."""

import contextlib
import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from ..common.stopping import signal_number, signals_as_interrupts
from ..envs.game import tally
from .statistics import WHOLE, DealSums, Interval


@dataclass(frozen=True)
class Comparison:
    """A second agent on the same deals. `difference` is the first agent's win rate less this one's."""

    agent: str
    win_rate: float
    difference: float
    ci95: Interval


@dataclass(frozen=True)
class Result:
    """One agent against copies of one opponent. Rates other than `win_rate` are per round played."""

    agent: str
    opponent: str
    players: int
    rules: str
    matches: int
    win_rate: float
    ci95: Interval
    effective_matches: int  # on unrelated deals, for the same precision
    mean_place: float
    lives_lost_per_round: float
    knock_rate: float
    knock_score: float | None
    knock_loss_rate: float | None  # per knock
    thirty_one_rate: float
    stalled_rate: float
    turns_per_round: float
    steps: int | None = None  # of training, for a point on a run's curve
    versus: Comparison | None = None
    caveat: str | None = None  # a network here was not trained for this game
    plain_win_rate: float | None = None  # where luck has been taken out of `win_rate`

    def to_dict(self) -> dict[str, Any]:
        optional = ("steps", "versus", "caveat", "plain_win_rate")
        return {
            key: value for key, value in dataclasses.asdict(self).items() if value is not None or key not in optional
        }


@dataclass
class Evaluation:
    """The results in the order asked for. With `interrupted`, they cover what had finished."""

    results: list[Result] = field(default_factory=list)
    seed: int = 0
    interrupted: bool = False
    stopped_by: int | None = field(default=None, kw_only=True)  # the signal, if it was one

    def _repr_html_(self) -> str:
        from .reporting.grids import summarise
        from .reporting.page import grids_html

        return grids_html(summarise(self))

    def to_dict(self) -> dict[str, Any]:
        return {"results": [result.to_dict() for result in self.results]}


class _Interruptible(Protocol):
    interrupted: bool
    stopped_by: int | None


Outcome = TypeVar("Outcome", bound=_Interruptible)


class KeepingFinished(contextlib.ExitStack, Generic[Outcome]):
    """Leaves `summarise()` in `outcome`, even after a signal. An error gets it as `partial`."""

    outcome: Outcome

    def __init__(self, summarise: Callable[[], Outcome]) -> None:
        super().__init__()
        self._summarise = summarise
        self.enter_context(signals_as_interrupts())

    def __exit__(self, kind: Any, error: BaseException | None, trace: Any) -> bool:
        super().__exit__(None, None, None)
        self.outcome = self._summarise()
        self.outcome.interrupted = error is not None
        if isinstance(error, KeyboardInterrupt):
            self.outcome.stopped_by = signal_number(error)
        elif error:
            error.partial = self.outcome  # type: ignore[attr-defined]
        return isinstance(error, KeyboardInterrupt)


def wins_column(tallies: np.ndarray) -> tuple[int, int]:
    """The counter that holds the wins, and what it counts for one."""
    return (-1, WHOLE) if tallies.shape[-1] > tally.COUNTERS else (tally.WINS, 1)


class Totals:
    """Adds up batches of tallies for the first agent of one line-up, and of a second to compare it with."""

    def __init__(self, players: int) -> None:
        self.wins, self.lead = DealSums(players), DealSums(players)  # without luck, if the tallies are
        self.counts = np.zeros(tally.COUNTERS, np.int64)

    def add(self, own: np.ndarray, other: np.ndarray | None = None) -> None:
        by_deal = own[:, :, 0].sum(axis=1)
        self.counts += by_deal.sum(axis=0)[: tally.COUNTERS]
        column, self.wins.unit = wins_column(own)
        self.wins.add(by_deal[:, column])
        if other is not None:
            self.lead.unit = self.wins.unit
            self.lead.add(by_deal[:, column] - other[:, :, 0, column].sum(axis=1))

    def margin(self) -> float:
        """Half the width of the interval that matters: the difference's, where there is one."""
        low, high = self.lead.difference_interval() if self.lead.deals else self.wins.rate_interval()
        return (high - low) / 2

    def result(self, agent: str, opponent: str, rules: str, versus: str | None) -> Result:
        counts, wins, lead = self.counts.tolist(), self.wins, self.lead
        rounds, knocks = counts[tally.ROUNDS], counts[tally.KNOCKS]
        comparison = None
        if versus is not None:
            rate = (wins.total - lead.total) / wins.unit / wins.matches
            comparison = Comparison(versus, rate, lead.rate, lead.difference_interval())
        return Result(
            agent=agent,
            opponent=opponent,
            players=wins.per_deal,
            rules=rules,
            matches=wins.matches,
            win_rate=wins.rate,
            ci95=wins.rate_interval(),
            effective_matches=round(wins.effective_matches),
            mean_place=counts[tally.DOUBLED_PLACE] / 2 / wins.matches,
            lives_lost_per_round=counts[tally.LIVES_LOST] / rounds,
            knock_rate=knocks / rounds,
            knock_score=counts[tally.DOUBLED_KNOCK_SCORE] / 2 / knocks if knocks else None,
            knock_loss_rate=counts[tally.KNOCKS_LOST] / knocks if knocks else None,
            thirty_one_rate=counts[tally.THIRTY_ONES] / rounds,
            stalled_rate=counts[tally.STALLED_ROUNDS] / rounds,
            turns_per_round=counts[tally.TURNS] / rounds,
            versus=comparison,
            plain_win_rate=counts[tally.WINS] / wins.matches if wins.unit > 1 else None,
        )
