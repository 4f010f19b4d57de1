import re
import runpy

import pytest
from helpers import ROOT

# Arguments, the line that holds the outcome, and its bounds. Against `random`, an untrained network wins under 65%.
EXAMPLES = {
    "random_play": ([], r"leaves with \+(\S+)", 1, 1),
    "my_bot": ([], r"against expert: (\S+)%", 42, 50),
    "own_encoding": ([], r"cards in view: (\S+)", 4, 4),
    "maskable_ppo": (["6000"], r"against random: (\S+)%", 70, 100),
    "torchrl_ppo": (["8"], r"against random: (\S+)%", 80, 100),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [path.stem for path in sorted((ROOT / "examples").glob("*.py"))])
def test_example(name, capsys, monkeypatch, tmp_path):
    arguments, line, low, high = EXAMPLES[name]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [name, *arguments])
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
    assert low <= float(re.findall(line, capsys.readouterr().out)[-1]) <= high
