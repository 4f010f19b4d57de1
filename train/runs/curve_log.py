"""A run's curves, for TensorBoard and as CSV. They stay whole however often a run is resumed."""

import csv
import io
import json
import struct
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter, masked_crc32c

from ...common.errors import warn
from ...common.yaml_file import to_yaml

Curves = dict[int, dict[str, float]]  # the values logged at each step

_FILE = "events.out.tfevents.thirtyone"
_HEAD, _TAIL = 12, 4  # a record is its length, a checksum, the event and a checksum


def _whole_records(file: Path) -> Iterator[tuple[Event, int]]:
    """Yield each event with the offset at which it ends, up to the first that a crash has torn."""
    data, start = file.read_bytes() if file.exists() else b"", 0
    while start + _HEAD <= len(data):
        end = start + _HEAD + struct.unpack_from("<Q", data, start)[0] + _TAIL
        content = data[start + _HEAD : end - _TAIL]
        checksums = struct.pack("<II", masked_crc32c(data[start : start + 8]), masked_crc32c(content))
        if checksums != data[start + 8 : start + _HEAD] + data[end - _TAIL : end]:
            return
        yield Event.FromString(content), end
        start = end


def _scalars(event: Event) -> dict[str, float]:
    return {value.tag: value.simple_value for value in event.summary.value if value.HasField("simple_value")}


def read_scalars(folder: Path) -> Curves:
    """Read the curves in a run's TensorBoard folder."""
    return {event.step: values for event, _ in _whole_records(folder / _FILE) if (values := _scalars(event))}


def seconds_by_step(curves: Curves) -> dict[int, float]:
    """Return the time spent training up to each step, without evaluations and saves."""
    seconds, total, previous = {}, 0.0, 0
    for step, values in curves.items():
        total += (step - previous) / values["time/fps"] if "time/fps" in values else 0
        seconds[step], previous = total, step
    return seconds


class CurveLog:
    """Appends to the run's one event file, synchronously, so that a full disk is noticed at once.

    A resumed run repeats the steps since its last save exactly, so those already logged are skipped.
    """

    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        folder.mkdir(exist_ok=True)
        self._path, records = folder / _FILE, list(_whole_records(folder / _FILE))
        self.curves = {event.step: values for event, _ in records if (values := _scalars(event))}
        self._unwritten: list[Event] = []
        with self._path.open("ab") as file:
            file.truncate(records[-1][1] if records else 0)
        if not records:
            self._append(file_version="brain.Event:2")
            plain = {
                key: value if isinstance(value, int | float | str) else json.dumps(value)
                for key, value in config.items()
            }
            self._append(summary=hparams_pb(plain))
            as_code = "    " + to_yaml(config).replace("\n", "\n    ")
            self._append(summary=text_pb("config", as_code))

    def _append(self, **fields: Any) -> None:
        self._unwritten.append(Event(wall_time=time.time(), **fields))
        try:
            with self._path.open("ab") as file:
                while self._unwritten:
                    RecordWriter(file).write(self._unwritten.pop(0).SerializeToString())
        except PermissionError as error:  # another program has locked it; the events wait for the next call
            warn(f"{self._path} is not up to date: {error.strerror}")

    def is_new(self, step: int) -> bool:
        """Say whether nothing has been logged at this step or later."""
        return step > next(reversed(self.curves), -1)

    def write(self, step: int, scalars: Mapping[str, float]) -> None:
        """Log values at a step."""
        summary = Summary(value=[Summary.Value(tag=tag, simple_value=float(value)) for tag, value in scalars.items()])
        self._append(step=step, summary=summary)
        self.curves[step] = _scalars(Event(summary=summary))

    def as_csv(self) -> str:
        """Return all the curves as the text of `progress.csv`."""
        tags, text = sorted({tag for values in self.curves.values() for tag in values}), io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["step", "seconds", *tags])
        for step, seconds in seconds_by_step(self.curves).items():
            values = self.curves[step]
            writer.writerow([step, f"{seconds:.3f}", *(f"{values[tag]:.7g}" if tag in values else "" for tag in tags)])
        return text.getvalue()
