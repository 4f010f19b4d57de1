import os
import subprocess
import sys

import pytest

FIRST_USE = """
from thirtyone.cli.precompile import compiling_ahead
from thirtyone.envs import Match, load_encoding
import thirtyone.common.machine

thirtyone.common.machine.available_cores = lambda: 2
odds = load_encoding("odds")
with compiling_ahead("advise"):
    odds.encode(Match(seed=0).view())
print(sum(odds.write.stats.cache_hits.values()), sum(odds.write.stats.cache_misses.values()))
"""


@pytest.mark.slow
def test_on_an_empty_cache_the_second_process_compiles_the_encoding(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", FIRST_USE], env=environment, text=True)
    loaded, compiled = map(int, printed.split())
    assert (loaded, compiled) == (1, 0)
