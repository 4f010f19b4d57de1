"""One run in memory: it learns a rollout at a time, and all of it can be saved and restored."""

import functools
import math
import statistics
import time

import numpy as np

from ...agents.neural.checkpoint import Checkpoint, layers_from_tensors, layers_to_tensors
from ...agents.neural.network import Layer, NetworkAgent
from ...agents.specs import starting_point
from ...common.errors import InputError
from ...common.machine import require_memory
from ...common.tensor_file import prefixed, read_tensor_file, under, write_tensor_file
from ...envs.encodings import load_encoding
from ...envs.game.rng import root_seed
from ..algorithms.learner import DivergedError, between
from ..config.schema import TrainConfig
from ..experience.league import League
from .curves import Judges, tag_name, win_rates
from .folder import RunFolder

STATE_VERSION = 2
_MOST_LOG_POINTS = 1000


class Trainer:
    """Building one checks that the run fits the machine, and writes nothing."""

    def __init__(self, config: TrainConfig, folder: RunFolder) -> None:
        self.config, self.folder, self.encoding = config, folder, load_encoding(config.encoding)
        inputs = self.encoding.layout(config.players[0]).size
        require_memory(config.tables * (12 * inputs + 1000), f"playing {config.tables:,} tables", "lower tables")
        self.random = np.random.default_rng(int(root_seed(config.seed, "training")))
        load = functools.partial(folder.load_agent, specs=config.agent_specs)
        self.league = League(config.opponents, load, self._as_opponent, config.max_snapshots, self.random)
        self.learner = config.learner(self.league, self.random)
        self.env = self.learner.tables
        self.judges = Judges({spec: load(spec) for spec in config.eval_against}, config.games, config.eval_matches)
        self.win_rates: dict[str, float] = {}
        self.best_score, self.seconds = -1.0, 0.0
        self._timed_from = 0, 0.0

    @property
    def steps(self) -> int:
        return self.learner.num_timesteps

    @property
    def is_finished(self) -> bool:
        return self.steps >= self.config.total_steps

    def _as_opponent(self, layers: list[Layer]) -> NetworkAgent:
        return NetworkAgent(layers, self.encoding, "self", sample=not self.config.gives_values)

    def start(self) -> None:
        if self.config.start_from is not None:
            self.learner.start_from(starting_point(self.config.start_from).layers)
        self.saved_layers = self.learner.layers()
        self.league.set_current(self.saved_layers)
        self.league.add_snapshot()
        self.env.reset()

    def checkpoint(self) -> Checkpoint:
        config = self.config
        rules = [rules.model_dump() for rules in config.rules]
        details = self.steps, list(config.players), rules, config.to_dict()
        return Checkpoint(self.saved_layers, self.encoding, config.algorithm, *details)

    def _is_due(self, interval: int) -> bool:
        return self.steps // interval > (self.steps - self.config.steps_per_rollout) // interval

    def learn(self) -> None:
        """One rollout and its updates."""
        config, started = self.config, time.perf_counter()
        self.learner.iterate(self.steps / config.total_steps)
        layers = self.learner.layers()
        loss = self.learner.logger.name_to_value.get("train/loss", 0.0)
        if not math.isfinite(loss) or not all(np.isfinite(part).all() for layer in layers for part in layer):
            raise DivergedError("the loss is NaN or infinite")
        self.league.set_current(layers)
        self.league.fade()
        if self._is_due(config.snapshot_every):
            self.league.add_snapshot()
        self.saved_layers = self._averaged(layers) if config.average_steps else layers
        self.seconds += time.perf_counter() - started

    def _averaged(self, layers: list[Layer]) -> list[Layer]:
        # A shorter memory early on, so that the first weights do not linger.
        rate = min(self.config.steps_per_rollout / min(self.config.average_steps or 1, self.steps / 4), 1.0)
        return [
            (between(old[0], new[0], rate), between(old[1], new[1], rate))  # type: ignore[arg-type, misc]
            for old, new in zip(self.saved_layers, layers, strict=True)
        ]

    def report(self) -> dict[str, float]:
        """The values to log after this rollout, if any are due. An evaluation also writes checkpoints."""
        config = self.config
        evaluates = self.is_finished or self._is_due(config.eval_every or -(-config.total_steps // 20))
        if not evaluates and not self._is_due(-(-config.total_steps // _MOST_LOG_POINTS)):
            return {}
        (steps, seconds), self._timed_from = self._timed_from, (self.steps, self.seconds)
        scalars = {tag: value for tag, value in self.learner.logger.name_to_value.items() if math.isfinite(value)}
        scalars.pop("train/n_updates", None)
        scalars |= self.env.summary() | self._league_scalars()
        scalars["time/fps"] = (self.steps - steps) / (self.seconds - seconds)
        return scalars | (self._evaluate() if evaluates else {})

    def _league_scalars(self) -> dict[str, float]:
        league, scores = self.league, self.league.scores()
        named = zip(league.names, scores, strict=False)
        scalars = {f"league/{tag_name(name)}": score for name, score in named if self.config.opponents.get(name)}
        return scalars | ({"league/past": scores[len(league.names) :].min()} if league.snapshots else {})

    def _evaluate(self) -> dict[str, float]:
        checkpoint = self.checkpoint()
        scalars = self.judges.measure(checkpoint.agent("learner"))
        self.win_rates = win_rates(scalars)
        checkpoint.save(self.folder.snapshot(self.steps))
        if (score := statistics.fmean(self.win_rates.values())) > self.best_score:
            checkpoint.save(self.folder.best)
            self.best_score = score
        return scalars

    def save(self) -> None:
        header = {"steps": self.steps, "random": self.random.bit_generator.state}
        header |= {name: getattr(self, name) for name in ("seconds", "best_score", "win_rates")}
        tensors = layers_to_tensors(self.saved_layers)
        for name in ("learner", "env", "league"):
            tensors |= prefixed(name, getattr(self, name).state())
        write_tensor_file(self.folder.state, "resume state", STATE_VERSION, header, tensors)
        self.checkpoint().save(self.folder.latest)

    def restore(self) -> None:
        header, tensors = read_tensor_file(self.folder.state, "resume state", STATE_VERSION)
        try:
            self.learner.restore(under("learner", tensors))
            self.league.set_current(self.learner.layers())
            self.league.restore(under("league", tensors))
            self.env.restore(under("env", tensors))
        except (KeyError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{self.folder.state} does not fit {self.folder.config}; was that edited? ({error})"
            ) from None
        self.saved_layers = layers_from_tensors(tensors)
        self.learner.num_timesteps, self.random.bit_generator.state = header["steps"], header["random"]
        self.seconds, self.best_score, self.win_rates = (
            header["seconds"],
            header["best_score"],
            header["win_rates"],
        )
        self._timed_from = self.steps, self.seconds
