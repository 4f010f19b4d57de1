"""The games that a network was trained for. Outside them its play may collapse."""

import json
from dataclasses import dataclass
from typing import Any

from ...envs.game.random_rules import RANDOM_OPTIONS
from ...envs.game.rules import Rules

_LONG_ROUND = 20  # a lap limit of this or more is hardly ever reached
_LONG_MATCH = 50  # with a target of this many points or more, most of a match looks alike


def _canonical(key: str, value: Any) -> Any:
    """Map the values of an option that a player could hardly tell apart to one."""
    if key == "max_laps" and value is not None and value >= _LONG_ROUND:
        return None
    return min(value, _LONG_MATCH) if key == "target_points" and value else value


@dataclass(frozen=True)
class TrainingDistribution:
    """The table sizes and the rule sets of a network's training."""

    players: list[int]
    rules: list[dict[str, Any]]
    random_rules: bool = False  # whether it also met every value of `RANDOM_OPTIONS`

    def novelties(self, players: int, rules: Rules) -> str:
        """Say in words what is new in this game. Fewer players or lives are not, since matches shrink to those."""
        new = []
        if self.players and players > max(self.players):
            new.append(f"{players} players")
        for key, value in rules.model_dump().items():
            if self._is_new(key, value):
                new.append(f"{key}: {value if isinstance(value, str) else json.dumps(value)}")
        return ", ".join(new)

    def _is_new(self, key: str, value: Any) -> bool:
        if not self.rules or (self.random_rules and key in RANDOM_OPTIONS):
            return False
        seen = [_canonical(key, each.get(key, Rules.model_fields[key].default)) for each in self.rules]
        return value > max(seen) if key == "lives" else _canonical(key, value) not in seen
