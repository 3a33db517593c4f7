"""A limit counts only for a run that had the machine to itself."""

import contextlib
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import (
    job_of,
    wait_for,
)

from checker.run.pool import LocalPool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="its cells use the posix module")


@pytest.mark.slow
def test_a_notebook_that_hangs_only_beside_another_loses_nothing(tmp_path):
    busy = tmp_path / "busy"
    hanging = f"import posix, time\nwhile posix.access({str(busy)!r}, 0):\n    time.sleep(0.05)\nx = 1"
    other = f"import posix, time\nposix.mkdir({str(busy)!r})\ntime.sleep(1.5)\nposix.rmdir({str(busy)!r})"
    with contextlib.closing(LocalPool([], None, is_shared=True)) as pool, ThreadPoolExecutor(1) as thread:
        thread.submit(pool.run, job_of(other))
        wait_for(busy.exists)
        observation = pool.run(job_of(hanging, asking=["x"], seconds=0.5))
    assert (observation.failures, observation.readings["x"].value) == ({}, 1)


@pytest.mark.slow
def test_an_endless_notebook_uses_up_its_limit_only_once(tmp_path, monkeypatch):
    monkeypatch.setattr("checker.run.pool.MIN_SHARED_STEP_SECONDS", 0.2)
    log = tmp_path / "log"  # `_io.open` reaches it, and `open` would not
    endless = f"import _io, os, time\nwhile True:\n    time.sleep(0.1)\n    print(os.getpid(), file=_io.open({str(log)!r}, 'a', 1))"
    with contextlib.closing(LocalPool([], None, is_shared=True)) as pool:
        pool.run(job_of("x = 1"))
        assert pool.run(job_of(endless, seconds=2)).failures[1].cause == "timeout"
    passes_shared, passes_alone = Counter(log.read_text().split()).values()
    assert passes_shared < passes_alone / 2
