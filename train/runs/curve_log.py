"""A run's curves, for TensorBoard and as CSV. They stay whole however often a run is resumed."""

import csv
import io
import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from tensorboard.backend.event_processing.event_accumulator import SCALARS, EventAccumulator
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from ...common.errors import warn
from ...common.yaml_file import to_yaml

Curves = dict[int, dict[str, float]]  # the values logged at each step

_FILE = "events.out.tfevents.thirtyone"
# The HParams tab shows the first values that it reads. So a resumed run writes its own to a file that sorts first.
_CURRENT_CONFIG = "events.out.tfevents.config"
_VERSION = "brain.Event:2"


def read_scalars(folder: Path) -> Curves:
    """Read the curves in a run's TensorBoard folder, in the order of their steps."""
    if not folder.is_dir():
        return {}
    events = EventAccumulator(str(folder), size_guidance={SCALARS: 0}).Reload()
    curves: Curves = {}
    for tag in events.Tags()[SCALARS]:
        for point in events.Scalars(tag):
            curves.setdefault(point.step, {})[tag] = point.value
    return dict(sorted(curves.items()))


def seconds_by_step(curves: Curves) -> dict[int, float]:
    """Return the time spent training up to each step, without evaluations and saves."""
    seconds = {}
    total = 0.0
    previous = 0
    for step, values in curves.items():
        if "time/fps" in values:
            total += (step - previous) / values["time/fps"]
        seconds[step] = total
        previous = step
    return seconds


def _restart(purge_step: int) -> Event:
    """Return the event that has TensorBoard forget all that was logged from this step on."""
    return Event(step=purge_step, session_log=SessionLog(status=SessionLog.START))


def _hyperparameters(config: dict[str, Any]) -> Summary:
    plain = {key: value if isinstance(value, int | float | str) else json.dumps(value) for key, value in config.items()}
    return hparams_pb(plain)


def _config_events(config: dict[str, Any], step: int) -> list[Event]:
    """Return the config for TensorBoard's HParams and Text tabs."""
    as_code = "    " + to_yaml(config).replace("\n", "\n    ")
    return [Event(step=step, summary=_hyperparameters(config)), Event(step=step, summary=text_pb("config", as_code))]


def _write_events(file: BinaryIO, events: list[Event]) -> None:
    for event in events:
        event.wall_time = time.time()
        RecordWriter(file).write(event.SerializeToString())


class CurveLog:
    """Writes a new event file each time that a run is started or resumed.

    It writes synchronously, where `SummaryWriter` has a thread, so that a full disk is noticed at once.

    Args:
        folder: The run's TensorBoard folder.
        config: The run's keys.
        steps: The steps of the save that the run goes on from. Anything that was logged after it is dropped.
    """

    def __init__(self, folder: Path, config: dict[str, Any], steps: int) -> None:
        folder.mkdir(exist_ok=True)
        purge_step = steps + 1 if steps else 0  # step 0 is logged after the first save
        self.curves = {step: values for step, values in read_scalars(folder).items() if step < purge_step}
        earlier_files = len(list(folder.glob(f"{_FILE}*")))
        self._path = folder / f"{_FILE}.{earlier_files:05d}"  # TensorBoard reads the files in the order of their names
        self._unwritten = [Event(file_version=_VERSION), _restart(purge_step), *_config_events(config, steps)]
        if earlier_files:
            with (folder / _CURRENT_CONFIG).open("wb") as file:
                _write_events(file, [Event(file_version=_VERSION), Event(summary=_hyperparameters(config))])

    def write(self, step: int, scalars: Mapping[str, float]) -> None:
        """Log values at a step."""
        summary = Summary(value=[Summary.Value(tag=tag, simple_value=float(value)) for tag, value in scalars.items()])
        self.curves[step] = {value.tag: value.simple_value for value in summary.value}
        self._unwritten.append(Event(step=step, summary=summary))
        try:
            self._flush()
        except PermissionError as error:  # another program has locked it; the events wait for the next call
            warn(f"{self._path} is not up to date: {error.strerror}")

    def _flush(self) -> None:
        with self._path.open("ab") as file:
            _write_events(file, self._unwritten)
        self._unwritten.clear()

    def as_csv(self) -> str:
        """Return all the curves as the text of `progress.csv`."""
        tags = sorted({tag for values in self.curves.values() for tag in values})
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["step", "seconds", *tags])
        for step, seconds in seconds_by_step(self.curves).items():
            values = self.curves[step]
            writer.writerow([step, f"{seconds:.3f}", *(f"{values[tag]:.7g}" if tag in values else "" for tag in tags)])
        return text.getvalue()
