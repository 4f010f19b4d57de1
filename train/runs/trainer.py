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
from ..algorithms.base import interpolate
from ..config.schema import TrainConfig
from ..config.warm_start import initial_critic, initial_weights
from ..process_group import ProcessGroup
from .evaluator import Evaluator, tag_names, win_rates
from .folder import STATE_VERSION, RunFolder
from .worker import Worker
from .worker_loop import LEARN, RESTORE, SAVE, START

_MOST_LOG_POINTS = 1000


def _as_number(value: Any) -> float:
    """Return a recorded number, which may be a tensor or an array with one entry. Anything else gives NaN."""
    value = value.item() if hasattr(value, "item") and math.prod(getattr(value, "shape", [0])) == 1 else value
    return float(value) if isinstance(value, numbers.Real) else math.nan


class _DumpedValues(KVWriter):
    """Keeps what a callback dumps until the next point of the curves, since dumping empties the logger."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        self.values |= key_values

    def close(self) -> None:
        """There is nothing to release."""


class Trainer:
    """The leader's `Worker`, with the evaluations and the saves of the whole run."""

    def __init__(self, config: TrainConfig, folder: RunFolder) -> None:
        self.config, self.folder, self.group = config, folder, ProcessGroup(0, config.workers)
        self.worker = worker = Worker(config, folder, self.group)
        self.learner, self.stream, self.league = worker.learner, worker.stream, worker.league
        self._tags = tag_names([*self.league.names, *config.agent_specs])
        evaluator = {self._tags[spec]: worker.load_agent(spec) for spec in config.eval_against}
        self.evaluator = Evaluator(
            evaluator, list(dict.fromkeys(config.games)), config.eval_matches, config.eval_exploitability
        )
        for opponent in self.league.fixed:
            for game in self.evaluator.games:
                check_game(opponent, *game)
        self._dumped = _DumpedValues()
        self.learner.logger.output_formats.append(self._dumped)
        self.win_rates: dict[str, float] = {}
        self.best_score, self.seconds = -1.0, 0.0
        self._timed_from = 0, 0.0

    @property
    def steps(self) -> int:
        """The steps played so far, by all the workers."""
        return self.learner.num_timesteps

    @property
    def is_finished(self) -> bool:
        """Whether the run has reached `total_steps`."""
        return self.steps >= self.config.total_steps

    def start(self) -> None:
        """Begin a new run on every worker."""
        self.group.broadcast(START)
        if start := self.config.start_from:
            self.worker.start(initial_weights(self.config), initial_critic(start, self.learner.critic()))
        else:
            self.worker.start()
        self.saved_weights = self.learner.weights()

    def checkpoint(self) -> Checkpoint:
        """Return the policy as it would be saved now: averaged, with `average_steps`."""
        return self.config.checkpoint(self.saved_weights, self.steps)

    def learn(self) -> None:
        """Have every worker play one rollout and learn from it."""
        started = time.perf_counter()
        self.group.broadcast(LEARN)
        weights = self.worker.learn()
        self.saved_weights = self._averaged(weights) if self.config.average_steps else weights
        self.seconds += time.perf_counter() - started

    def _averaged(self, weights: Tensors) -> Tensors:
        # Early in the run the average covers fewer steps, so that the first weights do not linger.
        rate = min(self.config.steps_per_rollout / min(self.config.average_steps or 1, self.steps / 4), 1.0)
        return {
            name: interpolate(self.saved_weights[name], new, rate) if new.dtype.kind == "f" else new
            for name, new in weights.items()
        }

    def first_report(self) -> dict[str, float]:
        """Evaluate the untrained policy, for step 0 of the curves."""
        return self.evaluator.measure(self.checkpoint().agent("learner"))

    def report(self) -> dict[str, float]:
        """Return the values to log after this rollout, if any are due. An evaluation also writes checkpoints."""
        config, is_due = self.config, self.worker.is_due
        evaluates = self.is_finished or is_due(config.eval_every or -(-config.total_steps // 20))
        if not (evaluates or self._dumped.values or is_due(-(-config.total_steps // _MOST_LOG_POINTS))):
            return {}
        (steps, seconds), self._timed_from = self._timed_from, (self.steps, self.seconds)
        recorded, self._dumped.values = self._dumped.values | self.learner.logger.name_to_value, {}
        self.learner.logger.name_to_value.clear()
        scalars = {tag: number for tag, value in recorded.items() if math.isfinite(number := _as_number(value))}
        scalars.pop("train/n_updates", None)
        scalars |= self.stream.episodes.summary() | self._league_scalars()
        scalars["time/fps"] = (self.steps - steps) / (self.seconds - seconds)
        return scalars | (self._evaluate() if evaluates else {})

    def _league_scalars(self) -> dict[str, float]:
        league, scores = self.league, self.league.scores()
        named = zip(league.names, scores, strict=False)
        scalars = {f"league/{self._tags[name]}": score for name, score in named if self.config.opponents.get(name)}
        return scalars | ({"league/past": scores[len(league.names) :].min()} if league.snapshots else {})

    def _evaluate(self) -> dict[str, float]:
        checkpoint = self.checkpoint()
        scalars = self.evaluator.measure(checkpoint.agent("learner"))
        self.win_rates = win_rates(scalars)
        write_atomically(self.folder.snapshot(self.steps), checkpoint.to_bytes())
        if (score := statistics.fmean(self.win_rates.values())) > self.best_score:
            write_atomically(self.folder.best, checkpoint.to_bytes())
            self.best_score = score
        return scalars

    def save(self) -> None:
        """Write every worker's resume state, the latest checkpoint and any critic."""
        self.group.broadcast(SAVE)
        (header, tensors), *others = self.group.gather(self.worker.state())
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
        """Put every worker back as it was at the last save."""
        header, tensors = read_tensor_file(self.folder.state, "resume state", STATE_VERSION)
        try:
            self.worker.restore((header, tensors))
        except (KeyError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{self.folder.state} does not fit {self.folder.config}; was that edited? ({error})"
            ) from None
        self.group.broadcast(RESTORE)
        others = enumerate(header.get("followers", []), 1)
        self.group.scatter([None, *((theirs, under(f"worker{rank}", tensors)) for rank, theirs in others)])
        self.saved_weights = under("layers", tensors, ".")
        self.seconds, self.best_score, self.win_rates = (
            header[name] for name in ("seconds", "best_score", "win_rates")
        )
        self._timed_from = self.steps, self.seconds
