import runpy

import pytest
from helpers import ROOT

EXAMPLES = {
    "random_play": ([], "leaves with +1.00"),
    "my_bot": ([], "against expert: 4"),
    "own_encoding": ([], "cards in view: 4"),
    "maskable_ppo": (["2048"], "against guide"),
    "torchrl_ppo": (["1"], "against random"),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [path.stem for path in sorted((ROOT / "examples").glob("*.py"))])
def test_example(name, capsys, monkeypatch):
    arguments, expected = EXAMPLES[name]
    monkeypatch.setattr("sys.argv", [name, *arguments])
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
    assert expected in capsys.readouterr().out
