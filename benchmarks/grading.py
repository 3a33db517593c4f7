"""Measures one `check grade`, with nothing cached but the key."""

import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import peers
import psutil


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float  # of the grader, its servers and its kernels
    peak_mb: float  # of the grader alone
    disk_mb: float


def grade(course, submissions):
    out = Path(tempfile.mkdtemp(dir=course.parent))
    peers.timed([peers.CHECK, "grade", min(submissions.iterdir()), "--out", out / "key"], course)
    began, used_before, peak = time.perf_counter(), _used_by_children(), 0
    command = [peers.CHECK, "grade", submissions, "--out", out / "class"]
    with psutil.Popen(command, cwd=course, env=peers.ENVIRONMENT, stdout=subprocess.DEVNULL) as grader:
        while grader.poll() is None:
            peak = max(peak, grader.memory_info().rss)
            time.sleep(0.05)
    seconds, used = time.perf_counter() - began, _used_by_children() - used_before
    assert (out / "class" / "grades.csv").read_text().count(",graded,") == len(list(submissions.iterdir()))
    written = sum(path.stat().st_size for path in (out / "class").rglob("*"))
    shutil.rmtree(out)
    return Cost(seconds, used, peak / 2**20, written / 2**20)


def _used_by_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
