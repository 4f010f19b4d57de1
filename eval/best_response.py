"""A local best response (Lisý and Bowling, arXiv 1612.07547): what a search wins against an agent whose policy it
knows.

The search plays as the agent would, except where rollouts show a better move. Such a move is a deviation. By the
performance difference lemma, the search wins a fair share plus the sum of its deviations' advantages along the match.
Each advantage is measured again in other worlds than those that chose it, so that the choice does not bias it. This
needs far fewer matches than counting wins.
"""

import dataclasses
import functools
import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..agents.base import Agent, check_game
from ..agents.search import BeliefTracker, MatchEquity, OpponentModel, evaluate_actions, race_actions, sample_worlds
from ..agents.search.worlds import reshuffled_worlds
from ..agents.seating import CALLER, one_against, play_seats, refuse_endless_rounds
from ..agents.specs import AgentSpec, load_agent, run_checkpoints
from ..common.errors import InputError, brief
from ..common.values import plain, whole_number
from ..common.workers import Workers
from ..envs.game.batch import Batch
from ..envs.game.rng import Purpose, match_seeds
from ..envs.game.rules import Rules, RulesSpec, load_rules
from ..envs.game.state import NOBODY, check_players
from ..envs.game.view import View
from .deviations import Deviation, Exploitability, SearchTotals
from .evaluation import Progress
from .matches import recorded_failures
from .results import PartialResults

MOST_SECONDS = 1_000_000


class _Budget(NamedTuple):
    hands: int
    first_worlds: int
    max_worlds: int
    fresh_worlds: int
    matches_to_fit: int


_FOR_BATCHED = _Budget(30_000, 64, 2048, 384, 6000)
_FOR_LARGE_TABLES = _Budget(3000, 64, 1024, 256, 4000)
_FOR_ONE_VIEW_AT_A_TIME = _Budget(500, 24, 192, 48, 300)


class SearchedMatch(NamedTuple):
    """One match of the search: its deviations, its number of decisions, and its seat's tallies."""

    deviations: list[Deviation]
    decisions: int
    tallies: np.ndarray


@dataclass
class LocalBestResponse:
    """Plays one seat by search against copies of an agent. Calling it plays one match."""

    agent: Agent
    players: int
    rules: Rules
    seed: int
    purpose: Purpose = "evaluation"

    def __post_init__(self) -> None:
        model = self.model
        self._budget = _FOR_BATCHED if self.players <= 3 else _FOR_LARGE_TABLES
        self._budget = self._budget if model.is_fast else _FOR_ONE_VIEW_AT_A_TIME
        self._equity = MatchEquity.fitted(self.agent, self.players, self.rules, self._budget.matches_to_fit, self.seed)

    @functools.cached_property
    def model(self) -> OpponentModel:
        """The agent as a model of itself. Each worker builds its own."""
        return OpponentModel(self.agent, self.players, self.rules)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "model"}  # its cache is large

    def _deviation(
        self, batch: Batch, view: View, default: int, beliefs: BeliefTracker, random: np.random.Generator
    ) -> Deviation | None:
        budget, logged = self._budget, self.agent.needs_views
        beliefs.update(view)
        believed = functools.partial(sample_worlds, view, beliefs, random=random, logged=logged)
        evaluate = functools.partial(evaluate_actions, policy=self.model.agent, equity=self._equity)
        move = race_actions(
            lambda actions, count: evaluate(believed(count), actions),
            view.legal_actions,
            default,
            budget.first_worlds,
            budget.max_worlds,
        )
        if move == default:
            return None

        def gain(worlds: Batch) -> float:
            return float(evaluate(worlds, [default, move]).advantages(default).means[1])

        expected = gain(believed(budget.fresh_worlds))
        with_true_hands = gain(reshuffled_worlds(batch, 0, budget.fresh_worlds // 3, random, logged))
        # The true hands are noisier, but unbiased however wrong the beliefs are.
        is_exact = beliefs.is_exact and len(beliefs.by_seat) == 1
        return Deviation(view, default, move, expected if is_exact else with_true_hands, expected, with_true_hands)

    def __call__(self, number: int) -> SearchedMatch:
        """Play the match of this number."""
        batch, seat = Batch(1, [(self.players, self.rules)], logged=True, tallied=True), number % self.players
        batch.start(batch.rows, seeds := match_seeds(self.seed, self.purpose, 1, number))
        seating, random = one_against(np.array([seat]), CALLER, np.zeros(1, np.int64)), np.random.default_rng(seeds)
        beliefs, deviations, decisions = BeliefTracker(self.model, random, self._budget.hands), [], 0
        with recorded_failures(
            batch, lambda _: ["search" if other == seat else self.agent.name for other in range(self.players)]
        ):
            while True:
                play_seats(batch, batch.rows, seating, [self.agent.act_batch])
                if batch.tables["winner"][0] != NOBODY or not batch.tables["lives"][0, seat]:
                    break
                move, decisions = int(self.agent.act_batch(batch, batch.rows)[0]), decisions + 1
                if deviation := self._deviation(batch, batch.view(0), move, beliefs, random):
                    deviations.append(deviation)
                batch.play(batch.rows, np.array([deviation.move if deviation else move]))
                refuse_endless_rounds(batch.tables)
            # Played out, so that every seat has its finishing place.
            play_seats(batch, batch.rows, np.zeros_like(seating), [self.agent.act_batch])
        return SearchedMatch(deviations, decisions, batch.tallies[0, seat])


def exploit_by_search(
    agent: AgentSpec,
    *,
    seconds: float = 60,
    players: int = 2,
    rules: RulesSpec = "texas",
    seed: int = 0,
    matches: int | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    purpose: Purpose = "evaluation",
) -> Exploitability:
    """Estimate what one seat can win by search against copies of an agent. A better exploiter may win more.

    Args:
        agent: Any agent without a memory.
        seconds: No match begins after this long. Those begun are finished, so that short ones are not favoured.
        players: The size of the table.
        rules: The rules of the game.
        seed: Fixes the deals.
        matches: Stop at this many, which makes the result repeatable.
        workers: The number of processes.
        progress: Called with the seconds used and the seconds allowed.
        purpose: `validation` gives other deals than `evaluation`, for choosing among models.

    Returns:
        The search's win rate, where its gain comes from, and the costliest positions.

    Raises:
        InputError: An argument is not valid, or the agent has a memory.
    """
    if not (isinstance(seconds := plain(seconds), int | float) and 0 < seconds <= MOST_SECONDS):
        raise InputError(f"seconds must be above 0 and at most {MOST_SECONDS:,}, not {brief(seconds)}")
    started, target, game = time.monotonic(), load_agent(agent), (check_players(players), load_rules(rules))
    most = None if matches is None else whole_number("matches", matches, 2)
    check_game(target, *game)
    pool, findings = Workers(workers, ahead=1), SearchTotals(target, *game, whole_number("seed", seed, 0))

    def jobs(searcher: LocalBestResponse) -> Iterator[tuple[None, LocalBestResponse, int]]:
        for number in itertools.islice(itertools.count(), most):
            if number >= 2 and time.monotonic() - started > seconds:
                return
            yield None, searcher, number

    with PartialResults(findings.outcome) as kept, pool:
        for _, match in pool.run(jobs(LocalBestResponse(target, *game, seed, purpose))):
            findings.add(*match)
            if progress:
                progress(int(time.monotonic() - started), max(int(seconds), 1))
    return kept.outcome


def search_curve(run: str, progress: Progress, **settings: Any) -> Exploitability:
    """Search each checkpoint of a run folder on the same deals. `settings` are those of `exploit_by_search`."""
    checkpoints, curve = run_checkpoints(run), Exploitability(seed=settings.get("seed", 0))
    with PartialResults(lambda: curve) as kept:
        for done, (agent, steps) in enumerate(checkpoints, 1):
            found = exploit_by_search(agent, **settings)
            curve.results += [dataclasses.replace(result, steps=steps) for result in found.results]
            if found.interrupted:
                return dataclasses.replace(curve, interrupted=True, stopped_by=found.stopped_by)
            progress(done, len(checkpoints))
    return kept.outcome
