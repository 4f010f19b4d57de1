import shutil
import subprocess
import sys

from helpers import ROOT

SCORE = "from thirtyone.envs import hand_score; print(hand_score('AS 2H joker'))"


def run(folder, **variables):
    return subprocess.run(
        [sys.executable, "-c", SCORE], cwd=folder, env=variables, text=True, capture_output=True
    ).stdout


def test_the_cache_notices_an_edit_in_another_file_and_is_optional(tmp_path):
    envs = shutil.copytree(ROOT / "envs", tmp_path / "thirtyone" / "envs", ignore=shutil.ignore_patterns("__pycache__"))
    (envs / "__pycache__").touch()  # a file, where even root cannot make a folder
    assert run(tmp_path, XDG_CACHE_HOME=str(tmp_path / "cache")) == "22\n"
    assert list((tmp_path / "cache").rglob("*.nbi"))
    cards = envs / "cards.py"
    cards.write_text(cards.read_text().replace("10, 10, 10, 10, 11]", "10, 10, 10, 10, 12]"))
    assert run(tmp_path, XDG_CACHE_HOME=str(tmp_path / "cache")) == "23\n"
    assert run(tmp_path, XDG_CACHE_HOME=str(cards), HOME=str(cards)) == "23\n"
