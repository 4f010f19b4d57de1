"""The games that a network was trained for. Outside them it may collapse."""

import json
from dataclasses import dataclass
from typing import Any

from ...envs.game.rules import Rules

_LONG_ROUND = 20  # laps; a limit beyond it is hardly ever met
_LONG_MATCH = 50  # points; most of a longer match looks alike


def _as_met(key: str, value: Any) -> Any:
    """The value, with those that a player cannot tell apart made one."""
    if key == "max_laps" and value is not None and value >= _LONG_ROUND:
        return None
    return min(value, _LONG_MATCH) if key == "target_points" and value else value


@dataclass(frozen=True)
class Upbringing:
    players: list[int]
    rules: list[dict[str, Any]]  # none: any

    def lacks(self, players: int, rules: Rules) -> str:
        """What is new in this game. A table is not, if it is what a larger one shrinks to; fewer lives likewise."""
        new = [f"{players} players"] if self.players and players > max(self.players) else []
        for key, value in rules.model_dump().items() if self.rules else ():
            met = [_as_met(key, each.get(key, Rules.model_fields[key].default)) for each in self.rules]
            if value > max(met) if key == "lives" else _as_met(key, value) not in met:
                new.append(f"{key}: {value if isinstance(value, str) else json.dumps(value)}")
        return ", ".join(new)
