"""Regenerates the docs' tables of rule options, encodings and config keys. With --check, only compares."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from pages import fill, table
from pydantic.fields import FieldInfo

from thirtyone.common.settings import literal_values
from thirtyone.common.yaml_file import inline_yaml
from thirtyone.envs import PRESETS, SMALL_PRESETS, Field, Rules, load_encoding, load_rules, state_layout
from thirtyone.train.config.algorithms import AllSeatsKeys, EpisodicConfig
from thirtyone.train.config.schema import TrainConfig
from thirtyone.train.registry import ALGORITHMS


def written(value: Any) -> str:
    return f"`{inline_yaml(value)}`"


def allowed(field: FieldInfo) -> str:
    choices = literal_values(field.annotation)
    if choices:
        return ", ".join(map(written, choices))
    signs = {"ge": "≥", "gt": ">", "le": "≤"}
    limits = [
        (sign, getattr(item, name)) for item in field.metadata for name, sign in signs.items() if hasattr(item, name)
    ]
    return ", ".join(f"{sign} {limit:,}" for sign, limit in limits if limit < 10**8)


def field_rows(fields: Iterable[Field], prefix: str = "") -> Iterator[tuple[str, str, str]]:
    """Parts that several fields share are listed under the first."""
    listed = []
    for field in fields:
        yield f"`{prefix}{field.name}`", " × ".join(map(str, field.shape)), field.description
        if field.parts and len(field.parts.fields) > 1 and field.parts not in listed:
            listed.append(field.parts)
            yield from field_rows(field.parts.fields, f"{field.name}[].")


def layout_blocks() -> dict[str, str]:
    layouts = {name: load_encoding(name).layout for name in ("cards", "compact", "history", "sequence", "odds")} | {
        "state": state_layout
    }
    shared = layouts["cards"](2).fields + layouts["compact"](2).fields
    blocks = {
        name: table(
            ("field", "shape", "meaning"),
            field_rows(f for f in layout(2).fields if name in ("cards", "compact") or f not in shared),
        )
        for name, layout in layouts.items()
    }
    sizes = [(f"`{name}`", *(layout(players).size for players in (2, 4, 9))) for name, layout in layouts.items()]
    return blocks | {"sizes": table(("numbers in", "2 players", "4 players", "9 players"), sizes)}


def rule_blocks() -> dict[str, str]:
    texas, scat = load_rules("texas").model_dump(), load_rules("scat").model_dump()
    options = [
        (f"`{name}`", allowed(field), written(texas[name]), written(scat[name]), field.description)
        for name, field in Rules.model_fields.items()
    ]
    presets = []
    for name in list(PRESETS)[2:]:
        base = "scat" if load_rules(name).knocker_penalty == 2 else "texas"
        changes = PRESETS[name].items() - PRESETS[base].items()
        presets.append(
            (f"`{name}`", f"`{base}` with " + ", ".join(f"`{key}`: {written(value)}" for key, value in changes))
        )
    small = [
        (f"`{name}`", *(load_rules(name).model_dump()[key] for key in ("suits", "ranks", "max_laps")))
        for name in SMALL_PRESETS
    ]
    return {
        "small-presets": table(("preset", "`suits`", "`ranks`", "`max_laps`"), small),
        "options": table(("option", "values", "`texas`", "`scat`", "meaning"), options),
        "presets-of-rules": table(("preset", "is"), presets),
    }


def config_blocks() -> dict[str, str]:
    blocks = {}
    schemas: dict[str, Any] = {
        "common": TrainConfig,
        "episodic": EpisodicConfig,
        "all-seats": AllSeatsKeys,
        **{name: algorithm.schema for name, algorithm in ALGORITHMS.items()},
    }
    for name, schema in schemas.items():
        defaults = schema.model_validate({}).model_dump(mode="json")
        rows = [
            (f"`{key}`", written(defaults[key]), allowed(field), field.description)
            for key, field in schema.model_fields.items()
            if key in schema.__annotations__ and (key != "algorithm" or schema is TrainConfig)
        ]
        blocks[f"keys-{name}"] = table(("key", "default", "values", "meaning"), rows)
    return blocks


if __name__ == "__main__":
    checking = "--check" in sys.argv
    stale = fill(layout_blocks() | rule_blocks() | config_blocks(), write=not checking)
    if checking and stale:
        sys.exit(f"Out of date: {', '.join(stale)}. Run python scripts/reference.py")
