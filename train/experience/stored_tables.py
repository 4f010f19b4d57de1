"""Tables in a resume state: an array for each field, so that a new field needs no migration."""

import numpy as np

from ...common.tensor_file import Tensors, prefixed, under

# Version 1 stored raw records, with these fields one after the other.
_VERSION_1 = (
    "seed:u8 stream:u8 piled:i8 picked:9i8 known:9i8 discarded:9i8 passed:9i8 rules:V24 round:i4 decisions:i4 "
    "event_count:i4 stock_cycles:i4 turns:9i4 points:9i4 out_in_round:9i4 recent:64u2 shuffled_in:54u2 players:i1 "
    "players_in:i1 phase:i1 seat:i1 dealer:i1 knocker:i1 swapper:i1 winner:i1 low:? taken:i1 stock_size:i1 "
    "pile_size:i1 lives:9i1 left:9i1 last_discard:9i1 hands:(9,4)i1 stock:54i1 pile:54i1 widow:3i1 ending:i1 void:? "
    "scores:9i1 lives_lost:9i1 spare:V2"
)


def stored_tables(tables: np.ndarray) -> Tensors:
    """Return the tables as an array for each field. The rules are left out, since the config gives them."""
    names = [name for name in tables.dtype.names or () if name not in ("rules", "spare")]
    return prefixed("tables", {name: tables[name] for name in names})


def upgraded_stream_state(tensors: Tensors) -> Tensors:
    """Return a stream's state in the newest format, whichever it was stored in."""
    tensors = dict(tensors)
    if "records" in tensors:
        version_1 = np.dtype([tuple(field.split(":")) for field in _VERSION_1.split()])
        tensors |= stored_tables(tensors["records"].ravel().view(version_1))
    # Formats 1 and 2 marked a new match by a payment of NaN, and a table of self-play by the seat -1.
    if "is_new" not in tensors:
        tensors["is_new"] = np.isnan(tensors.get("paid", 0))
    if "seats" in tensors:
        tensors["seats"] = np.maximum(tensors["seats"], 0)
    return tensors


def restore_tables(tables: np.ndarray, tensors: Tensors) -> None:
    """Fill blank tables. A field that was not stored keeps its default."""
    if "tables/seed" not in tensors:
        raise KeyError("tables")
    for name, array in under("tables", tensors).items():
        tables[name] = array
