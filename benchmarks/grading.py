"""Measures one `check grade`."""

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


def grade(course, submissions, is_key_cached=True):
    """Grades into a new folder."""
    with tempfile.TemporaryDirectory(dir=course.parent) as out:
        if is_key_cached:
            subprocess.run(**_command(Path(out, "key"), course, min(submissions.iterdir())), check=True)
        else:
            shutil.rmtree(course.parent / "cache", ignore_errors=True)
        return grade_into(Path(out, "class"), course, submissions)


def grade_into(out, course, submissions):
    began, used_before, peak = time.perf_counter(), _used_by_children(), 0
    with psutil.Popen(**_command(out, course, submissions)) as grader:
        while grader.poll() is None:
            peak = max(peak, grader.memory_info().rss)
            time.sleep(0.05)
    seconds, used = time.perf_counter() - began, _used_by_children() - used_before
    assert (out / "grades.csv").read_text().count(",graded,") == len(list(submissions.iterdir()))
    written = sum(path.stat().st_size for path in out.rglob("*"))
    return Cost(seconds, used, peak / 2**20, written / 2**20)


def _command(out, course, submissions):
    environment = peers.ENVIRONMENT | {"CHECK_CACHE_DIR": str(course.parent / "cache")}
    command = [peers.CHECK, "grade", submissions, "--out", out]
    return {"args": command, "cwd": course, "env": environment, "stdout": subprocess.DEVNULL}


def _used_by_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
