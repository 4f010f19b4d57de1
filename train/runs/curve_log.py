"""A run's TensorBoard file, which stays one curve however often a run is resumed."""

import struct
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

_FILE = "events.out.tfevents.thirtyone"
_HEAD, _TAIL = 12, 4  # a record is its length, a checksum, the event and a checksum


def _whole_records(file: Path) -> Iterator[tuple[Event, int]]:
    """Each complete event, with the offset at which it ends."""
    data, start = file.read_bytes() if file.exists() else b"", 0
    while start + _HEAD <= len(data):
        end = start + _HEAD + struct.unpack_from("<Q", data, start)[0] + _TAIL
        if not start + _HEAD + _TAIL < end <= len(data):
            return
        yield Event.FromString(data[start + _HEAD : end - _TAIL]), end
        start = end


def read_scalars(folder: Path) -> dict[int, dict[str, float]]:
    """A run's logged values by step."""
    events = (event for event, _ in _whole_records(folder / _FILE) if event.summary.value)
    return {event.step: {value.tag: value.simple_value for value in event.summary.value} for event in events}


class CurveLog:
    """Appends to the run's one event file, synchronously, so that a full disk is noticed at once.

    A resumed run repeats the steps since its last save exactly, so those already logged are skipped.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._path, self._last_step, end = folder / _FILE, -1, 0
        for event, end in _whole_records(self._path):  # noqa: B007
            if event.summary.value:
                self._last_step = event.step
        with self._path.open("ab") as file:
            file.truncate(end)  # drops a record that a crash cut short
        if not end:
            self._append(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def _append(self, event: Event) -> None:
        with self._path.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())

    def write(self, step: int, scalars: Mapping[str, float]) -> None:
        if step > self._last_step and scalars:
            values = [Summary.Value(tag=tag, simple_value=float(value)) for tag, value in scalars.items()]
            self._append(Event(wall_time=time.time(), step=step, summary=Summary(value=values)))
            self._last_step = step
