from types import SimpleNamespace

import filelock
import psutil
import pytest

from thirtyone.cli import precompile
from thirtyone.common import jit
from thirtyone.common.kernel_cache import is_cached


@pytest.mark.parametrize(("command", "encoding"), [("train", "compact"), ("advise", "odds")])
def test_it_compiles_the_encoding(command, encoding):
    precompile._compile_in_helper(command)
    assert is_cached(f"{encoding}._write")


def test_other_kernels_are_compiled_while_one_is_locked(monkeypatch):
    lock = filelock.FileLock(jit.cache_folder() / f"{__name__}.waited_for.lock")
    compiled = SimpleNamespace(py_func=waited_for, compile=lambda signature: lock.is_locked)
    monkeypatch.setattr(
        jit, "work_while_waiting", [lock.release, precompile._compile_search, precompile._compile_playing]
    )
    lock.acquire()
    assert jit._one_process_at_a_time(compiled)(()) is False
    assert is_cached("worlds.deal_worlds") and not jit.work_while_waiting


def waited_for():
    """Stands for a kernel that another process is compiling."""


def test_a_second_process_runs_only_on_first_use_and_ends_with_the_command(monkeypatch):
    others = set(psutil.Process().children())

    def helpers():
        return set(psutil.Process().children()) - others

    monkeypatch.setattr(precompile, "available_cores", lambda: 2)
    for cached, command, count in ((True, "train", 0), (False, "solve", 0), (False, "advise", 1)):
        monkeypatch.setattr(precompile, "is_cached", lambda _, cached=cached: cached)
        with precompile.compiling_ahead(command):
            assert len(helpers()) == count
        assert not helpers()
