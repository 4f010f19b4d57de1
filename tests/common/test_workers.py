import sys
import types

import pytest

from thirtyone.common.errors import WorkerError
from thirtyone.common.workers import processes


def test_a_job_that_a_worker_cannot_import_is_not_called_a_crash(monkeypatch):
    monkeypatch.setitem(sys.modules, "only_here", module := types.ModuleType("only_here"))
    module.Thing = type("Thing", (), {"__module__": "only_here"})
    with pytest.raises(WorkerError, match=r"could not load.*No module named 'only_here'"), processes(1) as pool:
        pool.submit(module.Thing).result()
