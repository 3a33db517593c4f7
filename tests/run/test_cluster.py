"""`check grade --scheduler`, with a real scheduler and real workers on loopback."""

import signal
import sys

import pytest
from dask_cluster import Cluster
from helpers import (
    CHECK,
    CONFINEMENT,
    RIGHT,
    grade,
    grades,
    library,
    make_course,
    needs_posix,
    notebook,
    result_of,
    wait_for,
)

from checker.catalogue.course import open_course
from checker.grade.starters import given_openings


@pytest.mark.slow
def test_a_typed_in_answer_is_found_on_a_cluster(start, course, tmp_path):
    notebook(tmp_path / "class" / "typed.ipynb", *RIGHT, "total = 32 + 0 * len(numbers)")
    notebook(tmp_path / "class" / "honest.ipynb", *RIGHT, "total = min(32, total)")
    cluster, out = Cluster(start, tmp_path), tmp_path / "out"
    cluster.add_worker()
    grade(course, tmp_path / "class", out=out, options=["--scheduler", cluster.address])
    statuses = [result_of(out, student)["exercises"][0]["status"] for student in ("typed", "honest")]
    assert statuses == ["needs_review", "passed"]


@pytest.mark.slow
def test_a_worker_with_other_libraries_is_refused(start, course, tmp_path):
    for number in range(4):
        notebook(
            tmp_path / "class" / f"{number}.ipynb", f"import weigh  # {number}", *RIGHT, "total = weigh.add(numbers)"
        )
    cluster, here = Cluster(start, tmp_path), {"PYTHONPATH": library(tmp_path / "new", "2.0")}
    cluster.add_worker()
    cluster.add_worker(PYTHONPATH=library(tmp_path / "old", "1.0"))

    def graded():
        return grade(
            course, tmp_path / "class", out=tmp_path / "out", options=["--scheduler", cluster.address], env=here
        )

    done = graded()
    assert done.returncode == 2 and not list((tmp_path / "out").glob(".check/runs/*"))
    assert "weigh-lib is 1.0 there and 2.0 here" in done.stderr and "is not installed there" in done.stderr
    cluster.add_worker(**here)
    assert graded().returncode == 0
    assert set(grades(tmp_path / "out").values()) == {("graded", "2")}


@pytest.mark.slow
@needs_posix
def test_without_workers_it_says_that_it_waits_and_stops_when_asked(start, course, tmp_path):
    for number in range(30):
        notebook(tmp_path / "class" / f"{number}.ipynb", f"import time; time.sleep(0.5)  # {number}", *RIGHT)
    cluster, out, log = Cluster(start, tmp_path), tmp_path / "out", tmp_path / "said"
    worker = cluster.add_worker()
    with log.open("w") as stream:
        command = [*CHECK, "grade", tmp_path / "class", "--out", out, "--course", course, *CONFINEMENT]
        grader = start([*command, "--scheduler", cluster.address], stderr=stream)

    def done():
        return len(list(out.glob("results/*.json")))

    wait_for(done)
    worker.kill()
    wait_for(lambda: "Waiting for a worker" in log.read_text())
    before, worker = done(), cluster.add_worker()
    wait_for(lambda: done() > before)
    worker.kill()
    cluster.scheduler.kill()
    wait_for(lambda: "Waiting for the scheduler" in log.read_text())
    grader.send_signal(signal.SIGINT)
    assert grader.wait(20) == 130 and "Traceback" not in log.read_text(), log.read_text()
    assert grade(course, tmp_path / "class", out=out).returncode == 0
    assert set(grades(out).values()) == {("graded", "2")}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks kernels")
def test_a_worker_runs_the_given_cells_once_and_sends_large_values(start, tmp_path):
    given = "import os\nborn = os.getpid()"
    catalogue = "exercises: [{id: 1, notebook: lab.ipynb, answers: [xs, {name: is_shared, expect: true}]}]"
    own = ["xs = [n / 7 for n in range(9000)]", "is_shared = born == os.getppid()"]
    course = make_course(tmp_path / "course", catalogue, [given, *own])
    for number in range(3):
        cells = [*given_openings(open_course(course))["lab.ipynb"], *own, f"# {number}"]
        notebook(tmp_path / "class" / f"{number}.ipynb", *cells)
    cluster = Cluster(start, tmp_path)
    cluster.add_worker()
    grade(course, tmp_path / "class", out=tmp_path / "out", options=["--scheduler", cluster.address])
    assert set(grades(tmp_path / "out").values()) == {("graded", "1")}
