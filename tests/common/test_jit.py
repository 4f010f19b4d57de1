import shutil
import subprocess
import sys

from helpers import ROOT

KERNEL = """
from ..common.jit import kernel
from ..first import constant

@kernel
def answer():
    return constant()
"""
CONSTANT = "from ..common.jit import inline\n\n@inline\ndef constant():\n    return 22\n"


def run(folder, **variables):
    command = [sys.executable, "-B", "-c", "from thirtyone.second import answer; print(answer())"]
    return subprocess.run(command, cwd=folder, env=variables, text=True, capture_output=True).stdout


def test_the_cache_notices_an_edit_in_another_folder_and_is_optional(tmp_path):
    package = shutil.copytree(ROOT / "common", tmp_path / "thirtyone" / "common").parent
    (package / "__init__.py").touch()
    for name, source in (("first", CONSTANT), ("second", KERNEL)):
        (package / name).mkdir()
        (package / name / "py.typed").touch()
        (package / name / "__init__.py").write_text(source)
    assert run(tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")) == "22\n"
    assert list((tmp_path / "cache").rglob("*.nbi"))
    edited = package / "first" / "__init__.py"
    edited.write_text(CONSTANT.replace("22", "23"))
    assert run(tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")) == "23\n"
    assert run(tmp_path, XDG_CACHE_HOME=str(edited), HOME=str(edited)) == "23\n"  # no folder can be made in a file
