"""What the learner and the callbacks record with `logger.record`."""

import math
import numbers
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter, Logger, TensorBoardOutputFormat


def _is_number(value: Any) -> bool:
    """Say whether a value is a number, which may be a tensor or an array with one entry."""
    return isinstance(value, numbers.Real) or (hasattr(value, "item") and math.prod(getattr(value, "shape", [0])) == 1)


class Records(KVWriter):
    """Collects a logger's records until the next point of the curves, since a callback's `dump` empties the logger.

    Numbers join the run's curves. Text, `HParam`, figures and histograms go to the TensorBoard folder `records` inside.

    Args:
        logger: The learner's.
        curves: The run's TensorBoard folder.
    """

    def __init__(self, logger: Logger, curves: Path) -> None:
        self._logger = logger
        self._folder = curves / "records"
        self._values: dict[str, Any] = {}
        self._excluded: dict[str, tuple[str, ...]] = {}
        self._others: TensorBoardOutputFormat | None = None
        logger.dir = str(curves)
        logger.output_formats.append(self)

    @property
    def were_dumped(self) -> bool:
        """Whether a callback has asked for a point."""
        return bool(self._values)

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        self._values |= key_values
        self._excluded |= key_excluded

    def take_scalars(self, steps: int) -> dict[str, float]:
        """Return the finite numbers that were recorded since the last call, and write the rest at these `steps`."""
        self._logger.dump(steps)
        values = self._values
        self._values = {}
        values.pop("train/n_updates", None)  # MaskablePPO's own count, which starts again on resuming

        others = {tag: value for tag, value in values.items() if not (value is None or _is_number(value))}
        if others:
            self._others = self._others or TensorBoardOutputFormat(str(self._folder))
            self._others.write(others, {tag: self._excluded.get(tag, ()) for tag in others}, steps)
        scalars = {
            tag: float(value.item() if hasattr(value, "item") else value)
            for tag, value in values.items()
            if _is_number(value)
        }
        return {tag: value for tag, value in scalars.items() if math.isfinite(value)}

    def close(self) -> None:
        if self._others:
            self._others.close()
