"""Fits a config to the machine: device, threads and precision."""

import contextlib
from collections.abc import Iterator

import torch

from ...common.errors import InputError
from ...common.machine import available_cores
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
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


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
