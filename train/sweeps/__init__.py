"""Sweeps over settings and seeds, on Ray Tune."""

# Ray's saved state of a sweep from release 1 names these two here.
from .tuning import _run_trial, _tell_listeners  # noqa: F401
