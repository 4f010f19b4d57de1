"""The versions of stored formats."""

from .errors import InputError, brief


def check_version(source: object, found: object, newest: int) -> int:
    """Return the format version `found` in `source`, or raise `InputError` if it is invalid or above `newest`."""
    if not isinstance(found, int) or found < 1:
        raise InputError(f"{source} is damaged: its format version is {brief(found)}")
    if found > newest:
        raise InputError(
            f"{source} has format version {found}, newer than the {newest} that this release reads; upgrade thirtyone"
        )
    return found
