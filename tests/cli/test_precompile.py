import psutil

from thirtyone.cli import precompile
from thirtyone.common.jit import is_cached
from thirtyone.envs import load_encoding


def test_it_compiles_the_encoding():
    precompile._compile("compact")
    assert is_cached(type(load_encoding("compact")).write)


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
