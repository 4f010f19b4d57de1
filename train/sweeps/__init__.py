"""Sweeps over settings and seeds, on Ray Tune."""

import sys

from . import plan
from .tuning import _run_trial, _tell_listeners  # noqa: F401

# Ray's saved state of a release 1 sweep refers to the two functions above by this package, and to `plan` by its old
# name.
sys.modules["thirtyone.train.sweep_plan"] = plan
