"""The cores and the memory that this process may use."""

import contextlib
from pathlib import Path

import psutil

from .errors import InputError


def available_cores() -> int:
    """Count the cores that this process may use, given its affinity and any container's quota."""
    import loky

    return int(loky.cpu_count())


def available_memory() -> int:
    """Return the free memory in bytes, within a container's limit if there is one."""
    free = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError):
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()) - psutil.Process().memory_info().rss)
    return free


def format_bytes(count: float) -> str:
    """Write a number of bytes in MB or GB."""
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"


def require_memory(needed: int, what: str, remedy: str) -> None:
    """Raise an `InputError` that names `what` and the `remedy`, unless `needed` bytes are free."""
    free = available_memory()
    if needed > free:
        raise InputError(f"{what} needs {format_bytes(needed)} of memory, but {format_bytes(free)} is free; {remedy}")
