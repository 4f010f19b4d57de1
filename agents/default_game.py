"""Which game is played when the caller does not say: that of the agents under test, or else two-player `texas`."""

from collections.abc import Iterable

from ..envs.game.rules import Rules, RulesSpec, load_rules
from ..envs.game.state import check_players
from .base import Agent


def sole_table_size(agents: Iterable[Agent]) -> int | None:
    """Return the table size that the agents were trained or solved for, if there is exactly one."""
    sizes = {size for agent in agents for size in agent.own_games()[0]}
    return sizes.pop() if len(sizes) == 1 else None


def players_for(agents: Iterable[Agent], players: int | None = None) -> int:
    """Return `players`, checked, if it is given. Otherwise return the agents' one table size, or else 2."""
    if players is not None:
        return check_players(players)
    return sole_table_size(agents) or 2


def rules_for(agents: Iterable[Agent], rules: RulesSpec | None = None) -> Rules:
    """Return `rules`, loaded, if they are given. Otherwise return the agents' one rule set, or else `texas`."""
    if rules is not None:
        return load_rules(rules)
    rule_sets = {each for agent in agents for each in agent.own_games()[1]}
    return rule_sets.pop() if len(rule_sets) == 1 else load_rules()
