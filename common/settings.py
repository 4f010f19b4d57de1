"""The base of the rule and config schemas: lenient about spelling, strict about meaning."""

import contextlib
import types
import typing
from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypeVar

import pydantic

from .errors import InputError, brief, suggest
from .values import choose, plain
from .yaml_file import Document, KeyPath, normal_key


class SettingError(InputError):
    """A bad setting, with the path to it so that the line can be named."""

    def __init__(self, path: KeyPath, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return str(Document(None).error(self.path, self.reason))


def normal_keys(data: Any) -> dict[str, Any]:
    """Return a mapping with its keys in lower case and with underscores. Raises `SettingError` on a duplicate."""
    if not isinstance(data, Mapping):
        found = "nothing" if data is None else brief(data)
        raise SettingError((), f"expected lines of 'key: value', but found {found}")
    result: dict[str, Any] = {}
    for key, value in data.items():
        if normal_key(str(key)) in result:
            raise SettingError((str(key),), "duplicate key")
        result[normal_key(str(key))] = value
    return result


@contextlib.contextmanager
def at_key(*path: str | int) -> Iterator[None]:
    """Within the context, raise any bad input as a `SettingError` about the setting at `path`."""
    try:
        yield
    except SettingError as error:
        raise SettingError((*path, *error.path), error.reason) from None
    except InputError as error:
        raise SettingError(path, str(error)) from None


@contextlib.contextmanager
def in_document(document: Document) -> Iterator[None]:
    """Within the context, add the file and the line to any `SettingError`."""
    try:
        yield
    except SettingError as error:
        raise document.error(error.path, error.reason) from None


def literal_values(annotation: Any) -> tuple[Any, ...]:
    """Return the choices of a `Literal` annotation, or none for any other."""
    return typing.get_args(annotation) if typing.get_origin(annotation) is Literal else ()


def _kinds(annotation: Any) -> set[Any]:
    union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return set(typing.get_args(annotation) if union else [annotation])


class Settings(pydantic.BaseModel):
    """A frozen pydantic model that accepts keys and choices in any case, and refuses unknown keys."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def unknown_key(cls, key: str) -> str:
        """Return the message for `key`, which is not one of the model's."""
        return f"unknown key; {suggest(key, cls.model_fields)}"

    @pydantic.model_validator(mode="before")
    @classmethod
    def _normalise(cls, data: Any) -> dict[str, Any]:
        values = normal_keys(plain(data))
        for key, value in values.items():
            if key not in cls.model_fields:
                raise SettingError((key,), cls.unknown_key(key))
            annotation = cls.model_fields[key].annotation
            choices = literal_values(annotation)
            if choices and isinstance(choices[0], str):
                with at_key(key):
                    values[key] = choose("value", normal_key(value) if isinstance(value, str) else value, choices)
            elif str(value).lower() in ("none", "null") and types.NoneType in _kinds(annotation):
                values[key] = None
            elif str(value).lower() in ("true", "false", "yes", "no") and {int, float} & _kinds(annotation):
                raise SettingError((key,), f"expected a number, not {str(value).lower()}")
        return values


Model = TypeVar("Model", bound=Settings)


def validate(model: type[Model], data: Any) -> Model:
    """Build `model` from data, or raise a `SettingError` about the first thing that is wrong."""
    try:
        return model.model_validate(data)
    except pydantic.ValidationError as failure:
        # A misspelt key is also reported as a missing one. That message helps less, so it comes last.
        problem = min(failure.errors(), key=lambda problem: problem["type"] == "missing")
    path = problem["loc"]
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        with at_key(*path):
            raise cause
    if problem["type"] == "missing":
        raise SettingError(path, "this key is required")
    expected = problem["msg"].replace("Input should", "must").split(", unable")[0]
    raise SettingError(path, f"{expected}, not {brief(problem['input'])}")
