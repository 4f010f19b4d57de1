"""The leader of a run: it learns a rollout at a time, measures, and saves and restores all of it."""

import math
import numbers
import statistics
import time
from typing import Any

from stable_baselines3.common.logger import KVWriter

from ...agents.base import check_game
from ...agents.neural.checkpoint import Checkpoint
from ...common.errors import InputError
from ...common.files import write_atomically
from ...common.tensor_file import Tensors, prefixed, read_tensor_file, tensor_bytes, under
from ..algorithms.learner import between
from ..config.schema import TrainConfig
from ..config.starting import first_critic, first_weights
from ..team import Team
from . import followers
from .apprentice import Apprentice
from .curves import Judges, tag_names, win_rates
from .folder import STATE_VERSION, RunFolder

_MOST_LOG_POINTS = 1000


class _Notes(KVWriter):
    """Keeps what a callback dumps, which empties the logger, until the next point of the curves."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        self.values |= key_values

    def close(self) -> None:
        """There is nothing to release."""


class Trainer:
    def __init__(self, config: TrainConfig, folder: RunFolder) -> None:
        self.config, self.folder, self.team = config, folder, Team(0, config.workers)
        self.apprentice = apprentice = Apprentice(config, folder, self.team)
        self.learner, self.env, self.league = apprentice.learner, apprentice.env, apprentice.league
        self._tags = tag_names([*self.league.names, *config.agent_specs])
        judges = {self._tags[spec]: apprentice.load_agent(spec) for spec in config.eval_against}
        self.judges = Judges(judges, list(dict.fromkeys(config.games)), config.eval_matches)
        for opponent in self.league.fixed:
            for game in self.judges.games:
                check_game(opponent, *game)
        self._notes = _Notes()
        self.learner.logger.output_formats.append(self._notes)
        self.win_rates: dict[str, float] = {}
        self.best_score, self.seconds = -1.0, 0.0
        self._timed_from = 0, 0.0

    @property
    def steps(self) -> int:
        return self.learner.num_timesteps

    @property
    def is_finished(self) -> bool:
        return self.steps >= self.config.total_steps

    def start(self) -> None:
        self.team.tell(followers.START)
        if start := self.config.start_from:
            self.apprentice.start(first_weights(self.config), first_critic(start, self.learner.critic()))
        else:
            self.apprentice.start()
        self.saved_weights = self.learner.weights()

    def checkpoint(self) -> Checkpoint:
        return self.config.checkpoint(self.saved_weights, self.steps)

    def learn(self) -> None:
        started = time.perf_counter()
        self.team.tell(followers.LEARN)
        weights = self.apprentice.learn()
        self.saved_weights = self._averaged(weights) if self.config.average_steps else weights
        self.seconds += time.perf_counter() - started

    def _averaged(self, weights: Tensors) -> Tensors:
        # A shorter memory early on, so that the first weights do not linger.
        rate = min(self.config.steps_per_rollout / min(self.config.average_steps or 1, self.steps / 4), 1.0)
        return {
            name: between(self.saved_weights[name], new, rate) if new.dtype.kind == "f" else new
            for name, new in weights.items()
        }

    def first_report(self) -> dict[str, float]:
        return self.judges.measure(self.checkpoint().agent("learner"))

    def report(self) -> dict[str, float]:
        """The values to log after this rollout, if any are due. An evaluation also writes checkpoints."""
        config, is_due = self.config, self.apprentice.is_due
        evaluates = self.is_finished or is_due(config.eval_every or -(-config.total_steps // 20))
        if not evaluates and not is_due(-(-config.total_steps // _MOST_LOG_POINTS)):
            return {}
        (steps, seconds), self._timed_from = self._timed_from, (self.steps, self.seconds)
        recorded, self._notes.values = self._notes.values | self.learner.logger.name_to_value, {}
        self.learner.logger.name_to_value.clear()
        scalars = {
            tag: float(value)
            for tag, value in recorded.items()
            if isinstance(value, numbers.Real) and math.isfinite(value)
        }
        scalars.pop("train/n_updates", None)
        scalars |= self.env.summary() | self._league_scalars()
        scalars["time/fps"] = (self.steps - steps) / (self.seconds - seconds)
        return scalars | (self._evaluate() if evaluates else {})

    def _league_scalars(self) -> dict[str, float]:
        league, scores = self.league, self.league.scores()
        named = zip(league.names, scores, strict=False)
        scalars = {f"league/{self._tags[name]}": score for name, score in named if self.config.opponents.get(name)}
        return scalars | ({"league/past": scores[len(league.names) :].min()} if league.snapshots else {})

    def _evaluate(self) -> dict[str, float]:
        checkpoint = self.checkpoint()
        scalars = self.judges.measure(checkpoint.agent("learner"))
        self.win_rates = win_rates(scalars)
        write_atomically(self.folder.snapshot(self.steps), checkpoint.to_bytes())
        if (score := statistics.fmean(self.win_rates.values())) > self.best_score:
            write_atomically(self.folder.best, checkpoint.to_bytes())
            self.best_score = score
        return scalars

    def save(self) -> None:
        self.team.tell(followers.SAVE)
        (header, tensors), *others = self.team.gather(self.apprentice.state())
        header |= {name: getattr(self, name) for name in ("seconds", "best_score", "win_rates")}
        header |= {"config": self.config.to_dict(), "followers": [each for each, _ in others]}
        for rank, (_, theirs) in enumerate(others, 1):
            tensors |= prefixed(f"worker{rank}", theirs)
        tensors |= prefixed("layers", self.saved_weights, ".")
        write_atomically(self.folder.state, tensor_bytes("resume state", STATE_VERSION, header, tensors))
        write_atomically(self.folder.latest, self.checkpoint().to_bytes())
        if critic := self.learner.critic():
            write_atomically(self.folder.critic, critic.to_bytes())

    def restore(self) -> None:
        header, tensors = read_tensor_file(self.folder.state, "resume state", STATE_VERSION)
        try:
            self.apprentice.restore((header, tensors))
        except (KeyError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{self.folder.state} does not fit {self.folder.config}; was that edited? ({error})"
            ) from None
        self.team.tell(followers.RESTORE)
        others = enumerate(header.get("followers", []), 1)
        self.team.scatter([None, *((theirs, under(f"worker{rank}", tensors)) for rank, theirs in others)])
        self.saved_weights = under("layers", tensors, ".")
        self.seconds, self.best_score, self.win_rates = (
            header[name] for name in ("seconds", "best_score", "win_rates")
        )
        self._timed_from = self.steps, self.seconds
