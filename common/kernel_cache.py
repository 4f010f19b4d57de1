"""Where compiled kernels are kept. This does not import Numba, so a command can look here at once."""

import functools
import hashlib
import os
from pathlib import Path

import platformdirs

_ROOT = Path(__file__).parent.parent


@functools.cache
def cache_folder() -> Path:
    """Return the folder for compiled code, named after a hash of every source file that a kernel may contain.

    Numba checks its own version, and only the file that defines a function. So it would miss an edit to a function or
    a constant that was compiled into it from another file.
    """
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for path in sorted(path for marker in _ROOT.glob("*/py.typed") for path in marker.parent.rglob("*.py")):
        digest.update(path.read_bytes())
    parent = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    return Path(parent, "thirtyone", digest.hexdigest()[:16])


def is_cached(kernel: str) -> bool:
    """Say whether the kernel with this dotted name has been compiled for any types, by any process."""
    return any(cache_folder().glob(f"*/{'.'.join(kernel.split('.')[-2:])}-*.nbi"))
