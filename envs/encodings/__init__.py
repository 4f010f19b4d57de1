"""The encodings, by name. A name keeps its meaning for good; a changed encoding gets a new one."""

from ...common.errors import InputError, brief
from ...common.plugins import build_class, split_class_spec
from ...common.values import choose
from .base import Encoding
from .cards import CardsEncoding
from .compact import CompactEncoding
from .global_state import state_layout
from .history import HistoryEncoding
from .layout import Field, Layout
from .odds import OddsEncoding
from .sequence import SequenceEncoding

__all__ = ["Encoding", "Field", "Layout", "load_encoding", "register_encoding", "state_layout"]

EncodingSpec = str | Encoding | type[Encoding]

_BUILT_IN = (CardsEncoding, CompactEncoding, HistoryEncoding, SequenceEncoding, OddsEncoding)
ENCODINGS: dict[str, Encoding] = {kind.name: kind() for kind in _BUILT_IN}


def is_built_in(encoding: Encoding) -> bool:
    """Say whether an encoding is one of ours, which may read the true table."""
    return type(encoding) in _BUILT_IN


def register_encoding(encoding: Encoding | type[Encoding]) -> Encoding:
    """Make an encoding available by its name to environments, configs and checkpoints.

    Args:
        encoding: A subclass of `Encoding`, or an instance of one.

    Returns:
        The instance that was registered.

    Raises:
        InputError: It is not an encoding with a name, or the name is reserved.
    """
    instance = encoding() if isinstance(encoding, type) else encoding
    if not isinstance(instance, Encoding) or not isinstance(getattr(instance, "name", None), str):
        raise InputError(f"an encoding must be a subclass of Encoding with a `name`, not {brief(encoding)}")
    present = ENCODINGS.get(instance.name.lower())
    if present and is_built_in(present) and type(present) is not type(instance):
        raise InputError(f"the name '{instance.name}' belongs to a built-in encoding; give yours another")
    ENCODINGS[instance.name.lower()] = instance
    return instance


def load_encoding(spec: EncodingSpec) -> Encoding:
    """Find or build an encoding.

    Args:
        spec: A registered name, a class, an instance or `FILE.py:Class`. All but a name are also registered.

    Returns:
        The encoding.

    Raises:
        InputError: The name is unknown, or the class cannot be loaded.
    """
    if not isinstance(spec, str):
        return register_encoding(spec)
    if split_class_spec(spec):
        return register_encoding(build_class(spec))
    return ENCODINGS[choose("encoding", spec, ENCODINGS)]
