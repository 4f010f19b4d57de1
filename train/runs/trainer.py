"""The leader of a run: it learns a rollout at a time, measures, and saves and restores all of it."""

import math
import statistics
import time

from ...agents.base import check_game
from ...agents.neural.checkpoint import Checkpoint
from ...common.errors import InputError
from ...common.files import write_atomically
from ...common.tensor_file import Tensors, prefixed, read_tensor_file, tensor_bytes, under
from ..algorithms.base import interpolate
from ..config.plans import checkpoint_of
from ..config.schema import TrainConfig
from ..config.warm_start import initial_critic, initial_weights
from ..process_group import ProcessGroup
from .evaluator import Evaluator, tag_names, win_rates
from .folder import STATE_VERSION, RunFolder
from .records import Records
from .worker import Worker
from .worker_loop import Command

_EVALUATIONS = 20  # in a run, unless `eval_every` is set
_MOST_LOG_POINTS = 1000


class Trainer:
    """The leader's `Worker`, with the evaluations and the saves of the whole run."""

    def __init__(self, config: TrainConfig, folder: RunFolder) -> None:
        self.config = config
        self.folder = folder
        self.group = ProcessGroup(0, config.workers)
        self.worker = Worker(config, folder, self.group)
        self.learner = self.worker.learner
        self.stream = self.worker.stream
        self.league = self.worker.league

        self._tags = tag_names([*self.league.names, *config.agent_specs])
        self.evaluator = Evaluator(
            opponents={self._tags[spec]: self.worker.load_agent(spec) for spec in config.eval_against},
            games=list(dict.fromkeys(config.games)),
            matches=config.eval_matches,
            is_exact=config.eval_exploitability,
        )
        for opponent in self.league.fixed:
            for players, rules in self.evaluator.games:
                check_game(opponent, players, rules)
        self.records = Records(self.learner.logger, folder.curves)

        self.win_rates: dict[str, float] = {}
        self.best_score = -1.0
        self.seconds = 0.0
        self._steps_at_last_report = 0
        self._seconds_at_last_report = 0.0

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
        self.group.broadcast(Command.START)
        start = self.config.start_from
        if start:
            self.worker.start(initial_weights(self.config), initial_critic(start, self.learner.critic()))
        else:
            self.worker.start()
        self.saved_weights = self.learner.weights()

    def checkpoint(self) -> Checkpoint:
        """Return the policy as it would be saved now: averaged, with `average_steps`."""
        return checkpoint_of(self.config, self.saved_weights, self.steps)

    def learn(self) -> None:
        """Have every worker play one rollout and learn from it."""
        started = time.perf_counter()
        self.group.broadcast(Command.LEARN)
        weights = self.worker.learn()
        self.saved_weights = self._averaged(weights) if self.config.average_steps else weights
        self.seconds += time.perf_counter() - started

    def _averaged(self, weights: Tensors) -> Tensors:
        # Early in the run the average covers fewer steps, so that the first weights do not linger.
        horizon = min(self.config.average_steps or 1, self.steps / 4)
        rate = min(self.config.steps_per_rollout / horizon, 1.0)
        averaged = dict(weights)
        for name, new in weights.items():
            if new.dtype.kind == "f":
                averaged[name] = interpolate(self.saved_weights[name], new, rate)
        return averaged

    def first_report(self) -> dict[str, float]:
        """Evaluate the untrained policy, for step 0 of the curves."""
        return self.evaluator.measure(self.checkpoint().agent("learner"))

    def report(self) -> dict[str, float]:
        """Return the values to log after this rollout, if any are due. An evaluation also writes checkpoints."""
        config = self.config
        eval_every = config.eval_every or math.ceil(config.total_steps / _EVALUATIONS)
        log_every = math.ceil(config.total_steps / _MOST_LOG_POINTS)
        evaluates = self.is_finished or config.is_due(eval_every, self.steps)
        if not (evaluates or self.records.were_dumped or config.is_due(log_every, self.steps)):
            return {}
        scalars = self.records.take_scalars(self.steps) | self.stream.episodes.summary() | self._league_scalars()
        scalars["time/fps"] = (self.steps - self._steps_at_last_report) / (self.seconds - self._seconds_at_last_report)
        self._steps_at_last_report = self.steps
        self._seconds_at_last_report = self.seconds
        if evaluates:
            scalars |= self._evaluate()
        return scalars

    def _league_scalars(self) -> dict[str, float]:
        league = self.league
        scores = league.scores()
        scalars = {}
        for index, name in enumerate(league.names):
            if self.config.opponents.get(name):
                scalars[f"league/{self._tags[name]}"] = scores[index]
        if league.snapshots:
            scalars["league/past"] = scores[len(league.names) :].min()
        return scalars

    def _evaluate(self) -> dict[str, float]:
        checkpoint = self.checkpoint()
        scalars = self.evaluator.measure(checkpoint.agent("learner"))
        self.win_rates = win_rates(scalars)
        write_atomically(self.folder.snapshot(self.steps), checkpoint.to_bytes())
        score = statistics.fmean(self.win_rates.values())
        if score > self.best_score:
            write_atomically(self.folder.best, checkpoint.to_bytes())
            self.best_score = score
        return scalars

    def save(self) -> None:
        """Write every worker's resume state, the latest checkpoint and any critic."""
        self.group.broadcast(Command.SAVE)
        (header, tensors), *followers = self.group.gather(self.worker.state())
        header |= {
            "seconds": self.seconds,
            "best_score": self.best_score,
            "win_rates": self.win_rates,
            "config": self.config.to_dict(),
            "followers": [their_header for their_header, _ in followers],
        }
        for rank, (_, their_tensors) in enumerate(followers, 1):
            tensors |= prefixed(f"worker{rank}", their_tensors)
        tensors |= prefixed("layers", self.saved_weights, ".")
        write_atomically(self.folder.state, tensor_bytes("resume state", STATE_VERSION, header, tensors))
        write_atomically(self.folder.latest, self.checkpoint().to_bytes())
        critic = self.learner.critic()
        if critic:
            write_atomically(self.folder.critic, critic.to_bytes())

    def restore(self) -> None:
        """Put every worker back as it was at the last save."""
        header, tensors = read_tensor_file(self.folder.state, "resume state", STATE_VERSION)
        try:
            self.worker.restore((header, tensors))
        except InputError:
            raise
        except (KeyError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{self.folder.state} does not fit this run. Was {self.folder.config} or the code edited? ({error})"
            ) from None
        self.group.broadcast(Command.RESTORE)
        others = enumerate(header.get("followers", []), 1)
        self.group.scatter([None, *((theirs, under(f"worker{rank}", tensors)) for rank, theirs in others)])
        self.saved_weights = under("layers", tensors, ".")
        self.seconds = header["seconds"]
        self.best_score = header["best_score"]
        self.win_rates = header["win_rates"]
        self._steps_at_last_report = self.steps
        self._seconds_at_last_report = self.seconds
