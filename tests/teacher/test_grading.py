"""`check grade`, from the submissions to the files."""

import json
import os
import signal
import subprocess
import sys
from xml.etree import ElementTree

import psutil
import pytest
from helpers import (
    CATALOGUE,
    CHECK,
    CONFINEMENT,
    LOAD,
    RIGHT,
    TOTAL,
    cli,
    document,
    grade,
    grades,
    is_gone,
    make_course,
    needs_posix,
    notebook,
    result_of,
    rows,
    snapshot,
    wait_for,
    write,
    zipped,
)
from in_process import grade_here
from nbformat.v4 import new_code_cell

from checker.catalogue.course import open_course
from checker.kernel.observation import Observation
from checker.student.checking import check_work

GOOD, HALF = document(*RIGHT), document(LOAD, TOTAL, "share = 0.3")


@pytest.mark.slow
def test_everyone_gets_a_row(course, tmp_path):
    work, out = tmp_path / "class", tmp_path / "class" / "out"
    for name, content in {
        "ann.ipynb": GOOD,
        "bob/week 1/Untitled.ipynb": HALF,
        "bob/lab.ipynb": document("total = ..."),
        "cy.ipynb": "",
        "dee/essay.docx": "x",
        "eve.ipynb": document(*RIGHT, "while True: pass"),
        "=1+1 李.zip": zipped(
            {"lab.ipynb": document("import mine\ntotal = mine.total"), "mine.py": f"{LOAD}\n{TOTAL}"}
        ),
        "notes.md": "x",
    }.items():
        write(work / name, content)
    done = grade(course, work, out=out)
    assert done.returncode == 0, done.stderr
    assert grades(out) == {
        "'=1+1 李": ("graded", "1"), "ann": ("graded", "2"), "bob": ("graded", "1"), "cy": ("unreadable", "0"),
        "dee": ("missing", "0"), "eve": ("graded", "2"),
    }  # fmt: skip
    assert list(rows(out / "grades.csv")[0]) == ["student", "status", "score", "max_score", "1"]
    assert "notes.md" in done.stdout and "cy.ipynb is empty" in done.stdout
    assert "Needs attention: 2 students" in done.stdout
    bob = result_of(out, "bob")
    assert (bob["notebooks"][0]["file"], bob["passed_over"]) == ("week 1/Untitled.ipynb", ["lab.ipynb"])
    alone = json.loads(cli("all", "--json", "--notebook", work / "bob", cwd=course).stdout)
    assert alone["exercises"] == bob["exercises"]
    cases = ElementTree.parse(out / "junit.xml").iter("testcase")
    assert [case.get("classname") for case in cases if not len(case)] == ["ann", "eve"]
    assert len(list((out / "feedback").iterdir())) == 6

    before = snapshot(out)
    grade_here(course, work, out=out, confined=not CONFINEMENT)
    assert snapshot(out) == before
    grade_here(course, work / "ann.ipynb", out=out, confined=not CONFINEMENT)
    assert [path.name for folder in ("results", "feedback") for path in (out / folder).iterdir()] == [
        "ann.json",
        "ann.html",
    ]


@pytest.mark.slow
def test_new_points_and_tolerances_run_nothing_and_new_code_does(course, tmp_path):
    log, out = tmp_path / "log", tmp_path / "out"
    counting = f"import _io; _io.open({str(log)!r}, 'a').write('x')"  # `open` would not reach it
    notebook(course / "reference" / "lab.ipynb", counting, *RIGHT)
    path = notebook(tmp_path / "ann.ipynb", counting, LOAD, TOTAL, "share = numbers[0] / (total + 1)")

    def outcome(**options):
        """The score, and the runs so far. The reference runs twice."""
        grade_here(course, path, out=out, **options)
        return grades(out)["ann"][1], len(log.read_text())

    assert outcome() == ("1", 3) and result_of(out, "ann")["notebooks"][0]["isolation"] == []
    write(course / "exercises.yaml", CATALOGUE.replace("points: 2", "points: 6\n    tolerance: 0.1"))
    assert outcome() == ("6", 3)
    assert outcome(rerun=True) == outcome() == ("6", 6)
    notebook(path, counting)
    assert outcome() == ("0", 7)


@pytest.mark.slow
def test_a_fault_is_a_blank_and_status_3(tmp_path):
    course = make_course(tmp_path / "course", CATALOGUE, ["1 / 0"])
    assert grade(course, write(tmp_path / "ann.ipynb", GOOD), out=tmp_path / "out").returncode == 3
    assert grades(tmp_path / "out") == {"ann": ("fault", "")}


@pytest.mark.slow
def test_hidden_answers_count_only_here_and_stay_hidden(tmp_path):
    text = """
        exercises:
          - {id: 1, notebook: a.ipynb, solution: "f = abs", answers: [f(-1), {name: f(-777), hidden: true}]}
          - {id: 2, notebook: a.ipynb, answers: [{name: x, expect: 1}]}
    """
    course, path = make_course(tmp_path / "course", text, None), notebook(tmp_path / "ann.ipynb", "f = lambda x: 1")
    at_home = cli("exercise", 1, "--json", "--notebook", path, cwd=course)
    assert at_home.returncode == 0 and "f(-777)" not in at_home.stdout
    grade_here(course, path, out=tmp_path / "out", exercise_ids=["1"])
    assert rows(tmp_path / "out" / "grades.csv")[0] | {"student": ""} == dict(
        zip(("student", "status", "score", "max_score", "1"), ("", "graded", "0.5", "1", "0.5"), strict=True)
    )
    assert "f(-777)" not in (tmp_path / "out" / "feedback" / "ann.html").read_text()


@pytest.mark.slow
def test_typed_in_outputs_are_held_and_computed_ones_never(tmp_path):
    text = """
        exercises:
          - {id: 1, notebook: lab.ipynb, answers: [{name: the total, cell: printed}]}
          - {id: 2, notebook: lab.ipynb, answers: [{name: the least, cell: shown}]}
    """

    def cells(*of_exercises):
        tagged = [(code, f"exercise-{n}") for n, codes in enumerate(of_exercises, 1) for code in codes]
        return [LOAD, *(new_code_cell(code, metadata={"tags": [tag]}) for code, tag in tagged)]

    course = make_course(tmp_path / "course", text, cells(["print('Total:', sum(numbers))"], ["min(numbers)"]))
    work = tmp_path / "class"
    notebook(work / "typed.ipynb", *cells(["total = sum(numbers)\nprint('Total: 32')"], ["numbers", "7"]))
    notebook(work / "honest.ipynb", *cells(["print(f'Total: {sum(numbers)}')"], ["sorted(numbers)[0]", "7"]))
    grade_here(course, work, out=tmp_path / "out")
    statuses = {s: [e["status"] for e in result_of(tmp_path / "out", s)["exercises"]] for s in ("typed", "honest")}
    assert statuses == {"typed": ["needs_review"] * 2, "honest": ["passed"] * 2}


@pytest.fixture(scope="module")
def slow_class(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slow")
    for number in range(10):
        cells = RIGHT if number % 2 else [LOAD, TOTAL]
        notebook(folder / f"s{number}.ipynb", f"import time; time.sleep(0.4)  # {number}", *cells)
    return folder


@pytest.fixture(scope="module")
def graded_at_once(slow_class, tmp_path_factory):
    """The files of an undisturbed run."""
    folder = tmp_path_factory.mktemp("undisturbed")
    grade_here(make_course(folder / "course"), slow_class, out=folder / "out", confined=not CONFINEMENT, jobs=6)
    return snapshot(folder / "out")


def begin_grading(course, work, out, *options):
    command = [*CHECK, "grade", work, "--out", out, "--course", course, *CONFINEMENT, *options]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    wait_for(lambda: len(list(out.glob("results/*.json"))) >= 2)
    return process


@needs_posix
@pytest.mark.slow
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_goes_on_and_ends_with_the_same_files(course, slow_class, graded_at_once, tmp_path, ending):
    out = tmp_path / "out"
    with begin_grading(course, slow_class, out, "--jobs", "1") as process:
        family = process.children(recursive=True)
        process.send_signal(getattr(signal, ending))
    wait_for(lambda: all(map(is_gone, family)), 10)
    runs = {path: path.stat().st_mtime_ns for path in out.glob(".check/runs/*.json")}
    assert 2 <= len(runs) < 10 and not (out / "grades.csv").exists()
    grade(course, slow_class, out=out, options=["--jobs", "6"])
    assert snapshot(out) == graded_at_once
    assert runs == {path: path.stat().st_mtime_ns for path in runs}


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_grades(course, slow_class, graded_at_once, tmp_path):
    from distributed import Client, LocalCluster

    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, "--host", "127.0.0.1"]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--local-directory", tmp_path / "dask"]
        environment = os.environ | {"CHECK_CACHE_DIR": str(tmp_path / "on the worker")}
        workers = [psutil.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=60)
            with begin_grading(
                course, slow_class, tmp_path / "out", "--scheduler", cluster.scheduler_address
            ) as grader:
                family = workers[0].children(recursive=True)
                workers[0].kill()
                assert grader.wait(120) == 0
        finally:
            for worker in workers:
                if worker.poll() is None:
                    worker.kill()
                worker.wait()
    wait_for(lambda: all(map(is_gone, family)), 10)
    assert family and snapshot(tmp_path / "out") == graded_at_once
    assert not (tmp_path / "on the worker").exists()


def test_a_job_holds_no_answer(tmp_path):
    text = (
        "exercises: [{id: 1, notebook: a.ipynb, answers: [{name: x, expect: 4242, mistakes: [{value: 77, say: a}]}]}]"
    )
    course, jobs = open_course(make_course(tmp_path, text, ["secret = 1"])), []

    def runner(job):
        jobs.append(job)
        return Observation()

    check_work(course, course.exercises(), notebook(tmp_path / "a.ipynb", "x = 1", "'reference'"), runner)
    assert len(jobs) == 1 and not any(word in repr(jobs) for word in ("4242", "77", "secret"))
