"""Starting kernels."""

import pytest
from helpers import (
    job_of,
)

from checker.errors import Fault
from checker.run import launcher
from checker.run.runner import run


@pytest.mark.parametrize("failures", [2, 3])
def test_a_failed_start_is_retried_and_then_a_fault(monkeypatch, failures):
    broken, real = iter(range(failures)), launcher.environment
    bad = {"PYTHONHASHSEED": "no number"}
    monkeypatch.setattr(launcher, "environment", lambda *a: real(*a) | ({} if next(broken, None) is None else bad))
    job = job_of("x = 1", asking=["x"])
    with launcher.Launcher() as kernels:
        if failures < 3:
            assert run(job, kernels).readings["x"].value == 1
        else:
            with pytest.raises(Fault, match="did not start"):
                run(job, kernels)
