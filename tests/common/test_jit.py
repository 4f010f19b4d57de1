import errno
import os
import shutil
import subprocess
import sys

import pytest
from helpers import COMMAND, ROOT

from thirtyone.common.compilation.jit import kernel

FILES = {
    "kernels": """
from .common.compilation.jit import kernel
from .parts import doubled

@kernel
def answer():
    return doubled()
""",
    "parts": """
from . import more_constants
from .common.compilation.jit import inline
from .constants import TABLE

@inline
def doubled():
    return 2 * TABLE[0] + more_constants.EXTRA
""",
    "constants": "import numpy as np\nTABLE = np.array([11])\n",
    "more_constants": "EXTRA = 0\n",
}
PROGRAM = "from thirtyone.kernels import answer; print(answer(), sum(answer.stats.cache_hits.values()))"


@pytest.fixture
def package(tmp_path):
    folder = shutil.copytree(ROOT / "common", tmp_path / "thirtyone" / "common").parent
    (folder / "__init__.py").touch()
    for name, source in FILES.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def run(package, **variables):
    """Return the kernel's answer, and whether it came from the cache."""
    variables = variables or {"NUMBA_CACHE_DIR": str(package.parent / "cache")}
    done = subprocess.run([sys.executable, "-B", "-c", PROGRAM], cwd=package.parent, env=variables, capture_output=True)
    assert done.returncode == 0, done.stderr
    answer, hits = map(int, done.stdout.split())
    return answer, hits > 0


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.slow
def test_a_kernel_is_compiled_again_exactly_when_something_in_it_changes(package):
    assert run(package) == (22, False)
    edit(package / "constants.py", "TABLE", "UNUSED = 5\nTABLE")
    assert run(package) == (22, True)
    edit(package / "constants.py", "11", "12")
    assert run(package) == (24, False)
    edit(package / "more_constants.py", "0", "1")
    assert run(package) == (25, False)
    edit(package / "parts.py", "2 *", "3 *")
    assert run(package) == (37, False)


def test_the_cache_is_optional(package):
    not_a_folder = str(package / "parts.py")
    assert run(package, XDG_CACHE_HOME=not_a_folder, HOME=not_a_folder) == (22, False)


def answer_in(package, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache")} | variables
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=package.parent, env=environment, text=True)
    return tuple(map(int, printed.split()))


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.slow
def test_a_truncated_cache_file_is_compiled_again_and_replaced(package, suffix):
    answer_in(package)
    (file,) = package.parent.glob(f"cache/**/*.{suffix}")
    file.write_bytes(file.read_bytes()[:40])
    assert [answer_in(package), answer_in(package)] == [(22, 0), (22, 1)]


def test_a_full_cache_folder_stops_nothing(monkeypatch, tmp_path):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("numba.core.caching.IndexDataCacheFile.save", full)
    assert kernel(lambda: 7)() == 7


@pytest.mark.slow
def test_a_users_numba_disable_jit_leaves_our_kernels_compiled(tmp_path):
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    words = "eval", "champion-2", "--against", "expert", "--matches", "20"
    assert "win rate" in subprocess.check_output([*COMMAND, *words], env=environment, text=True)
