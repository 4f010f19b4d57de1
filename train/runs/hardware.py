"""Fits a config to the machine: device, threads, precision and memory."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import psutil
import torch

from ...common.errors import InputError
from ...eval.workers import available_cores
from ..config.schema import TrainConfig


def _device(name: str) -> str:
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    present = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": torch.backends.mps.is_available()}[device.type]
    if (device.index or 0) >= present:
        raise InputError(f"device: torch {torch.__version__} finds no {name} on this machine; use cpu or auto")
    return name


def _has_fast_bfloat16(device: str) -> bool:
    if device.startswith("cuda"):
        return torch.cuda.get_device_capability(device)[0] >= 8
    # Without these instructions torch emulates the type, which is slower than float32.
    return device == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()


def fit_to_machine(config: TrainConfig) -> TrainConfig:
    """The config with nothing left to `auto`, so that it says exactly how the run was made."""
    device, precision = _device(config.device), config.precision
    if precision == "auto":
        precision = "bfloat16" if _has_fast_bfloat16(device) else "float32"
    threads = config.threads or min(available_cores(), 4)
    return config.model_copy(update={"device": device, "precision": precision, "threads": threads})


@contextlib.contextmanager
def torch_threads(count: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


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
