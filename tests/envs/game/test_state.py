import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from thirtyone.envs import Match
from thirtyone.envs.game.state import TABLE, record_type


def named_bytes(kind):
    """How many of a type's bytes belong to a field, at any depth."""
    if kind.subdtype:
        return named_bytes(kind.base) * int(np.prod(kind.shape))
    return sum(named_bytes(kind[name]) for name in kind.names) if kind.names else kind.itemsize


def test_the_table_has_no_padding():
    assert named_bytes(TABLE) == TABLE.itemsize


@given(st.lists(st.tuples(st.sampled_from(["?", "i1", "u2", "i4", "f8", TABLE]), st.integers(1, 5)), min_size=1))
def test_no_choice_of_fields_leaves_padding_or_misaligns_one(kinds):
    record = record_type([(f"field{index}", kind, (count,)) for index, (kind, count) in enumerate(kinds)])
    assert named_bytes(record) == record.itemsize
    assert all(offset % kind.alignment == 0 for kind, offset in record.fields.values())


def test_a_copy_into_used_memory_gives_an_equal_view():
    match = Match(players=3, seed=0)
    view, used = match.view(), np.full(TABLE.itemsize, 0xFF, np.uint8).view(TABLE)
    for name in TABLE.names:
        used[name] = match.tables[name]
    match.tables = used
    assert match.view() == view == Match.sample(view, seed=1).view() and hash(match.view()) == hash(view)
