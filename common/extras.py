"""Libraries that are optional."""

import importlib
from typing import Any

from .errors import InputError


class MissingExtraError(InputError, ImportError):
    """An optional library is not installed."""


def require(module: str, extra: str) -> Any:
    """Import and return an optional module, or raise a `MissingExtraError` that names the extra to install."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise MissingExtraError(
            f'this needs {module}, from the extra `{extra}`: in the checkout, pip install ".[{extra}]"'
        ) from None
