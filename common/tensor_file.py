"""Safetensors files with one JSON header that names their kind and format version."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from .errors import InputError
from .formats import check_version

Tensors = dict[str, np.ndarray]

_KEY = "thirtyone"
_NUMPY_TYPES = {"BOOL", "F16", "F32", "F64", *(f"{sign}{bits}" for sign in "IU" for bits in (8, 16, 32, 64))}


def tensor_bytes(kind: str, version: int, header: dict[str, Any], tensors: Tensors) -> bytes:
    """Return the content of a file that holds these tensors and this header."""
    # The header is one metadata key, because safetensors writes several in an order that varies between runs.
    metadata = {_KEY: json.dumps({"kind": kind, "format_version": version, **header})}
    arrays = {name: np.require(array, requirements="C") for name, array in tensors.items()}
    return safetensors.numpy.save(arrays, metadata)


def _why_unreadable(path: Path, kind: str) -> str:
    with path.open("rb") as file:
        start = file.read(9)
    if start.startswith(b"PK\x03\x04"):
        return (
            "is a zip archive, as Stable-Baselines3 and torch save them. Those hold pickles, which can run code, "
            "so load the model yourself and wrap it in thirtyone.agents.FunctionAgent"
        )
    if len(start) < 9 or start[8:] == b"{":
        return f"is cut short or damaged ({path.stat().st_size:,} bytes); copy it again"
    return f"is not a safetensors file, so it cannot be a {kind}"


def read_tensor_file(path: Path, kind: str, version: int) -> tuple[dict[str, Any], Tensors]:
    """Return a file's header and tensors. Raises `InputError` unless it is of this kind and no newer than `version`."""
    try:
        with path.open("rb"), safetensors.safe_open(path, "np") as file:
            header = json.loads((file.metadata() or {})[_KEY])
            found_kind = header["kind"]
            found_version = header["format_version"]
            usable = found_kind == kind and found_version in range(version + 1)
            names = file.keys() if usable else []
            odd_types = {file.get_slice(name).get_dtype() for name in names} - _NUMPY_TYPES
            if odd_types:
                raise InputError(f"{path} holds tensors of type {odd_types.pop()}, which cannot be read; use float32")
            tensors = {name: file.get_tensor(name) for name in names}
    except safetensors.SafetensorError:
        raise InputError(f"{path} {_why_unreadable(path, kind)}") from None
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"{path} is a safetensors file, but it lacks the metadata of a thirtyone {kind}") from None
    if found_kind != kind:
        raise InputError(f"{path} is a {found_kind}, not a {kind}")
    check_version(path, found_version, version)
    return header, tensors


def kind_of_file(path: Path) -> str | None:
    """Return the kind that a file's header names, or None if it has no such header."""
    try:
        with safetensors.safe_open(path, "np") as file:
            return json.loads(file.metadata()[_KEY])["kind"]
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RecursionError):
        return None


def under(prefix: str, tensors: Tensors, separator: str = "/") -> Tensors:
    """Return the tensors whose names start with the prefix, with the prefix removed."""
    start = prefix + separator
    return {name.removeprefix(start): array for name, array in tensors.items() if name.startswith(start)}


def prefixed(prefix: str, tensors: Tensors, separator: str = "/") -> Tensors:
    """Return the tensors with the prefix added to their names."""
    return {prefix + separator + name: array for name, array in tensors.items()}
