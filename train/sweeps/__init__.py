"""Sweeps over settings and seeds, on Ray Tune."""

import sys

from . import plan
from .tuning import _run_trial, _tell_listeners  # noqa: F401

# Ray's saved state of a sweep from release 1 names the two functions here, and this module.
sys.modules["thirtyone.train.sweep_plan"] = plan
