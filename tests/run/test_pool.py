"""A limit counts only if the notebooks beside it cannot be the reason."""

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
    with contextlib.closing(LocalPool([], None, size=2)) as pool, ThreadPoolExecutor(1) as thread:
        thread.submit(pool.run, job_of(other))
        wait_for(busy.exists)
        observation = pool.run(job_of(hanging, asking=["x"], seconds=0.5))
    assert (observation.failures, observation.readings["x"].value) == ({}, 1)


@pytest.mark.slow
def test_an_endless_notebook_uses_up_its_limit_only_once(tmp_path, monkeypatch):
    monkeypatch.setattr("checker.run.supervisor.QUICK_STEP_SECONDS", 0.2)
    log = tmp_path / "log"  # `_io.open` reaches it, and `open` would not
    endless = f"import _io, os, time\nwhile True:\n    time.sleep(0.1)\n    print(os.getpid(), file=_io.open({str(log)!r}, 'a', 1))"
    with contextlib.closing(LocalPool([], None, size=2)) as pool:
        pool.run(job_of("x = 1"))
        assert pool.run(job_of(endless, seconds=2)).failures[1].cause == "timeout"
    passes_shared, passes_alone = Counter(log.read_text().split()).values()
    assert passes_shared < passes_alone / 2


def busy_loop(log):
    """A cell that computes for ever, and notes its process and the time ten times a second."""
    note = f"print(os.getpid(), time.monotonic(), file=_io.open({str(log)!r}, 'a', 1))"
    return f"import _io, os, time\nwhile True:\n    {note}\n    until = time.process_time() + 0.1\n    while time.process_time() < until: pass"


def last_runs_overlap(tmp_path, monkeypatch, before=""):
    """Runs two endless notebooks at once, and says whether they used up their limits at the same time."""
    monkeypatch.setattr("checker.run.supervisor.QUICK_STEP_SECONDS", 0.2)
    logs = [tmp_path / "one", tmp_path / "other"]
    jobs = [job_of(before + busy_loop(log), "x = 1", asking=["x"], seconds=2) for log in logs]
    with contextlib.closing(LocalPool([], None, size=2)) as pool, ThreadPoolExecutor(2) as threads:
        for observation in threads.map(pool.run, jobs):
            assert (observation.failures[1].cause, observation.readings["x"].value) == ("timeout", 1)
    spans = []
    for log in logs:
        notes = [line.split() for line in log.read_text().splitlines()]
        times = [float(time) for process, time in notes if process == notes[-1][0]]
        assert len(times) >= 12  # it had its 2 seconds of computing, however busy the machine was
        spans.append((times[0], times[-1]))
    return max(start for start, _ in spans) < min(end for _, end in spans)


@pytest.mark.slow
def test_endless_notebooks_use_up_their_limits_side_by_side(tmp_path, monkeypatch):
    assert last_runs_overlap(tmp_path, monkeypatch)


@pytest.mark.slow
def test_one_that_could_use_a_second_core_meets_its_limit_alone(tmp_path, monkeypatch):
    thread = "import threading, time\nthreading.Thread(target=time.sleep, args=(60,), daemon=True).start()\n"
    assert not last_runs_overlap(tmp_path, monkeypatch, before=thread)


def test_no_more_notebooks_run_at_once_than_the_pools_size():
    job = job_of(
        "import time\nstart = time.monotonic()\ntime.sleep(0.2)\nend = time.monotonic()", asking=["start", "end"]
    )
    with contextlib.closing(LocalPool([], None)) as pool, ThreadPoolExecutor(2) as threads:
        runs = list(threads.map(pool.run, [job, job]))
    first, second = sorted((run.readings["start"].value, run.readings["end"].value) for run in runs)
    assert first[1] < second[0]
