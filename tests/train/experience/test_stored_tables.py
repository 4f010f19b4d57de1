import numpy as np

from thirtyone.envs import Match
from thirtyone.envs.game.state import TABLE
from thirtyone.train.experience.stored_tables import restore_tables, stored_tables


def test_a_new_field_needs_no_migration():
    old = Match(3, seed=0).tables
    new = np.zeros(1, [("novel", "i8"), *((name, TABLE[name]) for name in reversed(TABLE.names))])
    new["novel"] = 7
    restore_tables(new, stored_tables(old))
    assert new["novel"] == 7 and new["hands"].any()
    assert all(np.array_equal(new[name], old[name]) for name in TABLE.names if name != "rules")
