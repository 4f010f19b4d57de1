"""The cores and the memory that this process may use."""

import contextlib
from pathlib import Path

import psutil

from .errors import InputError


def available_cores() -> int:
    """Within the process's affinity and a container's quota."""
    import loky

    return int(loky.cpu_count())


def available_memory() -> int:
    """Free bytes, within a container's limit if there is one."""
    free = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError):
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()) - psutil.Process().memory_info().rss)
    return free


def format_bytes(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"


def require_memory(needed: int, what: str, remedy: str) -> None:
    if needed > (free := available_memory()):
        raise InputError(f"{what} needs {format_bytes(needed)} of memory, but {format_bytes(free)} is free; {remedy}")
