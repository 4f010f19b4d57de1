"""How much a search wins against an agent whose policy it knows.

The searcher plays as the agent would, except where rollouts show a better move. Between equals that wins a fair
share, plus the sum along the match of what each departure is worth. Each is measured again in worlds other than
those that chose it, which is unbiased and needs far fewer matches than counting wins.
"""

import functools
import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..agents.base import Agent, check_game
from ..agents.search.beliefs import Beliefs
from ..agents.search.models import Model
from ..agents.search.rollouts import Rollouts
from ..agents.search.standings import Standings
from ..agents.search.worlds import believed_worlds, true_worlds
from ..agents.seating import CALLER, one_against, play_seats, refuse_endless_rounds
from ..agents.specs import AgentSpec, load_agent
from ..common.errors import InputError, brief
from ..common.values import plain, whole_number
from ..common.workers import Workers
from ..envs.game.batch import Batch
from ..envs.game.rng import Purpose, match_seeds
from ..envs.game.rules import Rules, RulesSpec, load_rules
from ..envs.game.state import NOBODY, check_players
from ..envs.game.view import View
from .evaluation import Progress
from .matches import recorded_failures
from .results import KeepingFinished
from .weaknesses import Departure, Exploitability, Findings

MOST_SECONDS = 1_000_000


class _Effort(NamedTuple):
    hands: int
    first_worlds: int
    most_worlds: int
    fresh_worlds: int
    matches_to_fit: int


_FOR_BATCHED = _Effort(30_000, 64, 2048, 384, 6000)
_FOR_LARGE_TABLES = _Effort(3000, 64, 1024, 256, 4000)
_FOR_ONE_VIEW_AT_A_TIME = _Effort(500, 24, 192, 48, 300)


class SearchedMatch(NamedTuple):
    departures: list[Departure]
    decisions: int
    tallies: np.ndarray  # the searcher's


@dataclass
class Searcher:
    agent: Agent
    players: int
    rules: Rules
    seed: int
    purpose: Purpose = "evaluation"

    def __post_init__(self) -> None:
        model = self.model
        self._effort = _FOR_BATCHED if self.players <= 3 else _FOR_LARGE_TABLES
        self._effort = self._effort if model.is_fast else _FOR_ONE_VIEW_AT_A_TIME
        self._standings = Standings.fitted(self.agent, self.players, self.rules, self._effort.matches_to_fit, self.seed)

    @functools.cached_property
    def model(self) -> Model:
        return Model(self.agent, self.players, self.rules)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "model"}  # its cache is large

    def _depart(
        self, batch: Batch, view: View, usual: int, beliefs: Beliefs, random: np.random.Generator
    ) -> Departure | None:
        effort, logged, rollouts = self._effort, self.agent.needs_views, Rollouts(self.model, self._standings)
        beliefs.update(view)
        believed = functools.partial(believed_worlds, view, beliefs, random=random, logged=logged)
        move = rollouts.best(believed, usual, view.legal_actions, effort.first_worlds, effort.most_worlds)
        if move == usual:
            return None

        def gain(worlds: Batch) -> float:
            return float(np.diff(rollouts.chances(worlds, [usual, move]).mean(1))[0])

        expected = gain(believed(effort.fresh_worlds))
        with_true_hands = gain(true_worlds(batch, 0, effort.fresh_worlds // 3, random, logged))
        # The true hands are noisier, but unbiased however wrong the beliefs are.
        is_exact = beliefs.is_exact and len(beliefs.of) == 1
        return Departure(view, usual, move, expected if is_exact else with_true_hands, expected, with_true_hands)

    def __call__(self, number: int) -> SearchedMatch:
        """Play the match of this number."""
        batch, seat = Batch(1, [(self.players, self.rules)], logged=True, tallied=True), number % self.players
        batch.start(batch.rows, seeds := match_seeds(self.seed, self.purpose, 1, number))
        seating, random = one_against(np.array([seat]), CALLER, np.zeros(1, np.int64)), np.random.default_rng(seeds)
        beliefs, departures, decisions = Beliefs(self.model, random, self._effort.hands), [], 0
        with recorded_failures(
            batch, lambda _: ["search" if other == seat else self.agent.name for other in range(self.players)]
        ):
            while True:
                play_seats(batch, batch.rows, seating, [self.agent.act_batch])
                if batch.tables["winner"][0] != NOBODY or not batch.tables["lives"][0, seat]:
                    break
                move, decisions = int(self.agent.act_batch(batch, batch.rows)[0]), decisions + 1
                if departure := self._depart(batch, batch.view(0), move, beliefs, random):
                    departures.append(departure)
                batch.play(batch.rows, np.array([departure.move if departure else move]))
                refuse_endless_rounds(batch.tables)
            play_seats(batch, batch.rows, np.zeros_like(seating), [self.agent.act_batch])  # for the places
        return SearchedMatch(departures, decisions, batch.tallies[0, seat])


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
    """A lower bound on what one seat can win against copies of `agent`, and where the gain comes from.

    Args:
        seconds: no match begins after this long. Those begun are finished, so that short ones are not favoured.
        matches: stop at this many, which makes the result repeatable.
        progress: given seconds.
    """
    if not (isinstance(seconds := plain(seconds), int | float) and 0 < seconds <= MOST_SECONDS):
        raise InputError(f"seconds must be above 0 and at most {MOST_SECONDS:,}, not {brief(seconds)}")
    started, target, game = time.monotonic(), load_agent(agent), (check_players(players), load_rules(rules))
    most = None if matches is None else whole_number("matches", matches, 2)
    check_game(target, *game)
    pool, findings = Workers(workers, ahead=1), Findings(target, *game, whole_number("seed", seed, 0))

    def jobs(searcher: Searcher) -> Iterator[tuple[None, Searcher, int]]:
        for number in itertools.islice(itertools.count(), most):
            if number >= 2 and time.monotonic() - started > seconds:
                return
            yield None, searcher, number

    with KeepingFinished(findings.outcome) as kept, pool:
        for _, match in pool.run(jobs(Searcher(target, *game, seed, purpose))):
            findings.add(*match)
            if progress:
                progress(int(time.monotonic() - started), max(int(seconds), 1))
    return kept.outcome
